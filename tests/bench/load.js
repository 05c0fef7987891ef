import { connect } from 'node:net'

const CONNECTIONS = 16

/**
 * Gives a function that sends `count` POSTs over kept connections, with each set of headers in turn, and gives the last body.
 * It writes to sockets itself: `fetch` costs more than the worker does, and would hide it.
 */
export function loader(url, headerSets, body) {
  const { hostname, host, port, pathname } = new URL(url)
  const tail = Buffer.from(`\r\n${body}`)
  const requests = headerSets.map((headers) => {
    const fields = Object.entries({ host, 'content-length': Buffer.byteLength(body), ...headers })
    return Buffer.concat([
      Buffer.from(
        `POST ${pathname === '/' ? '/ask' : pathname} HTTP/1.1\r\n${fields.map((it) => `${it.join(': ')}\r\n`).join('')}`,
      ),
      tail,
    ])
  })
  let sent = 0
  const open = () =>
    connect({ host: hostname, port, noDelay: true })
      .setEncoding('latin1')
      .on('error', () => {})
      .unref()
  const sockets = Array.from({ length: CONNECTIONS }, open)

  return async (count) => {
    let left = count
    const drive = async (_, position) => {
      // workerd closes a connection that is idle for some seconds.
      if (sockets[position].destroyed) sockets[position] = open()
      const socket = sockets[position].ref()
      let last
      while (left-- > 0) last = await exchange(socket, requests[sent++ % requests.length])
      socket.unref()
      return last
    }
    const [last] = await Promise.all(sockets.map(drive))
    return last
  }
}

function exchange(socket, request) {
  return new Promise((resolve, reject) => {
    let received = ''
    const closed = () => reject(new Error('the worker closed a connection'))
    const read = (chunk) => {
      received += chunk
      const start = received.indexOf('\r\n\r\n') + 4
      if (start < 4) return
      const head = received.slice(0, start)
      if (!head.startsWith('HTTP/1.1 200 ')) return reject(new Error(`not a 200:\n${received}`))
      const length = /\r\ncontent-length: (\d+)/i.exec(head)?.[1]
      if (length ? received.length < start + Number(length) : !received.endsWith('\r\n0\r\n\r\n')) return
      socket.off('data', read).off('close', closed)
      // A chunked body loses its lengths.
      resolve(received.slice(start).replace(/(^|\r\n)[\da-f]+\r\n(\r\n$)?/g, ''))
    }
    socket.on('data', read).on('close', closed).write(request)
  })
}
