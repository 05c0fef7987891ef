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

/** Copies a receipt in the shape of the `Mayread-Receipt` header. Unknown fields are ignored. Throws if it has another shape. */
export function copyReceipt(given: unknown): GivenReceipt {
  const { used, withheld, private: isPrivate, store } = copy.fieldsOf(given)
  const source = (item: unknown): Source =>
    copy.isObject(item) ? [id(item.id, 'used'), copy.version(item.version)] : [id(item, 'used'), undefined]
  return {
    used: list(used, 'used').map(source),
    // Other languages send `null` for a field that they leave out.
    withheld:
      withheld === undefined || withheld === null
        ? undefined
        : list(withheld, 'withheld').map((it) => id(it, 'withheld')),
    private: flag(isPrivate, 'private'),
    store: flag(store, 'store'),
  }
}

function list(value: unknown, field: string): unknown[] {
  if (copy.isList(value)) return Array.from(value)
  throw malformedReceipt(`receipt.${field} must be an array of at most ${copy.MAX_LIST} ids`)
}

function id(value: unknown, field: string): string {
  if (copy.isNumeric(value))
    throw malformedReceipt(`receipt.${field} has a number as an id. An id is a string: convert it`)
  return copy.text(value)
}

function flag(value: unknown, field: string): boolean | undefined {
  if (value === undefined || value === null || typeof value === 'boolean') return value ?? undefined
  throw malformedReceipt(`receipt.${field} must be true or false`)
}
