import { SignJWT } from 'jose'
import { type Context, type Principal, proxyTo } from 'mayread'

/** Room for a queue at the origin, and for its clock to be ahead. */
const PASS_SECONDS = 300

/**
 * The gate drops `Mayread-*`, but WSGI reads `Mayread_Principal` as the same name. `Connection` could name the
 * proxy's own headers and so have them removed. A link made from a client's `X-Forwarded-Host` could be shared.
 */
const NOT_FROM_CLIENTS = /^(mayread[^a-z\d].*|connection|forwarded|x.forwarded.(host|port|prefix|proto))$/

/** Forwards to the service at `base`, and tells it who is asking in a way that a client cannot. */
export function createOrigin(base: string, secret: string): (request: Request, context: Context) => Promise<Response> {
  const forward = proxyTo(base)
  const key = new TextEncoder().encode(secret)

  return async (request, context) => {
    const url = new URL(request.url)
    const headers = new Headers([...request.headers].filter(([name]) => !NOT_FROM_CLIENTS.test(name)))
    headers.set('mayread-principal', await passFor(context.principal, key))
    headers.set('x-forwarded-host', url.host)
    headers.set('x-forwarded-proto', url.protocol.slice(0, -1))
    const response = await forward(new Request(request, { headers }), context)

    const location = response.headers.get('location')
    if (location !== null) response.headers.set('location', throughProxy(location, base, url))
    return response
  }
}

/** A signature, and not the secret itself: a header that a debug page or a log shows is good for one person, briefly. */
function passFor({ tenantId, principalId, groups }: Principal, key: Uint8Array): Promise<string> {
  const exp = Math.floor(Date.now() / 1000) + PASS_SECONDS
  return new SignJWT({ tenant: tenantId, sub: principalId, groups, exp })
    .setProtectedHeader({ alg: 'HS256', typ: 'JWT' })
    .sign(key)
}

/** Frameworks redirect to their own host, to add or drop a slash, where the client would be refused. */
function throughProxy(location: string, base: string, requested: URL): string {
  const target = URL.parse(location, base + requested.pathname + requested.search)
  if (!target?.protocol.startsWith('http')) return location
  // Behind a load balancer, a server often takes itself to be on http.
  target.protocol = new URL(base).protocol
  return target.href.startsWith(`${base}/`) ? requested.origin + target.href.slice(base.length) : location
}
