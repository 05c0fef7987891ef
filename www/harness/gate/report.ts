import { MayreadError } from '../error.ts'
import type { Decision, Reason, WorkerContext } from '../types.ts'
import type { Hit } from '../wasm/rules.ts'
import type { Block } from './block.ts'
import type { Reader } from './reader.ts'
import type { Settings } from './settings.ts'

/** Gathers one request's decision, and gives it to `onDecision` once. Nothing can read it back and act on it. */
export class Report {
  readonly #decision: Decision
  readonly #ctx: WorkerContext | undefined
  #listener: Settings['onDecision']
  readonly #startedAt: number
  #originAt: number | undefined
  #sent: (() => void) | undefined

  constructor(settings: Settings, ctx?: WorkerContext) {
    this.#ctx = ctx
    this.#listener = settings.onDecision
    this.#startedAt = this.#listener ? performance.now() : 0
    this.#decision = {
      outcome: 'miss',
      reason: 'no_entry',
      shadow: settings.shadow,
      coalesced: false,
      stored: false,
      sourceIds: [],
      withheldIds: [],
      checks: [],
      timings: { lookupMs: 0, originMs: 0, totalMs: 0 },
    }
  }

  /** Whether anyone listens. If not, the verdict on each source need not be worked out. */
  get isHeard(): boolean {
    return this.#listener !== undefined
  }

  write(fields: Partial<Decision>): void {
    if (this.#listener) Object.assign(this.#decision, fields)
  }

  identified({ principal: { tenantId, principalId } }: Reader): void {
    this.write({ tenantId, principalId })
  }

  decide(outcome: Decision['outcome'], reason: Reason, error?: unknown): void {
    this.write({ outcome, reason })
    this.explain(error)
  }

  released({ entryId, shared, receipt: { used, withheld = [] } }: Hit): void {
    this.decide('hit', 'released')
    this.write({ entryId, shared, sourceIds: used?.ids ?? [], withheldIds: withheld })
  }

  /** Ends a request that has no draft. */
  block(block: Block): Block {
    this.decide('blocked', block.reason, block.error)
    this.send()
    return block
  }

  notStored(reason: Reason, error?: unknown): void {
    this.write({ notStored: reason })
    this.explain(error)
  }

  /** Takes the gate's own messages alone: another's could quote a question. */
  explain(error: unknown): void {
    if (error instanceof MayreadError) this.write({ detail: error.message })
  }

  /** Until `send`. A worker would otherwise stop with its response, before the answer is stored or the waiters woken. */
  keepAlive(): void {
    this.#ctx?.waitUntil(
      new Promise<void>((resolve) => {
        this.#sent = resolve
      }),
    )
  }

  originStarts(): void {
    this.#originAt = performance.now()
  }

  send(): void {
    this.#sent?.()
    const listener = this.#listener
    if (listener === undefined) return
    this.#listener = undefined
    const now = performance.now()
    const originAt = this.#originAt ?? now
    this.#decision.timings = {
      lookupMs: originAt - this.#startedAt,
      originMs: now - originAt,
      totalMs: now - this.#startedAt,
    }
    try {
      const result = listener(this.#decision)
      if (result === undefined) return
      const heard = Promise.resolve(result).catch(() => {})
      this.#ctx?.waitUntil(heard)
    } catch {
      // A listener's failure never fails a request.
    }
  }
}
