import { MayreadError } from '../error.ts'
import type { Notes } from '../gate/notes.ts'
import { rules } from '../wasm/rules.ts'
import { RECEIPT } from './gate-headers.ts'
import { NEVER_CACHE } from './problem.ts'

export const cacheStatus = ({ bypassed }: { bypassed: boolean }): string =>
  `mayread; fwd=${bypassed ? 'bypass' : 'miss'}`

/** Moves the origin's receipt from its headers to the notes. */
export function takeReceipt(headers: Headers, notes: Notes): void {
  const header = headers.get(RECEIPT)
  if (header === null) return
  headers.delete(RECEIPT)
  try {
    // Runtimes read other bytes of a header differently, which would turn one id into another.
    if (/[^\t -~]/.test(header)) throw new SyntaxError('not ASCII')
    notes.addGiven(JSON.parse(header))
  } catch {
    const message = 'Mayread-Receipt must be one JSON object in ASCII, with other characters as \\u escapes'
    notes.addTerms({ refusal: 'invalid_receipt' }, new MayreadError('invalid_receipt', message))
  }
}

/** Keeps every cache further out from answering in the gate's place. */
export function markForwarded(headers: Headers, status: string): void {
  for (const name of [...headers.keys()]) if (rules.isOuterCacheHeader(name)) headers.delete(name)
  headers.set('cache-control', NEVER_CACHE)
  headers.append('cache-status', status)
}
