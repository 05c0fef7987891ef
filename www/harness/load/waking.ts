import { Turns } from './turns.ts'

const NARROWEST = 8
const WIDEST = 256

/**
 * Paces the waiters that one answer wakes, each of whom has to ask the authorizer. More of them go at once
 * while that leaves their checks about as quick as the quickest, and fewer once it slows them down.
 */
export class Waking {
  readonly #turns: Turns
  readonly #timeoutMs: number
  #quickestMs: number

  constructor(timeoutMs: number) {
    this.#turns = new Turns(NARROWEST, timeoutMs)
    this.#timeoutMs = this.#quickestMs = timeoutMs
  }

  /** Runs `check` in its turn, or out of turn once it `isOverdue`. */
  async run<T>(check: () => Promise<T>, isOverdue: () => boolean): Promise<T> {
    const turns = this.#turns
    const end = await turns.take(isOverdue)
    const start = Date.now()
    try {
      return await check()
    } finally {
      const ms = Date.now() - start
      this.#quickestMs = Math.min(this.#quickestMs, ms)
      const isQuick = ms - this.#quickestMs < (this.#timeoutMs - this.#quickestMs) / 4
      turns.width = Math.max(NARROWEST, Math.min(WIDEST, turns.width + (isQuick ? 1 : -1)))
      end?.()
    }
  }
}
