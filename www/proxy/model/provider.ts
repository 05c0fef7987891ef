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
  // People put `/v1` into the SDK's base URL, into `MODEL_URL`, or into both. If `MODEL_URL` ends with what the
  // request's path begins with, that piece is used only once.
  const { origin } = new URL(base)
  /**
   * Each way to split `MODEL_URL` into a start, and an end that a request's path may repeat. The longest end comes
   * first.
   */
  const splits = [...base.matchAll(/\/|$/g)]
    .filter(({ index }) => index >= origin.length)
    .map(({ index }) => ({
      start: base.slice(0, index),
      overlap: `${base.slice(index)}/`,
      forward: proxyTo(base.slice(0, index)),
    }))
  const splitFor = ({ pathname }: URL) =>
    splits.find(({ overlap }) => pathname.startsWith(overlap)) as (typeof splits)[0]

  return {
    urlOf: (url) => splitFor(url).start + url.pathname + url.search,
    async send(request) {
      const response = await splitFor(new URL(request.url)).forward(
        copyOf(request, { headers: headersForProvider(request) }),
      )
      const cause = causeOf(response)
      if (cause) return modelError(502, 'origin_failed', `MODEL_URL: ${cause.detail}`)
      if (response.status < 300 || response.status > 399 || !response.headers.has('location')) return response
      // The SDK would follow it, and take its API key and the proxy's headers there.
      response.body?.cancel().catch(() => {})
      return modelError(502, 'origin_failed', 'MODEL_URL redirects. Set it to the address that it redirects to')
    },
  }
}
