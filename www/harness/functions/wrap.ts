import type { FreshAnswer } from '../answer/fresh-answer.ts'
import type { Pieces } from '../answer/keep.ts'
import { type Bytes, decode, encode } from '../bytes.ts'
import type { GateState } from '../call/call.ts'
import { jsonOrRefusal } from '../json.ts'
import { termsNote } from '../sources/notes.ts'
import { tell } from '../sources/recipients.ts'
import type { CacheOptions, Reason, Wrapped } from '../types.ts'
import type { Refusal } from '../wasm/rules.ts'
import { cachedFunction, type Definition } from './cached.ts'

/** The value passes through JSON, so each caller has a copy of its own. One that is not JSON is delivered as it is. */
export const wrap = (gate: GateState, name: string, compute: Definition['compute'], options?: CacheOptions) =>
  cachedFunction<{ value: unknown; json: string | Refusal }, Wrapped<unknown>>(
    gate,
    { kind: 'wrap', name, compute, options },
    ({ signal, compute }) => ({
      replay:
        ({ answer, entryId }) =>
        () => ({ value: JSON.parse(decode(answer)), hit: true, entryId }),
      async make({ call }, context) {
        signal?.throwIfAborted()
        const value = await call.report.part('origin', async () =>
          compute(context, signal ?? new AbortController().signal),
        )
        return { value, json: jsonOrRefusal(value, 'value') }
      },
      async deliver(answer, { value, json }) {
        const isJson = typeof json === 'string'
        const isStored = await answer.end(isJson ? judge(answer, encode(json)) : answer.doNotStore(json))
        return { value: isJson ? JSON.parse(json) : value, hit: false, entryId: isStored ? answer.entryId : undefined }
      },
    }),
  )

function judge(answer: FreshAnswer, value: Bytes): Pieces | Reason {
  if (value.length > answer.call.gate.answerBytes) return answer.doNotStore({ reason: 'answer_too_large' })
  const terms = answer.judge('json', value, { isInOnePiece: true })
  // An empty value is not stored, but unlike other refusals it leaves the enclosing answers cacheable. A search that
  // found nothing has not failed.
  if ('reason' in terms) return terms.reason === 'empty_answer' ? terms.reason : answer.doNotStore(terms)
  tell(answer.recipients, termsNote(terms))
  return { own: [value], shared: [value] }
}
