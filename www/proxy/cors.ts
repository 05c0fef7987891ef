import { NEVER_CACHE } from '#internal'
import type { Handler } from './routes/router.ts'

/** Chromium keeps a preflight no longer. */
const PREFLIGHT_SECONDS = '7200'

/** CORS goes outside the gate: a preflight has no token, and a stored answer has no CORS headers. */
export function withCors(origins: string[], handle: Handler): Handler {
  return async (request, ctx) => {
    const origin = request.headers.get('origin')
    const allowed = origin !== null && (origins.includes(origin) || origins.includes('*'))
    const method = request.headers.get('access-control-request-method')

    if (request.method === 'OPTIONS' && origin !== null && method !== null) {
      const headers = { 'cache-control': NEVER_CACHE }
      if (!allowed) return new Response(null, { status: 403, headers })
      return new Response(null, {
        status: 204,
        headers: {
          ...headers,
          'access-control-allow-origin': origin,
          'access-control-allow-methods': method,
          // Named, as `*` does not cover `Authorization`.
          'access-control-allow-headers': request.headers.get('access-control-request-headers') ?? '',
          'access-control-max-age': PREFLIGHT_SECONDS,
        },
      })
    }

    const response = await handle(request, ctx)
    const { headers } = response
    // Remove the origin's own CORS headers. A hit has none of them, so a page could otherwise read misses but not hits.
    for (const name of [...headers.keys()]) if (name.startsWith('access-control-')) headers.delete(name)
    if (origins.length > 0) headers.append('vary', 'Origin')
    if (allowed) {
      // Never with credentials: no other site's page gets to ask with a visitor's cookie.
      headers.set('access-control-allow-origin', origin)
      headers.set('access-control-expose-headers', '*')
    }
    return response
  }
}
