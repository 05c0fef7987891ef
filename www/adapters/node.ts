/// <reference types="node" preserve="true" />
import type { IncomingMessage, ServerResponse } from 'node:http'
import { NodeRequest, sendNodeResponse } from 'srvx/node'
import { callback, checkOptions, mountOf, NEVER_CACHE, required } from '../harness/internal.ts'
import { parsedBody } from './node/body.ts'

/** What Fastify gives a route in place of Node's own objects. */
interface FastifyRequest {
  headers: IncomingMessage['headers']
  raw: IncomingMessage
}

interface FastifyReply {
  raw: ServerResponse
  getHeaders(): Record<string, unknown>
  removeHeader(name: string): unknown
  send(response: Response): unknown
}

type Handler = (request: Request, env: unknown) => Promise<Response>

/**
 * Serves a handler from `node:http`, Express or Fastify. The handler's `env` is `{ req, res }`, as the
 * framework gave them, so that `identify` can read what earlier middleware found.
 */
export function toNodeHandler(
  handler: Handler,
): (req: IncomingMessage | FastifyRequest, res: ServerResponse | FastifyReply, next?: unknown) => Promise<unknown> {
  checkOptions('toNodeHandler', { handler }, { handler: required(callback) })
  const isOuterCacheHeader = mountOf(handler)?.isOuterCacheHeader

  /** Middleware further out has set headers already, such as those of CORS and a session. */
  function withEarlierHeaders(response: Response, res: ServerResponse | FastifyReply): Response {
    const headers = new Headers(response.headers)
    for (const [name, value] of Object.entries(res.getHeaders())) {
      const adds = name === 'vary' || name === 'set-cookie'
      if (adds) for (const item of [value].flat()) headers.append(name, String(item))
      if (adds || (headers.get('cache-control') === NEVER_CACHE && isOuterCacheHeader?.(name))) res.removeHeader(name)
    }
    return new Response(response.body, { status: response.status, statusText: response.statusText, headers })
  }

  return async (req, res, next) => {
    // No `Request` can have this method.
    const isTrace = ('raw' in req ? req.raw : req).method === 'TRACE'
    const answer = async () =>
      withEarlierHeaders(
        isTrace ? new Response(null, { status: 501 }) : await handler(requestOf(req, res), { req, res }),
        res,
      )
    // Fastify sends a `Response` itself, with its hooks, and takes an error from the promise.
    if ('raw' in res) return res.send(await answer())
    try {
      return await sendNodeResponse(res, await answer())
    } catch (error) {
      if (typeof next === 'function') return next(error)
      // A plain server has no place for an error, and a rejection would end its process.
      console.error(error)
      return res.headersSent ? res.destroy() : res.writeHead(500).end()
    }
  }
}

function requestOf(given: IncomingMessage | FastifyRequest, reply: ServerResponse | FastifyReply): Request {
  const [req, res] = 'raw' in reply ? [(given as FastifyRequest).raw, reply.raw] : [given as IncomingMessage, reply]
  const incoming = new NodeRequest({ req, res })
  const { method, signal } = incoming
  // Under a mount path, Express cuts that path off `url`, which would give two routes one key.
  const { originalUrl } = given as { originalUrl?: string }
  const url = originalUrl?.startsWith('/') ? new URL(incoming.url).origin + originalUrl : incoming.url
  // Not the raw headers, as middleware may have removed one that a client must not set.
  const headers = new Headers()
  for (const [name, value = []] of Object.entries(given.headers)) {
    if (!name.startsWith(':')) for (const item of [value].flat()) headers.append(name, item)
  }
  const hasBody = method !== 'GET' && method !== 'HEAD'
  const isRead = req.readableDidRead || req.readableEnded
  const body = hasBody && isRead ? parsedBody((given as { body?: unknown }).body, headers) : incoming.body
  return new Request(url, { method, headers, signal, body: hasBody ? body : null, duplex: 'half' } as RequestInit)
}
