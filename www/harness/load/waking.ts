import { Turns } from './turns.ts'

const NARROWEST = 4
const WIDEST = 256

/**
 * Paces the waiters that an answer wakes, each of whom has to ask the authorizer. More of them go at once
 * while their checks take under a quarter of `timeoutMs`, and fewer once they take longer.
 */
export class Waking {
  readonly #turns: Turns
  readonly #timeoutMs: number
  #crowd = 0

  constructor(timeoutMs: number) {
    this.#turns = new Turns(NARROWEST, timeoutMs)
    this.#timeoutMs = timeoutMs
  }

  /** Runs `check` in its turn, or out of turn once it `isOverdue`. */
  async run<T>(check: () => Promise<T>, isOverdue: () => boolean): Promise<T> {
    const turns = this.#turns
    this.#crowd++
    const end = await turns.take(isOverdue)
    const start = Date.now()
    try {
      return await check()
    } finally {
      const step = Date.now() - start < this.#timeoutMs / 4 ? 1 : -1
      // The width never exceeds what is left of the crowd, so the next crowd starts slowly too.
      turns.width = Math.max(NARROWEST, Math.min(WIDEST, --this.#crowd, turns.width + step))
      end?.()
    }
  }
}
