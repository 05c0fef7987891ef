import { type Bytes, concat, decode, encode } from '../bytes.ts'
import { isRulesFailure } from '../error.ts'
import { rules } from '../wasm/rules.ts'
import type { Call } from './call.ts'
import { type Inquiry, type Search, SIMILAR } from './inquiry.ts'
import { type Lookup, lookUp, type Miss } from './lookup.ts'
import type { Question } from './question.ts'
import type { Reading } from './reading.ts'
import { readRecords, writeRecord } from './store.ts'
import { type Failure, timed } from './timed.ts'

/**
 * After a miss by wording: looks up each earlier question that means the same, as if this reader had typed it.
 * So nothing that `similar` or its index says can lead to an entry that this reader could not have asked for.
 */
export async function rephrase(call: Call, missed: Miss): Promise<Lookup> {
  const { question, reading } = missed
  if (!question.text || !reading || reading.failure) return missed
  const start = question.text.similar[SIMILAR] as unknown as (inquiry: Inquiry) => Search
  const search = start(inquiryOf(call, question, question.text, reading))
  if (question.regenerate) return { ...missed, search }
  try {
    for await (const worded of search.confirmed()) {
      const body = concat([question.body.subarray(0, question.text.start), encode(worded)])
      const found = await lookUp(call, { ...question, body })
      if (found.kind === 'hit') {
        call.report.write({ detail: 'similar' })
        missed.lead?.end()
        return { ...found, similar: true }
      }
    }
  } catch (error) {
    if (isRulesFailure(error)) {
      missed.lead?.end()
      throw error
    }
    call.report.decide('miss', (error as Failure).code === 'store_failed' ? 'store_failed' : 'similar_failed', error)
  }
  return { ...missed, search }
}

function inquiryOf(
  call: Call,
  { head, body }: Question,
  text: NonNullable<Question['text']>,
  reading: Reading,
): Inquiry {
  const { gate, reader } = call
  const rest = { head, body: body.subarray(0, text.start), hashed: false }
  return {
    typed: text.typed,
    worded: decode(body.subarray(text.start)),
    audiences() {
      const keys = rules.storeKeys(reader, reading.revisions, gate.share, rest)
      return [false, true].flatMap((shared) => {
        const key = shared ? keys.shared : keys.own
        const generations = rules.generationsOf(reading.held[0] ?? {}, shared)
        return key && generations ? [{ shared, key, generations }] : []
      })
    },
    now: gate.now,
    call: (part, work) => timed(call, 'similar_failed', work, part),
    async read(keys) {
      const [held] = await readRecords(call, Object.fromEntries(keys.map((key) => [key, key])))
      return keys.map((key) => held[key])
    },
    async write(key, record, expiresAt) {
      const seconds = Math.ceil((expiresAt - gate.now()) / 1000)
      if (seconds > 0) await writeRecord(call, key, record as Bytes, seconds)
    },
  }
}
