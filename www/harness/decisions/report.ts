import type { Block } from '../call/block.ts'
import { MayreadError } from '../error.ts'
import type { Settings } from '../settings.ts'
import { outside } from '../sources/async-context.ts'
import type { Decision, Part, Reason, WorkerContext } from '../types.ts'
import type { Missed, Receipt, Refusal } from '../wasm/rules.ts'
import type { Client, Observer } from './observer.ts'

/** The request that a report is about. */
export interface Reported {
  client: Client
  ctx?: WorkerContext | undefined
  /** Called when a decision is sent, and not if nobody listens. */
  describe(decision: Decision): Pick<Decision, 'route' | 'status' | 'requestId'> & Partial<Decision>
}

/** Gathers one request's decision, and gives it to `onDecision` once. Nothing can read it back and act on it. */
export class Report {
  /** What advice calls the request's route or function. Empty until the request has been judged. */
  route = ''
  /** What advice needs beyond the decision. Absent if the origin itself does not want the answer stored. */
  hints: Missed | undefined = {}
  #decision: Decision
  readonly #gate: Settings
  readonly #request: Reported
  /** The gate's observer when the request began, and its record of the request. */
  readonly #observer: Observer | undefined
  readonly #trace: unknown
  readonly #startedAt: number
  #originAt: number | undefined
  #isSent = false
  #receipt: Receipt = {}
  #onSent: (() => void) | undefined

  constructor(gate: Settings, request: Reported) {
    this.#gate = gate
    this.#request = request
    this.#observer = gate.observer
    this.#trace = gate.observer?.begin()
    this.#startedAt = gate.onDecision || gate.observer ? performance.now() : 0
    this.#decision = {
      time: '',
      level: 'answer',
      outcome: 'miss',
      reason: 'no_entry',
      shadow: gate.shadow,
      coalesced: false,
      stored: false,
      sourceIds: [],
      guardIds: [],
      withheldIds: [],
      sourceVersions: {},
      checks: [],
      timings: { lookupMs: 0, originMs: 0, totalMs: 0 },
    }
  }

  /** Since the origin was called. */
  get originMs(): number {
    return performance.now() - (this.#originAt ?? 0)
  }

  /** Calls one of the user's parts, in view of the gate's observer. */
  part<T>(name: Part, work: () => T): T {
    return this.#observer ? this.#observer.part(name, work, this.#trace, this.#request.client) : work()
  }

  write(fields: Partial<Decision>): void {
    Object.assign(this.#decision, fields)
  }

  /** Keeps the first digests, which are the request's own. A later lookup of a rephrasing must not replace them. */
  writeDigests(digests: Decision['digests']): void {
    if (digests) this.#decision.digests ??= digests
  }

  hint(fields: Missed): void {
    if (this.hints) Object.assign(this.hints, fields)
  }

  decide(outcome: Decision['outcome'], reason: Reason, error?: unknown): void {
    this.write({ outcome, reason })
    // A hit turns into a bypass if there is no memory to send it from, and then it has saved nothing.
    if (outcome !== 'hit') this.dropSaving()
    // The decision may have been sent early, because nobody was reading the answer. A later block must still be
    // reported, so allow a second decision.
    if (outcome === 'blocked') this.#isSent = false
    this.writeError(error)
  }

  dropSaving(): void {
    delete this.#decision.saved
  }

  writeReceipt(receipt: Receipt): void {
    this.#receipt = receipt
  }

  /** Names what a bypass or a refusal to store is about. */
  writeRefusal({ detail, name }: Refusal): void {
    if (detail) this.write({ detail })
    if (name !== undefined) this.hint({ name })
  }

  /** Puts an error's message into the decision, but only a `MayreadError`'s. Any other could quote a question. */
  writeError(error: unknown): void {
    if (error instanceof MayreadError) this.write({ detail: error.message })
  }

  /** Ends a request for which the origin is not called. */
  block(block: Block): Block {
    this.decide('blocked', block.reason, block.error)
    this.send()
    return block
  }

  notStored(reason: Reason, error?: unknown): void {
    this.write({ notStored: reason })
    this.writeError(error)
  }

  /** Says, in a second decision, that an answer was stored and then taken back. */
  takenBack(): void {
    if (!this.#decision.stored) return
    this.write({ stored: false, notStored: 'receipt_late' })
    this.#isSent = false
    this.send()
  }

  /**
   * From now until `send`, a worker is kept alive. It would otherwise stop with its response, before the answer is
   * stored.
   */
  originStarts(): void {
    this.#originAt = performance.now()
    this.#request.ctx?.waitUntil(
      new Promise<void>((resolve) => {
        this.#onSent = resolve
      }),
    )
  }

  send(): void {
    this.#onSent?.()
    if (this.#isSent) return
    this.#isSent = true
    const { onDecision, onError } = this.#gate
    // A listener's failure never fails a request.
    try {
      this.#advise()
    } catch (error) {
      onError(error, 'onAdvice')
    }
    if (!onDecision && !this.#observer) return
    const decision = this.#decision
    this.#decision = { ...decision, followUp: true }
    try {
      Object.assign(decision, this.#details(), this.#request.describe(decision))
      this.#observer?.decided(decision, this.#trace)
      const result = outside(() => onDecision?.(decision))
      if (result === undefined) return
      const heard = Promise.resolve(result).catch((error: unknown) => onError(error, 'onDecision'))
      this.#request.ctx?.waitUntil(heard)
    } catch (error) {
      onError(error, 'onDecision')
    }
  }

  /** What is worked out only if someone listens. */
  #details(): Partial<Decision> {
    const { used = [], withheld = [], guards = [], withheldGuards = [], terms } = this.#receipt
    const sourceIds = new Set(used.map(([id]) => id))
    const now = performance.now()
    const originAt = this.#originAt ?? now
    return {
      // The gate's clock may be the part that has failed.
      time: new Date(this.#gate.now()).toJSON() ?? new Date().toJSON(),
      sourceIds: [...sourceIds],
      guardIds: [...new Set(guards.map(([id]) => id))].filter((id) => !sourceIds.has(id)),
      withheldIds: [...withheld, ...withheldGuards],
      ...(terms?.maxAge !== undefined && { maxAge: terms.maxAge }),
      ...(terms?.withheldUnknown && { withheldUnknown: true }),
      sourceVersions: Object.fromEntries(used.filter((source): source is [string, string] => source[1] !== undefined)),
      timings: { lookupMs: originAt - this.#startedAt, originMs: now - originAt, totalMs: now - this.#startedAt },
    }
  }

  #advise(): void {
    const { level, outcome, reason, stored, notStored, notShared } = this.#decision
    if (outcome === 'hit') this.#gate.advisor.noteHit(this.route)
    else if (outcome !== 'blocked' && this.hints) {
      const differs = (stored && reason === 'no_entry' && this.hints.differs) || []
      this.#gate.advisor.noteMiss(this.route, { ...this.hints, level, reason: notStored ?? reason, differs, notShared })
    }
  }
}
