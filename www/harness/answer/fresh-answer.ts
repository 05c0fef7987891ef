// An answer that is not from the cache, from the call to its origin until it is stored. Its methods come in this order:
// `begin`, `enter` for the origin's work, `check` before any byte leaves, `judge` on the whole body, and `end`, which
// hands over to `keep.ts`. The rules say where it stands, in `sources.state`. This class does the I/O that follows.
import { type Bytes, randomBytes } from '../bytes.ts'
import { type Block, isBlock } from '../call/block.ts'
import type { Call } from '../call/call.ts'
import type { Leader } from '../coalesce/leader.ts'
import { isRulesFailure } from '../error.ts'
import { ChunkBuffer } from '../limits/chunk-buffer.ts'
import { purgeQuestion } from '../lookup/generations.ts'
import type { Lookup } from '../lookup/lookup.ts'
import { entryIdOf } from '../lookup/snapshot.ts'
import { SourceAccumulator } from '../sources/accumulator.ts'
import { startTracking, within } from '../sources/async-context.ts'
import { checkSources, errorOf } from '../sources/check.ts'
import type { Listing } from '../sources/guards.ts'
import { ModelCalls, watchModelCalls } from '../sources/model-calls.ts'
import { refusalNote, termsNote } from '../sources/notes.ts'
import { enclosingAnswers, type OpenAnswer } from '../sources/open-answers.ts'
import { type Joined, type Recipient, tell } from '../sources/recipients.ts'
import type { Reason } from '../types.ts'
import {
  type AnswerState,
  type Cost,
  type Evidence,
  type Framing,
  type Refusal,
  type Route,
  rules,
  type Terms,
  type Usage,
} from '../wasm/rules.ts'
import { keep, type Pieces } from './keep.ts'

const NONCE_BYTES = 8
const UNREAD: Reason[] = ['store_failed', 'revisions_failed']

/** What the pipeline knows of a request by the time its origin is needed. */
interface FreshAnswerOptions {
  lookup: Lookup
  leader: Leader | undefined
  route: Route
  requireReceipt: boolean
  joined: Joined
  listing: Listing
  /** The enclosing answers and the lists of recent sources. They inherit this answer's sources, terms and failure. */
  outer: Recipient[]
}

export class FreshAnswer {
  readonly call: Call
  readonly isBypassed: boolean
  readonly leader: Leader | undefined
  readonly sources: SourceAccumulator
  /** Who gets this answer's notes: its own accumulator, the enclosing answers, and the lists of recent sources. */
  readonly recipients: Recipient[]
  readonly open: OpenAnswer
  /** Whether the origin has called `context.complete()`. */
  isComplete = false
  readonly #options: FreshAnswerOptions
  readonly #buffers: ChunkBuffer[] = []
  /** Random bytes that make the id of this answer's entry unique. */
  readonly #nonce = randomBytes(NONCE_BYTES)
  /** When the origin was called, by the gate's clock. */
  #madeAt = Number.NaN
  #usage: Usage = {}

  constructor(call: Call, options: FreshAnswerOptions) {
    const { gate, reader, policy } = call
    const { lookup, leader, route, requireReceipt, joined, listing, outer } = options
    const read = lookup.kind === 'miss' ? lookup.read : undefined
    const isRegenerated = lookup.kind === 'miss' && lookup.question.regenerate
    const state: AnswerState = { level: policy.level, share: policy.share, checkFresh: gate.checkFresh, requireReceipt }
    if (lookup.kind === 'hit') state.isShadowed = true
    else if (!read) state.givenUp = state.notStored = lookup.reason
    this.call = call
    this.#options = options
    this.isBypassed = lookup.kind === 'bypass'
    this.leader = leader
    this.sources = new SourceAccumulator(state, (next) => leader?.follow(next, this.sources.usedIds.size > 0))
    this.recipients = [this.sources, ...outer]
    this.open = {
      gate,
      reader,
      sources: this.sources,
      listing,
      modelCalls: new ModelCalls(route, refuse.bind(undefined, this.sources, outer)),
      key: read?.ownKey,
      generations: read?.held.flatMap((it) => it.questionGeneration ?? []) ?? [],
      // If the gate could not read the question's generation, it cannot rule out a purge, so it reuses no reply.
      needsNewReplies: isRegenerated || (lookup.kind === 'miss' && UNREAD.includes(lookup.reason)),
      replies: new Set(),
      promptIds: new Set(),
      outer: joined.answers,
    }
    // A bypassed call may rest on history that the server holds, and so may an answer that is built on it.
    if (lookup.kind === 'bypass') this.#failOuter()
    // When one person regenerates an answer, the new one stays private. Their colleagues keep the shared answer.
    if (isRegenerated && policy.level === 'answer') tell(this.recipients, termsNote({ private: true }))
  }

