import type { Reason } from '../types.ts'

const TITLES = {
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'Not Found',
  413: 'Content Too Large',
  415: 'Unsupported Media Type',
  502: 'Bad Gateway',
  503: 'Service Unavailable',
} as const

type Status = keyof typeof TITLES

/** Any other reason is a failure on the gate's side, and gets 503. */
const STATUSES: Partial<Record<Reason, Status>> = {
  unidentified: 401,
  invalid_principal: 401,
  source_unreadable: 403,
  invalid_receipt: 502,
  receipt_missing: 502,
}

const CAUSE = Symbol.for('mayread.cause')

/** Keeps every cache further out from answering in the gate's place. */
export const NEVER_CACHE = 'private, no-store'

/** What a blocked request gets. */
export function refusal(reason: Reason, cacheStatus = 'mayread'): Response {
  const status = statusOf(reason)
  return status === 401 ? unauthorized() : problem(status, { 'cache-status': cacheStatus })
}

export const statusOf = (reason: Reason): Status => STATUSES[reason] ?? 503

/** RFC 6750, section 3. An `identify` with another scheme sends a response of its own. */
export function unauthorized(parameters = ''): Response {
  return problem(401, { 'www-authenticate': `Bearer realm="mayread"${parameters}` })
}

/** An error of the gate's own (RFC 9457). It names no document: reasons go to the operator alone. */
export function problem(status: Status, headers: Record<string, string> = {}, detail?: string): Response {
  return new Response(JSON.stringify({ type: 'about:blank', title: TITLES[status], status, detail }), {
    status,
    headers: {
      'content-type': 'application/problem+json',
      'cache-control': NEVER_CACHE,
      'cache-status': 'mayread',
      ...headers,
    },
  })
}

/** The same, from code that runs as an origin. The gate adds its own `Cache-Status` to whatever an origin gives. */
export function originProblem(status: Status, detail?: string): Response {
  const response = problem(status, {}, detail)
  response.headers.delete('cache-status')
  return response
}

/** Why a part gave a response in place of throwing: the `error` is for `onError`, and the `detail` for the decision. */
interface Cause {
  error: unknown
  detail: string
}

export const withCause = (response: Response, cause: Cause): Response => Object.assign(response, { [CAUSE]: cause })

export const causeOf = (response: Response): Cause | undefined => (response as { [CAUSE]?: Cause })[CAUSE]

/** Not `instanceof`: some Node servers replace the global class with one of their own. */
export function isResponse(value: unknown): value is Response {
  try {
    return Object.prototype.toString.call(value) === '[object Response]'
  } catch {
    // A JavaScript `Proxy` may throw here. It is then treated as a principal, and refused as a malformed one.
    return false
  }
}
