import { proxyTo } from 'mayread'
import { causeOf, copyOf, modelError } from '#internal'

/** What the app says to the proxy, and what the hops in between say of the app. */
const NOT_FOR_PROVIDER = /^(mayread[^a-z\d].*|host|connection|forwarded|x-forwarded-.*|x-real-ip|cf-connecting-ip)$/

/** These headers go to the provider, and so are those that can count in the key. */
export const headersForProvider = ({ headers }: Request): [string, string][] =>
  [...headers].filter(([name]) => !NOT_FOR_PROVIDER.test(name))

interface Provider {
  /** Where a request to this URL of the proxy's goes. */
  urlOf(url: URL): string
  send(request: Request): Promise<Response>
}

export function providerAt(base: string): Provider {
  const { origin } = new URL(base)
  const basePath = base.slice(origin.length)
  const [toOrigin, toBase] = [proxyTo(origin), proxyTo(base)]
  // People put `/v1` into the SDK's base URL, into `MODEL_URL`, or into both.
  const hasBasePath = ({ pathname }: URL): boolean => pathname.startsWith(`${basePath}/`)

  return {
    urlOf: (url) => (hasBasePath(url) ? origin : base) + url.pathname + url.search,
    async send(request) {
      const headers = headersForProvider(request)
      const response = await (hasBasePath(new URL(request.url)) ? toOrigin : toBase)(copyOf(request, { headers }))
      const cause = causeOf(response)
      if (cause) return modelError(502, 'origin_failed', `MODEL_URL: ${cause.detail}`)
      if (response.status < 300 || response.status > 399 || !response.headers.has('location')) return response
      // The SDK would follow it, and take its API key and the proxy's headers there.
      response.body?.cancel().catch(() => {})
      return modelError(502, 'origin_failed', 'MODEL_URL redirects. Set it to the address that it redirects to')
    },
  }
}
