import { SignJWT } from 'jose'
import { type Context, type Principal, proxyTo } from 'mayread'
import { copyOf, problem, RECEIPT } from '#internal'
import { parseUrl } from './kinds.ts'
import { peerOf } from './peer.ts'
import type { Settings } from './settings.ts'

/** Room for a queue at the origin, and for its clock to be ahead. */
const SIGNED_FOR_SECONDS = 300

/**
 * Headers that a client must not send to the origin. The gate drops `Mayread-*`, but WSGI reads `Mayread_Principal` as
 * the same name. `Connection` could name the proxy's own headers and so have them removed. And the origin could build a
 * link from a forged `X-Forwarded-Host`, in an answer that is then shared.
 */
const NOT_FROM_CLIENTS = /^(mayread[^a-z\d].*|connection|forwarded|x.real.ip|x.forwarded.(for|host|port|prefix|proto))$/

/** With these, a framework would take a request for one to another route. */
export const REROUTING = /^x.((http.)?method(.override)?|(original|rewrite|forwarded).(ur[il]|method))$/

/** Node's servers refuse more than 16 KiB of headers. This leaves room for the URL and for what `fetch` adds. */
const HEADER_BYTES = 15_000

type Forward = (request: Request, context: Pick<Context, 'principal' | 'noStore'>) => Promise<Response>

/** Forwards to the origin, and tells it who is asking in a way that a client cannot. */
export function createOrigin(settings: Settings): Forward {
  const { ORIGIN_SECRET, ORIGIN_HEADERS, TOKEN_HEADER = 'authorization' } = settings
  const send = senderTo(settings.ORIGIN_URL as string)
  const key = ORIGIN_SECRET && new TextEncoder().encode(ORIGIN_SECRET)

  return async (request, context) => {
    const headers = forwardedHeaders(request, settings)
    if (key) headers.set('mayread-principal', await signPrincipal(context.principal, key))
    // Drop the client's token in two cases. With `ORIGIN_HEADERS`, the back end gets the proxy's key, and may refuse a
    // token that it does not know. And a long list of groups is in both the token and `Mayread-Principal`, which
    // together can exceed the back end's limit on headers.
    if (ORIGIN_HEADERS || (key && settings.JWKS_URL && [...headers].join().length > HEADER_BYTES))
      headers.delete(TOKEN_HEADER)
    for (const [name, value] of Object.entries(ORIGIN_HEADERS ?? {})) headers.set(name, value)
    return send(request, headers, context)
  }
}

/** Forwards for anyone, and so with none of the proxy's own credentials. */
export function createPublicOrigin(settings: Settings): (request: Request) => Promise<Response> {
  const send = senderTo(settings.ORIGIN_URL as string)
  return async (request) => {
    const headers = forwardedHeaders(request, settings)
    for (const name of Object.keys(settings.ORIGIN_HEADERS ?? {})) headers.delete(name)
    const response = await send(request, headers)
    if (!response.headers.has(RECEIPT) && !response.headers.has('trailer')) return response
    response.body?.cancel().catch(() => {})
    return problem(502, {}, 'A public route gave an answer with sources, and there is no reader to check.')
  }
}

/**
 * The client's headers, without those that it must not set, and with `X-Forwarded-*` to say how the proxy was called.
 * Only a peer in `TRUSTED_PROXIES` may supply those values itself.
 */
export function forwardedHeaders(request: Request, { ROUTES }: Settings): Headers {
  const { host, protocol } = new URL(request.url)
  const isPassedOn = (name: string): boolean => !NOT_FROM_CLIENTS.test(name) && !(ROUTES && REROUTING.test(name))
  const headers = new Headers([...request.headers].filter(([name]) => isPassedOn(name)))
  const { address, isTrusted } = peerOf(request)
  const told = (name: string): string | null => (isTrusted ? request.headers.get(name) : null)
  headers.set('x-forwarded-host', told('x-forwarded-host') ?? host)
  headers.set('x-forwarded-proto', told('x-forwarded-proto') ?? protocol.slice(0, -1))
  if (address) {
    headers.set('x-forwarded-for', [told('x-forwarded-for') ?? [], address].flat().join(', '))
    headers.set('x-real-ip', told('x-real-ip') ?? address)
  }
  return headers
}

function senderTo(base: string) {
  const forward = proxyTo(base)
  return async (request: Request, headers: Headers, context?: Pick<Context, 'noStore'>): Promise<Response> => {
    const response = await forward(copyOf(request, { headers }), context)
    const location = response.headers.get('location')
    if (location !== null) response.headers.set('location', throughProxy(location, base, asClientSaw(request)))
    return response
  }
}

/**
 * Signs who is asking, so that the secret itself is never sent. If a debug page or a log shows the header, it is good
 * for only one person and a few minutes.
 */
function signPrincipal({ tenantId, principalId, groups }: Principal, key: Uint8Array): Promise<string> {
  const exp = Math.floor(Date.now() / 1000) + SIGNED_FOR_SECONDS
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

/**
 * Rewrites a redirect to the origin so that it points to the proxy. Frameworks redirect to their own host to add or
 * drop a slash, and the client would be refused there.
 */
function throughProxy(location: string, base: string, requested: URL): string {
  const target = parseUrl(location, base + requested.pathname + requested.search)
  if (!target?.protocol.startsWith('http')) return location
  // Behind a load balancer, a server often takes itself to be on http.
  target.protocol = new URL(base).protocol
  return target.href.startsWith(`${base}/`) ? requested.origin + target.href.slice(base.length) : location
}
