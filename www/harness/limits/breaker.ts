import { MayreadError } from '../error.ts'
import type { Awaitable } from '../types.ts'
import { Turns } from './turns.ts'

const MAX_PENDING = 256
const FAILURES_IN_A_ROW = 8
/** The pause between two probes is this and a tenth of the outage so far, up to the maximum. */
const MIN_PAUSE_MS = 1000
const MAX_PAUSE_MS = 30_000

/**
 * A circuit breaker for a store. It limits how many calls are under way at once. While the store keeps failing, calls
 * fail without reaching it, except for a probe now and then.
 */
export class Breaker {
  readonly #turns: Turns
  #failures = 0
  #openedAt = 0
  #probedAt = 0

  constructor(timeoutMs: number) {
    this.#turns = new Turns(MAX_PENDING, timeoutMs)
  }

  /** `call` must end within `timeoutMs`. */
  async run<T>(call: () => Awaitable<T>): Promise<T> {
    const end = await this.#turns.take(() => true)
    try {
      if (!end) throw new MayreadError('store_failed', `the store has ${MAX_PENDING} calls under way`)
      if (this.#mayCall()) return await this.#counted(call)
    } finally {
      end?.()
    }
    // Yield to the event loop before failing. Otherwise a loop of failing calls would never let the store's client
    // reconnect.
    await new Promise((resolve) => setTimeout(resolve))
    throw new MayreadError('store_failed', 'the store keeps failing, and is left alone for now')
  }

  async #counted<T>(call: () => Awaitable<T>): Promise<T> {
    try {
      const result = await call()
      this.#failures = 0
      return result
    } catch (error) {
      if (++this.#failures === FAILURES_IN_A_ROW) this.#openedAt = this.#probedAt = Date.now()
      throw error
    }
  }

  #mayCall(): boolean {
    if (this.#failures < FAILURES_IN_A_ROW) return true
    const now = Date.now()
    const pause = Math.min(MAX_PAUSE_MS, MIN_PAUSE_MS + (this.#probedAt - this.#openedAt) / 10)
    // A clock that is set back must not stretch the pause.
    if (Math.abs(now - this.#probedAt) < pause) return false
    this.#probedAt = now
    return true
  }
}
