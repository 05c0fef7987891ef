import { baseUrl, checkOptions, optionError, required, toUrl } from '../options.ts'
import { RUNTIME } from '../runtime.ts'
import { judgeHeaders } from './cache-headers.ts'
import { decodedBody } from './encoding.ts'
import { RECEIPT } from './gate-headers.ts'
import { forwardedBodies } from './one-piece.ts'
import { originProblem, withCause } from './problem.ts'

/** They describe one connection (RFC 9110, 7.6.1), and so end with it. */
const HOP_BY_HOP = [
  'connection',
  'http2-settings',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]

/** The longest request body of which `fetch` may keep a copy. */
const COPIED_BYTES = 2 ** 20

/**
 * An origin that forwards to the service at `url`, with the request's path and query added to it.
 * The service names its sources in the `Mayread-Receipt` header.
 */
export function proxyTo(url: string | URL): (request: Request, context?: { noStore(): void }) => Promise<Response> {
  checkOptions('proxyTo', { url }, { url: required(baseUrl) })
  const base = toUrl(url)

  return async (request, context) => {
    // Setting the path and the query, unlike resolving a path such as `//host`, cannot change the host.
    const { pathname, search } = new URL(request.url)
    const target = new URL(base)
    target.pathname = base.pathname.replace(/\/$/, '') + pathname
    target.search = search

    const { headers, droppedNamed } = endToEnd(request.headers)
    // A header that `Connection` named has been dropped, but may be in the key. The service then answers a different
    // request from the one that the key describes, so its answer must not be stored.
    if (droppedNamed) context?.noStore()
    headers.delete('host')
    headers.delete('expect')
    headers.set('accept-encoding', 'identity')

    const { method } = request
    // workerd hands over the body of a GET, which `fetch` refuses to send.
    const body = method === 'GET' || method === 'HEAD' ? null : request.body
    if (body === null) headers.delete('content-length')
    // workerd's `fetch` ignores the signal of an incoming request, so the abort is relayed through a new controller.
    const hangUp = new AbortController()
    const abort = (): void => hangUp.abort(request.signal.reason)
    if (request.signal.aborted) abort()
    request.signal.addEventListener('abort', abort)
    let response: Response
    try {
      response = await fetch(target, {
        method,
        headers,
        body,
        signal: hangUp.signal,
        // On Workers, `fetch` goes through a shared cache that knows nothing of who is asking.
        cache: 'no-store',
        duplex: 'half',
        ...redirects(body, headers),
      } as RequestInit)
    } catch (error) {
      checkRuntime(target)
      return withCause(originProblem(502), { error, detail: whyNoReply(error) })
    }
    // No `Response` can be made with such a status.
    if (response.status > 599) {
      response.body?.cancel().catch(() => {})
      return originProblem(502)
    }
    const replied = endToEnd(response.headers).headers
    const { hasTrailer, follows } = judgeHeaders(response.headers)
    // `Trailer` was dropped as hop-by-hop. Put it back, so that the gate knows that it has not seen the whole receipt.
    if (hasTrailer) replied.set('trailer', RECEIPT)
    // Clients often hang up on the last event, and a receipt line may follow that event. So a hang-up does not abort
    // this fetch. The gate cancels the body itself once it has no use for it.
    if (context && follows) request.signal.removeEventListener('abort', abort)
    const { status, statusText } = response
    const passed = new Response(await decodedBody(response, replied), { status, statusText, headers: replied })
    if (passed.body) forwardedBodies.set(passed.body, response.headers.has('content-length'))
    return passed
  }
}

/**
 * An older workerd rejects every request with `cache: 'no-store'`. Report that as a mistake in the set-up, and not as a
 * failure of the service.
 */
function checkRuntime(url: URL): void {
  try {
    new Request(url, { cache: 'no-store' })
  } catch {
    throw optionError('proxyTo', 'it needs a compatibility date from 2024-11-11, or the flag cache_option_enabled')
  }
}

/** By the error's code alone, which Node's `fetch` gives. Its message could quote the URL, and so a question. */
function whyNoReply(error: unknown): string {
  const code = (error as { cause?: { code?: string } } | undefined)?.cause?.code
  if (code === 'UND_ERR_HEADERS_OVERFLOW')
    return "the service's reply headers exceed Node's --max-http-header-size; raise that, or let the receipt follow in the stream"
  return `the service gave no reply that could be passed on${code ? ` (${code})` : ''}`
}

/**
 * The options that keep `fetch` from following a redirect. Node's `fetch` keeps a copy of the whole request body,
 * unless it is given `redirect: 'error'` and `window: null`. So on Node a body that may be long is sent with those
 * options, and a redirect in reply to it becomes a 502.
 */
function redirects(body: Request['body'], headers: Headers): RequestInit {
  const short = body === null || Number(headers.get('content-length') ?? Number.NaN) <= COPIED_BYTES
  return short || RUNTIME !== undefined ? { redirect: 'manual' } : { redirect: 'error', window: null }
}

function endToEnd(given: Headers): { headers: Headers; droppedNamed: boolean } {
  const named = new Set(
    given
      .get('connection')
      ?.toLowerCase()
      .split(/[\s,]+/),
  )
  const headers = new Headers()
  let droppedNamed = false
  for (const [name, value] of given) {
    if (HOP_BY_HOP.includes(name)) continue
    // A client must not be able to remove what the gate's side tells the service, such as who asks.
    if (named.has(name) && !name.startsWith('mayread-')) droppedNamed = true
    else headers.append(name, value)
  }
  return { headers, droppedNamed }
}
