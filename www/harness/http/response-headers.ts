import { MayreadError } from '../error.ts'
import type { Recipients } from '../gate/recipients.ts'
import { rules } from '../wasm/rules.ts'
import { parseJson } from './fields.ts'
import { RECEIPT } from './gate-headers.ts'
import { NEVER_CACHE } from './problem.ts'

export const cacheStatus = ({ bypassed }: { bypassed: boolean }): string =>
  `mayread; fwd=${bypassed ? 'bypass' : 'miss'}`

/** Whether the origin means to send its receipt after the body, where no runtime gives it to the gate. */
export function announcesReceipt(headers: Headers): boolean {
  const trailer = headers.get('trailer')
  return trailer !== null && rules.announcesReceipt(trailer)
}

/** Moves the origin's receipt from its headers to the answers that it guards. */
export function takeReceipt(headers: Headers, recipients: Recipients): void {
  if (announcesReceipt(headers)) {
    headers.delete('trailer')
    recipients.tellTerms({ refusal: 'receipt_trailer' })
  }
  const header = headers.get(RECEIPT)
  if (header === null) return
  headers.delete(RECEIPT)
  // Runtimes read other bytes of a header differently, which would turn one id into another.
  const given = /[^\t -~]/.test(header) ? undefined : parseJson(header)
  const problem = 'Mayread-Receipt must be one JSON object in ASCII, with other characters as \\u escapes'
  if (given !== undefined) recipients.tellGiven(given)
  else recipients.tellTerms({ refusal: 'invalid_receipt' }, new MayreadError('invalid_receipt', problem))
}

/** Keeps every cache further out from answering in the gate's place. */
export function markForwarded(headers: Headers, status: string): void {
  for (const name of [...headers.keys()]) if (rules.isOuterCacheHeader(name)) headers.delete(name)
  headers.set('cache-control', NEVER_CACHE)
  headers.append('cache-status', status)
}
