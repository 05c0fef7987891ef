import type { Reason } from '../types.ts'

const TITLES = {
  401: 'Unauthorized',
  403: 'Forbidden',
  502: 'Bad Gateway',
  503: 'Service Unavailable',
} as const

/** Any other reason is a failure on the gate's side, and gets 503. */
const STATUSES: Partial<Record<Reason, keyof typeof TITLES>> = { source_unreadable: 403, invalid_receipt: 502 }

/** Keeps every cache further out from answering in the gate's place. */
export const NEVER_CACHE = 'private, no-store'

/** What a blocked request gets. */
export function refusal(reason: Reason, cacheStatus = 'mayread'): Response {
  if (reason === 'unidentified' || reason === 'invalid_principal') return unauthorized()
  return problem(STATUSES[reason] ?? 503, { 'cache-status': cacheStatus })
}

/** RFC 6750, section 3. An `identify` with another scheme sends a response of its own. */
export function unauthorized(parameters = ''): Response {
  return problem(401, { 'www-authenticate': `Bearer realm="mayread"${parameters}` })
}

/** An error of the gate's own (RFC 9457). It names no document: reasons go to the operator alone. */
export function problem(status: keyof typeof TITLES, headers: Record<string, string> = {}): Response {
  return new Response(JSON.stringify({ type: 'about:blank', title: TITLES[status], status }), {
    status,
    headers: {
      'content-type': 'application/problem+json',
      'cache-control': NEVER_CACHE,
      'cache-status': 'mayread',
      ...headers,
    },
  })
}
