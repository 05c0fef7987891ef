import { MayreadError } from '../error.ts'
import type { Reason } from '../types.ts'
import * as copy from '../wasm/copy.ts'
import type { GivenReceipt, Receipt, Source, Terms } from '../wasm/rules.ts'

/** One thing that the gate is told of an answer's sources. */
export interface Note {
  receipt: Receipt
  /** The authorizer has just allowed its sources, for a `filter` call or a hit. */
  isAllowed?: boolean
  /** It says what the sources are, which is what `requireReceipt` waits for. */
  isReceipt?: boolean
}

export const termsNote = (terms: Terms): Note => ({ receipt: { terms } })

export const refusalNote = (refusal: Reason): Note => termsNote({ refusal })

export const malformedReceipt = (problem: string): MayreadError => new MayreadError('invalid_receipt', problem)

/**
 * Copies a receipt in the shape of the `Mayread-Receipt` header. Unknown fields are ignored. The rules say whether it
 * is valid.
 */
export function copyReceipt(given: unknown): GivenReceipt {
  const { used, withheld, private: isPrivate, store } = copy.fieldsOf(given)
  const source = (item: unknown): Source =>
    copy.isObject(item) ? [copy.text(item.id), copy.version(item.version)] : [copy.text(item), undefined]
  // Other languages send `null` for a field that they leave out.
  return {
    used: Array.from(copy.isList(used) ? used : [''], source),
    withheld: copy.optionalTexts(withheld ?? undefined),
    private: copy.optionalFlag(isPrivate ?? undefined),
    store: copy.optionalFlag(store ?? undefined),
  }
}
