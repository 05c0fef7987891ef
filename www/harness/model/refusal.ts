import type { Reason } from '../types.ts'

/** The refusals that a retry cannot mend. Any other gets a 503, which the SDKs retry. */
const REFUSALS: Partial<Record<Reason, [status: number, message: string]>> = {
  source_unreadable: [403, 'the asker may not read a source of this prompt'],
  invalid_receipt: [400, 'sources must be ids, each a string of 1 to 1,024 characters'],
}

export const statusOf = (reason: Reason): number => REFUSALS[reason]?.[0] ?? 503

/**
 * It has the fields in which the SDKs of OpenAI, Anthropic and Google each look for an error, and names no document.
 */
export function modelError(status: number, type: string, message: string): Response {
  const error = { type, code: status, status: type.toUpperCase(), message: `mayread: ${message}` }
  return Response.json({ type: 'error', error }, { status, headers: { 'cache-status': 'mayread' } })
}

export function refusal(reason: Reason): Response {
  const message = REFUSALS[reason]?.[1] ?? 'the sources of this prompt could not be checked'
  return modelError(statusOf(reason), reason, `${message}, so it was not sent to the model`)
}
