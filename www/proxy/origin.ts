import { SignJWT } from 'jose'
import { type Context, type Principal, proxyTo } from 'mayread'
import { copyOf } from '#internal'
import { parseUrl } from './kinds.ts'
import type { Settings } from './settings.ts'

/** Room for a queue at the origin, and for its clock to be ahead. */
const PASS_SECONDS = 300

/**
 * The gate drops `Mayread-*`, but WSGI reads `Mayread_Principal` as the same name. `Connection` could name the
 * proxy's own headers and so have them removed. A link made from a client's `X-Forwarded-Host` could be shared.
 */
const NOT_FROM_CLIENTS = /^(mayread[^a-z\d].*|connection|forwarded|x.forwarded.(host|port|prefix|proto))$/

/** With these, a framework would take a request for one to another route. */
const REROUTING = /^x.((http.)?method(.override)?|(original|rewrite).ur[il])$/

/** Node's servers refuse more than 16 KiB of headers. This leaves room for the URL and for what `fetch` adds. */
const HEADER_BYTES = 15_000

export type Forward = (request: Request, context: Pick<Context, 'principal' | 'noStore'>) => Promise<Response>

/** Forwards to the origin, and tells it who is asking in a way that a client cannot. */
export function createOrigin(settings: Settings): Forward {
  const { ORIGIN_URL: base, ORIGIN_SECRET, ORIGIN_HEADERS, ROUTES, TOKEN_HEADER = 'authorization' } = settings
  const forward = proxyTo(base)
  const key = ORIGIN_SECRET && new TextEncoder().encode(ORIGIN_SECRET)
  const isPassedOn = (name: string): boolean => !NOT_FROM_CLIENTS.test(name) && !(ROUTES && REROUTING.test(name))

  return async (request, context) => {
    const url = new URL(request.url)
    const headers = new Headers([...request.headers].filter(([name]) => isPassedOn(name)))
    headers.set('x-forwarded-host', url.host)
    headers.set('x-forwarded-proto', url.protocol.slice(0, -1))
    if (key) headers.set('mayread-principal', await passFor(context.principal, key))
    // A long list of groups is in both the token and the pass, and a back end with a key of its own refuses a stranger's token.
    if (ORIGIN_HEADERS || (key && settings.JWKS_URL && [...headers].join().length > HEADER_BYTES))
      headers.delete(TOKEN_HEADER)
    for (const [name, value] of Object.entries(ORIGIN_HEADERS ?? {})) headers.set(name, value)
    const response = await forward(copyOf(request, { headers }), context)

    const location = response.headers.get('location')
    if (location !== null) response.headers.set('location', throughProxy(location, base, asClientSaw(request)))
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

/**
 * Behind a load balancer that ends TLS, the request's own URL says http, and a redirect there would send a token in the
 * clear. A client that forges the header changes its own redirect alone, as none is stored.
 */
function asClientSaw({ url, headers }: Request): URL {
  const isSecure = /^https\s*(,|$)/i.test(headers.get('x-forwarded-proto') ?? '')
  return new URL(isSecure ? url.replace(/^http:/, 'https:') : url)
}

/** Frameworks redirect to their own host, to add or drop a slash, where the client would be refused. */
function throughProxy(location: string, base: string, requested: URL): string {
  const target = parseUrl(location, base + requested.pathname + requested.search)
  if (!target?.protocol.startsWith('http')) return location
  // Behind a load balancer, a server often takes itself to be on http.
  target.protocol = new URL(base).protocol
  return target.href.startsWith(`${base}/`) ? requested.origin + target.href.slice(base.length) : location
}
