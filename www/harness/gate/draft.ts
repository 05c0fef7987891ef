import type { Bytes } from '../bytes.ts'
import type { Reason } from '../types.ts'
import { type Receipt, rules } from '../wasm/rules.ts'
import type { Block } from './block.ts'
import type { Call } from './call.ts'
import { checkFresh } from './fresh.ts'
import { ensureGenerations } from './generations.ts'
import { keep } from './keep.ts'
import type { Lead } from './lead.ts'
import type { Lookup, Reading } from './lookup.ts'
import { Notes } from './notes.ts'

type State =
  /** It will be stored if it ends well, against what the store held and the time `at` which the origin was called. */
  | { kind: 'storable'; reading: Reading; at: number }
  /** It is passed on, and not stored. */
  | { kind: 'passing'; reason: Reason }
  /** Shadow mode found a hit, whose receipt is compared with this answer's. */
  | { kind: 'comparing'; stored: Receipt }
  | { kind: 'ended' }

/** The state of a fresh answer, from the call to the origin until it is stored or given up. */
export class Draft {
  readonly call: Call
  readonly bypassed: boolean
  readonly lead: Lead | undefined
  readonly notes = new Notes((terms) => this.lead?.hear(terms))
  #state: State

  constructor(call: Call, lookup: Lookup) {
    this.call = call
    this.bypassed = lookup.kind === 'bypass'
    this.lead = lookup.kind === 'miss' ? lookup.lead : undefined
    this.#state = firstState(lookup)
    // Whoever asked for a new answer did not ask to replace everyone's.
    if (lookup.kind === 'miss' && lookup.question.regenerate) this.notes.addTerms({ private: true })
  }

  /** Fixes what the answer is stored against, so that a purge from now on ends it. */
  async begin(): Promise<void> {
    const { gate, report } = this.call
    report.keepAlive()
    try {
      if (this.#state.kind === 'storable') {
        await ensureGenerations(this.call, this.#state.reading)
        this.#state.at = gate.now()
      }
    } catch (error) {
      report.explain(error)
      this.pass('store_failed')
    }
    report.originStarts()
  }

  /** Holds the answer to its sources. If this gives a block, the draft has ended. Shadow mode just reports one. */
  async check(): Promise<Block | undefined> {
    const block = await checkFresh(this.call, this.notes, this.#state.kind === 'comparing')
    if (!block || this.#state.kind === 'ended') return block
    this.call.report.decide('blocked', block.reason, block.error)
    this.#state = { kind: 'passing', reason: block.reason }
    if (this.call.gate.shadow) return undefined
    await this.end(block.reason)
    return block
  }

  /** Why there is no need to keep a copy of the answer, if that is certain already. */
  settled(): Reason | undefined {
    // A hit in shadow mode is followed to its end, to compare the whole of its receipt.
    return this.#state.kind === 'comparing' ? undefined : this.#refusal(false)
  }

  /** Gives up storing the answer, and lets the waiters go. */
  pass(reason: Reason): void {
    if (this.#state.kind === 'storable') this.#state = { kind: 'passing', reason }
    this.lead?.end()
  }

  /** Ends the draft after the origin threw. Gives a block if a failed `filter` call is the likely cause. */
  async fail(error: unknown): Promise<Block | undefined> {
    if (this.#state.kind === 'ended') return undefined
    const filterError = this.notes.errors.filter_failed
    const reason = this.call.client.signal?.aborted ? 'aborted' : 'filter_failed'
    if (filterError) this.call.report.decide('blocked', reason, filterError)
    await this.end('origin_failed')
    return filterError ? { reason, error } : undefined
  }

  /** Stores a whole answer, given in pieces, if it may be. Wakes the waiters and sends the decision. Never rejects. */
  async end(answer: Bytes[] | Reason): Promise<void> {
    const { call, notes } = this
    const state = this.#state
    if (state.kind === 'ended') return
    const refusal = this.#refusal(true, typeof answer === 'string' ? answer : undefined)
    this.#state = { kind: 'ended' }
    call.report.explain(notes.errors.filter_failed ?? notes.errors.invalid_receipt)

    if (state.kind === 'comparing') {
      // An origin that failed says nothing of whether sharing is exact.
      if (answer !== 'origin_failed')
        call.report.write({ receiptMatched: rules.receiptsMatch(notes.all, state.stored) })
    } else {
      const { used, withheld } = notes.sum()
      call.report.write({ sourceIds: [...used], withheldIds: withheld })
      if (refusal) call.report.write({ notStored: refusal })
      else if (state.kind === 'storable' && typeof answer !== 'string')
        await keep(call, state, notes, answer, this.lead)
    }
    this.lead?.end()
    call.report.send()
  }

  #refusal(ended: boolean, answer?: Reason): Reason | undefined {
    return rules.forbidsStoring({
      passing: this.#state.kind === 'passing' ? this.#state.reason : undefined,
      aborted: this.call.client.signal?.aborted ?? false,
      openCalls: this.notes.openCalls > 0,
      ended,
      answer,
      receipt: this.notes.sum().refusal,
    })
  }
}

function firstState(lookup: Lookup): State {
  if (lookup.kind === 'hit') return { kind: 'comparing', stored: lookup.hit.receipt }
  if (lookup.kind === 'miss' && lookup.reading) return { kind: 'storable', reading: lookup.reading, at: Number.NaN }
  return { kind: 'passing', reason: lookup.reason }
}
