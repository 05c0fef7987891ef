import { once } from 'node:events'
import { createServer, type IncomingMessage, type RequestListener } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import { CannotStart, codeOf } from './messages.ts'

/** Room for a token with 200 groups beside a site's cookies. Node's default is 16 KiB. */
const HEADER_BYTES = 65_536
/** Longer than the usual minute of a load balancer, which would otherwise reuse a connection as it closes. */
const KEEP_ALIVE_MS = 75_000
/** How long the rest of an upload may take once it has been answered, or the server is stopping. */
const UPLOAD_GRACE_MS = 5000

export interface Listening {
  url: string
  /** Takes no more connections, and resolves when every open response has ended. */
  drain(): Promise<void>
}

/** `setting` is the name of the port's setting, for an error. */
export async function listen(
  listener: RequestListener,
  host: string,
  port: number,
  setting: string,
): Promise<Listening> {
  const server = createServer({ maxHeaderSize: HEADER_BYTES, keepAliveTimeout: KEEP_ALIVE_MS }, listener)
  /** Node's own `closeIdleConnections` leaves a connection open that has not sent a request yet. */
  const openResponses = new Map<Socket, number>()

  function count(socket: Socket, change: number): void {
    if (socket.destroyed) return
    const open = (openResponses.get(socket) ?? 0) + change
    openResponses.set(socket, open)
    if (open === 0 && !server.listening) socket.destroySoon()
  }
  server.on('connection', (socket) => {
    count(socket, 0)
    socket.on('close', () => openResponses.delete(socket))
  })
  const open = new Set<IncomingMessage>()
  server.on('request', (request, response) => {
    const { socket } = request
    count(socket, 1)
    open.add(request)
    response.on('close', () => {
      count(socket, -1)
      open.delete(request)
      limitUpload(request)
    })
  })

  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new CannotStart(`cannot listen on ${host}, port ${port} (${codeOf(error)}). Check HOST and ${setting}`)
  })
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async drain() {
      const closed = once(server.close(), 'close')
      for (const socket of openResponses.keys()) count(socket, 0)
      open.forEach(limitUpload)
      await closed
    },
  }
}

/** An upload that stalls, or that nobody reads, would hold up its connection's next request, and the drain. */
function limitUpload(request: IncomingMessage): void {
  if (!request.complete) setTimeout(() => request.complete || request.destroy(), UPLOAD_GRACE_MS).unref()
}
