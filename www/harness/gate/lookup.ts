import type { Bytes } from '../bytes.ts'
import { isRulesFailure, type MayreadError } from '../error.ts'
import type { Reason } from '../types.ts'
import { type Handover, type Hit, type Refusal, rules, type Snapshot } from '../wasm/rules.ts'
import { ask, nonsense } from './ask.ts'
import type { Call } from './call.ts'
import type { Search } from './inquiry.ts'
import type { Lead } from './lead.ts'
import type { Question } from './question.ts'
import { andThen, type Failure, timed } from './timed.ts'
import { readOtherView } from './views.ts'

/** Above this, WebCrypto hashes faster than the wasm module does. The key is the same either way. */
const HASH_IN_WASM_BYTES = 1024

export type Lookup = { kind: 'hit'; hit: Hit; similar?: true } | Miss | Bypass

export interface Miss {
  kind: 'miss'
  reason: Reason
  question: Question
  /** Absent if the store was not read, and so nothing can be stored either. */
  reading: Reading | undefined
  /** Present if identical requests may wait for this one's answer. */
  lead?: Lead
  /** Present if the question is to be remembered for its rephrasings. */
  search?: Search
}

export interface Bypass extends Refusal {
  kind: 'bypass'
}

/** What the store held for a request, and the ticks at which the read began. */
export interface Reading extends Snapshot {
  revisions: unknown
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

    const judging = judge(call, reading, handover)
    let verdict = judging instanceof Promise ? await judging : judging
    if (typeof verdict === 'string' && !nonsense(verdict)) {
      const other = await readOtherView(call, reading)
      if (other) verdict = await judge(call, other, undefined)
    }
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

/** Finds the entries that are alive, asks about their sources, and gives the one that the release rule frees. */
function judge(call: Call, snapshot: Snapshot, handover: Handover | undefined): Hit | Reason | Promise<Hit | Reason> {
  const { gate, report } = call
  const offers = rules.inspect(snapshot, handover, gate.now())
  if (typeof offers === 'string') return offers
  return andThen(ask(call, offers.ids), (reply) => {
    const { verdict, checks } = rules.release(offers.entries, reply, gate.now(), report.isHeard)
    if (checks) report.write({ checks })
    return verdict
  })
}

function readStore(call: Call, { head, body }: Question): Reading | Promise<Reading> {
  const { gate, reader } = call
  const hashed = body.length > HASH_IN_WASM_BYTES
  return andThen(hashed ? sha256(body) : body, (body) =>
    andThen(revisionsOf(call), (revisions) => {
      const keys = rules.storeKeys(reader, revisions, gate.share, { head, body, hashed })
      const [answersTick, mintsTick] = [gate.answers.tick(), gate.mints.tick()]
      const held = timed(call, 'store_failed', () => gate.records.read(keys))
      return andThen(held, (held) => ({ keys, held, revisions, answersTick, mintsTick }))
    }),
  )
}

function revisionsOf(call: Call): unknown {
  const { revisions } = call.gate
  if (typeof revisions !== 'function') return revisions
  return timed(call, 'revisions_failed', (io) => revisions(call.reader.principal, io))
}

const sha256 = async (bytes: Bytes): Promise<Bytes> => new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))