  /** The id that its entry will have, while it may be stored. */
  get entryId(): string | undefined {
    const { lookup } = this.#options
    const read = lookup.kind === 'miss' && !this.sources.state.notStored ? lookup.read : undefined
    return read && !read.failure ? entryIdOf(this.call, read, this.#nonce) : undefined
  }

  /** Fixes the time from which the TTL runs. */
  async begin(): Promise<void> {
    const { gate, report } = this.call
    report.originStarts()
    // Only an answer has inner calls to track. A gate that caches nothing but model replies skips that cost.
    if (this.call.policy.level === 'answer') {
      await startTracking()
      watchModelCalls(innermostCalls)
    }
    if (this.open.key) this.#madeAt = gate.now()
  }

  /** Runs the origin's work, so that the calls which it makes join this answer. */
  enter<T>(work: () => T): T {
    return this.call.policy.level === 'answer' ? within(this.open, work) : work()
  }

  /** A buffer for bytes that are held back until their receipt is known. It is emptied when the answer ends. */
  buffer(): ChunkBuffer {
    const buffer = new ChunkBuffer(this.call.gate.budget)
    this.#buffers.push(buffer)
    return buffer
  }

  /**
   * Checks that the reader may read the answer's sources. If not, it ends the answer and gives the block. In shadow
   * mode it only reports the block, and the answer goes on.
   */
  async check(): Promise<Block | undefined> {
    if (this.sources.state.phase !== 'sending' && this.sources.isOpen) this.sources.advance({ isSending: true })
    const block = await checkSources(this.call, this.sources)
    if (block && !this.call.gate.shadow) return this.abandon(block)
    if (block) this.#block(block)
    return undefined
  }

  /** Whether a body ended well, and on which terms it may then be stored. */
  judge(framing: Framing, body: Bytes, evidence: Evidence): Terms | Refusal {
    try {
      const verdict = rules.judgeBody(
        framing,
        body,
        { ...evidence, ...this.open.modelCalls.evidence },
        this.#options.route,
      )
      if ('reason' in verdict) return verdict
      this.#usage = verdict.usage
      return verdict.terms
    } catch {
      return { reason: 'rules_failed' }
    }
  }

  /** Sets the tokens that a model's reply took. An answer does not need this, because `judge` finds its usage. */
  set usage(usage: Usage) {
    this.#usage = usage
  }

  /**
   * Purges the cached model replies that this answer used, after its origin has failed. One of those replies may have
   * caused the failure, and would cause it again on every retry until the reply expired.
   */
  async discardReplies(): Promise<void> {
    const { gate, client } = this.call
    const keys = client.signal?.aborted ? [] : [...this.open.replies]
    // `onError` hears of a store that fails.
    await Promise.allSettled(keys.map((key) => purgeQuestion(gate, key, 'model')))
  }

  /** Gives up storing the answer and any that is built on it. Its sources are still checked until it ends. */
  doNotStore(refusal: Refusal): Reason {
    refuse(this.sources, this.#options.outer, refusal)
    return refusal.reason
  }

  /** The answer is whole, so a hang-up from now on stops neither its last checks nor its storing. */
  outliveClient(): void {
    this.call.client = {}
  }

  /**
   * Ends the answer. `answer` is either its bytes, which are stored if the rules allow it, or the reason why there is
   * nothing to store. Wakes the waiters, sends the decision, and gives whether an entry was stored. Never rejects.
   */
  async end(answer: Pieces | Reason): Promise<boolean> {
    const { call, sources, leader } = this
    if (!sources.isOpen) return false
    const { lookup, joined, listing } = this.#options
    const guardTerms: Terms[] = []
    const isAnswer = call.policy.level === 'answer'
    for (const guard of isAnswer && lookup.kind === 'miss' && !sources.state.notStored
      ? listing.guardsSince(call.began)
      : []) {
      sources.addGuards(guard)
      if (guard.terms) guardTerms.push(guard.terms)
    }
    const own = sources.receipt
    const state = sources.advance({
      end: {
        receipt: own,
        guardTerms,
        shadowed: lookup.kind === 'hit' ? lookup.receipt : undefined,
        flaw: typeof answer === 'string' ? answer : undefined,
        isAborted: call.client.signal?.aborted ?? false,
        hasOpenCalls: sources.openCalls > 0,
      },
    })
    // List this answer's sources again, now that it ends. Its search may have run long ago, and the caller may be about
    // to build another answer on the result, which those sources must then guard.
    if (isAnswer && !listing.isForClient)
      listing.add({ receipt: { ...own, terms: { ...own.terms, refusal: undefined } } })
    for (const buffer of this.#buffers) buffer.clear()
    this.#describe(state)
    if (isAnswer && this.#usage.outputTokens !== undefined) this.open.outer.at(-1)?.modelCalls.usages.push(this.#usage)
    joined.leave()
    const { notStored } = state
    let isStored = false
    if (lookup.kind === 'miss' && lookup.read && !notStored && typeof answer !== 'string') {
      const { read, onStored } = lookup
      const cost = { ms: Math.round(call.report.originMs), ...this.#usage } as Cost
      const entry = { madeAt: this.#madeAt, nonce: this.#nonce, cost }
      isStored = await keep(call, { read, onStored, entry, sources, leader }, answer)
    } else if (notStored === 'no_sources' && own.withheld.length > 0) {
      leader?.deliver({ ids: own.withheld })
    }
    leader?.end(notStored)
    call.report.send()
    return isStored
  }

  /** Ends with no answer for the caller. */
  async abandon(block: Block): Promise<Block> {
    this.#block(block)
    await this.end(block.reason)
    return block
  }

  /** Ends after an error. Gives a block if the gate is its likely cause, and not the origin. */
  async fail(error: unknown): Promise<Block | undefined> {
    const { call, sources } = this
    const filterError = sources.errors.get('filter_failed')
    let block: Block | undefined
    if (isRulesFailure(error) || sources.state.block === 'rules_failed') {
      block = { reason: 'rules_failed', error }
      this.#block(block)
    } else if (filterError) {
      block = { reason: call.client.signal?.aborted ? 'aborted' : 'filter_failed', error }
      call.report.decide('blocked', block.reason, filterError)
    } else if (isBlock(error) && sources.errors.has('nested_failed')) {
      block = { reason: error.code, error }
      this.#block(block)
    } else if (!call.client.signal?.aborted) {
      call.gate.onError(error, 'origin')
    }
    this.#failOuter()
    await this.discardReplies()
    await this.end('origin_failed')
    return block
  }

  /** Sends the decision on an answer that is not stored, before it has ended. */
  reportEarly(): void {
    this.#describe(this.sources.state)
    this.call.report.send()
  }

  #block({ reason, error }: Block): void {
    if (!this.sources.isOpen) return
    this.sources.advance({ blocked: reason })
    this.call.report.decide('blocked', reason, error)
    this.#failOuter()
  }

  #failOuter(): void {
    tell(this.#options.outer, refusalNote('nested_failed'))
  }

  /** Writes the receipt to the decision, and why the answer is not stored if it is not. */
  #describe({ isShadowed, receiptMatched, hasReceipt = false, notStored }: AnswerState): void {
    const {
      call: { report },
      sources,
    } = this
    report.writeError(errorOf(sources))
    if (receiptMatched !== undefined) report.write({ receiptMatched })
    // In shadow mode the client got the fresh answer, so an audit needs its sources and not those of the entry.
    if (!isShadowed || receiptMatched !== undefined) report.writeReceipt(sources.receipt)
    if (this.open.promptIds.size > 0) report.write({ promptIds: [...this.open.promptIds] })
    if (isShadowed) return
    report.hint({ hasReceipt, hasModelLevel: this.open.replies.size > 0 })
    if (notStored === 'no_sources') report.write({ hasReceipt })
    if (sources.errors.has('no_store')) report.hints = undefined
    if (sources.refusal?.reason === notStored && sources.refusal) report.writeRefusal(sources.refusal)
    if (notStored) report.notStored(notStored)
  }
}

/**
 * Keeps an answer out of the cache, along with every answer that encloses it. The cause may be a failure, or history
 * that the server holds, and either would spoil the enclosing answers too.
 */
function refuse(sources: SourceAccumulator, outer: Recipient[], refusal: Refusal): void {
  sources.giveUp(refusal)
  tell(outer, refusalNote('nested_failed'))
}

/** The model calls of the innermost open answer. That answer passes any refusal on to the answers around it. */
const innermostCalls = (): ModelCalls | undefined => enclosingAnswers().at(-1)?.modelCalls
