import type { Bytes } from '../bytes.ts'
import { isRulesFailure, type MayreadError } from '../error.ts'
import type { Reason } from '../types.ts'
import { type Handover, type Hit, type Refusal, rules, type Snapshot } from '../wasm/rules.ts'
import { ask, nonsense } from './ask.ts'
import type { Call } from './call.ts'
import type { Lead } from './lead.ts'
import { andThen, type Failure, timed } from './timed.ts'

/** Above this, WebCrypto hashes faster than the wasm module does. The key is the same either way. */
const HASH_IN_WASM_BYTES = 1024

/** What is asked, apart from who asks. */
export interface Question {
  kind: 'question'
  /** All of its key but the body. */
  head: string
  body: Bytes
  /** The client wants a new answer, for itself. */
  regenerate: boolean
}

export type Lookup = { kind: 'hit'; hit: Hit } | Miss | Bypass

export interface Miss {
  kind: 'miss'
  reason: Reason
  question: Question
  /** Absent if the store was not read, and so nothing can be stored either. */
  reading: Reading | undefined
  /** Present if identical requests may wait for this one's answer. */
  lead?: Lead
}

export interface Bypass extends Refusal {
  kind: 'bypass'
}

/** What the store held for a request, and the ticks at which the read began. */
export interface Reading extends Snapshot {
  answersTick: number
  mintsTick: number
}

/**
 * The one way from a stored answer to a reader. A part's failure is a miss: an error this early
 * would tell the client that an entry exists.
 */
export async function lookUp(call: Call, question: Question | Bypass, handover?: Handover): Promise<Lookup> {
  const { gate, report } = call
  if (question.kind === 'bypass') {
    report.decide('bypass', question.reason)
    if (question.detail) report.write({ detail: question.detail })
    return question
  }
  let reading: Reading | undefined
  const miss = (reason: Reason, error?: unknown): Miss => {
    report.decide('miss', reason, error)
    return { kind: 'miss', reason, question, reading }
  }
  if (gate.ttlSeconds === 0) return miss('ttl_zero')
  try {
    // Parts that answer at once are not awaited: each pause costs about as much as a rule.
    const read = readStore(call, question)
    reading = read instanceof Promise ? await read : read
    if (question.regenerate) return miss('client_no_cache')

    const offers = rules.inspect(reading, handover, gate.now())
    if (typeof offers === 'string') return miss(offers)

    const asking = ask(call, offers.ids)
    const reply = asking instanceof Promise ? await asking : asking
    const { verdict, checks } = rules.release(offers.entries, reply, gate.now(), report.isHeard)
    if (checks) report.write({ checks })
    if (typeof verdict === 'string') return miss(verdict, nonsense(verdict))

    report.released(verdict)
    return { kind: 'hit', hit: verdict }
  } catch (error) {
    if (isRulesFailure(error)) throw error
    const { code } = error as Failure | (MayreadError & { code: 'invalid_option' })
    // A part that obeys its signal fails when the client hangs up, through no fault of its own.
    if (call.client.signal?.aborted) return miss('aborted')
    return miss(code === 'invalid_option' ? 'revisions_failed' : code, error)
  }
}

function readStore(call: Call, { head, body }: Question): Reading | Promise<Reading> {
  const { gate, reader } = call
  const hashed = body.length > HASH_IN_WASM_BYTES
  return andThen(hashed ? sha256(body) : body, (body) =>
    andThen(revisionsOf(call), (revisions) => {
      const keys = rules.storeKeys(reader, revisions, gate.share, { head, body, hashed })
      const [answersTick, mintsTick] = [gate.answers.tick(), gate.mints.tick()]
      const held = timed(call, 'store_failed', () => gate.records.read(keys))
      return andThen(held, (held) => ({ keys, held, answersTick, mintsTick }))
    }),
  )
}

function revisionsOf(call: Call): unknown {
  const { revisions } = call.gate
  if (typeof revisions !== 'function') return revisions
  return timed(call, 'revisions_failed', (io) => revisions(call.reader.principal, io))
}

const sha256 = async (bytes: Bytes): Promise<Bytes> => new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))
