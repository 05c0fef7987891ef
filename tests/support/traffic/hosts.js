import { fork } from 'node:child_process'
import { once } from 'node:events'
import { startWorker } from '../workerd.js'

/** Each runs one of `apps.js` on loopback in a process of its own, and can tell how many bytes it holds. */
export const HOSTS = { node: startNode, workerd: startWorkerd }

async function startNode(env) {
  const child = fork(new URL('server.js', import.meta.url), { env, execArgv: ['--expose-gc'], silent: true })
  child.stdout.resume()
  let log = ''
  child.stderr.on('data', (text) => {
    log += text
  })
  const exited = once(child, 'exit')
  const reply = () =>
    Promise.race([
      once(child, 'message').then(([value]) => value),
      exited.then(() => Promise.reject(new Error(`the server ended: ${log}`))),
    ])
  return {
    url: `http://127.0.0.1:${await reply()}`,
    memory: () => child.send('memory') && reply(),
    stop: () => child.kill() && exited,
  }
}

async function startWorkerd(bindings) {
  const { url, miniflare, stop } = await startWorker(new URL('worker.js', import.meta.url), {
    bindings,
    kvNamespaces: ['CACHE'],
    inspectorPort: 0,
    // workerd logs each connection that a test breaks.
    handleStructuredLogs() {},
  })
  return { url, stop, memory: async () => heldByWorker(await miniflare.getInspectorURL()) }
}

async function heldByWorker(inspector) {
  const socket = new WebSocket(`${inspector.origin}/core:user:`)
  await once(socket, 'open')
  const call = (id, method) =>
    new Promise((resolve, reject) => {
      socket.addEventListener('message', ({ data }) => {
        const message = JSON.parse(data)
        if (message.id === id) message.error ? reject(new Error(message.error.message)) : resolve(message.result)
      })
      socket.send(JSON.stringify({ id, method }))
    })
  // Taking a snapshot collects the garbage.
  await call(1, 'HeapProfiler.takeHeapSnapshot')
  const { usedSize, backingStorageSize } = await call(2, 'Runtime.getHeapUsage')
  socket.close()
  return usedSize + backingStorageSize
}
