import { LRUCache } from 'lru-cache'
import { tick } from './tick.ts'

/** Beyond this many, the oldest flight is forgotten, which costs nothing but a repeated call. */
const MAX_FLIGHTS = 4096

/**
 * Work that one request does and others wait for. In workerd a request can die without notice, and cannot use another
 * request's I/O. So a flight holds only plain data, and each waiter sets its own timer.
 */
export class Flight<T> {
  /** The tick at which it ended. */
  endedAt = Number.POSITIVE_INFINITY
  /** The waiters take the working request for dead at this time. A request that is alive keeps moving the time on. */
  aliveUntil: number
  /** Nobody begins to wait for it after this time. */
  readonly openUntil: number
  #result: { value: T | undefined } | undefined
  readonly #waiters = new Set<(result: T | undefined) => void>()

  constructor(openMs: number) {
    this.aliveUntil = this.openUntil = Date.now() + openMs
  }

  get hasDied(): boolean {
    return !this.#result && Date.now() >= this.aliveUntil
  }

  /** Wakes the waiters. Until `end`, latecomers get the result too. */
  deliver(value: T | undefined): void {
    if (this.endedAt !== Number.POSITIVE_INFINITY) return
    this.#result = { value }
    for (const wake of this.#waiters) wake(value)
    this.#waiters.clear()
  }

  /** Wakes any remaining waiters with `kept`, which also replaces the result for anyone who asks later. */
  end(kept?: T): void {
    this.deliver(kept)
    this.endedAt = Math.min(this.endedAt, tick())
  }

  /** The result, or `undefined` if there is none by the deadline, its request has died, or the signal aborts. */
  async wait(deadline: number, signal?: AbortSignal): Promise<T | undefined> {
    if (this.#result || signal?.aborted) return this.#result?.value
    let wake!: (result?: T) => void
    const woken = new Promise<T | undefined>((resolve) => {
      wake = resolve
    })
    let timer: ReturnType<typeof setTimeout> | undefined
    const leave = (): void => wake()
    const watch = (): void => {
      const left = Math.min(deadline, this.aliveUntil) - Date.now()
      if (left > 0) timer = setTimeout(watch, left)
      else leave()
    }
    watch()
    this.#waiters.add(wake)
    signal?.addEventListener('abort', leave)
    const result = await woken
    clearTimeout(timer)
    this.#waiters.delete(wake)
    signal?.removeEventListener('abort', leave)
    return result
  }
}

export class Flights<T> {
  readonly #byKey = new LRUCache<string, Flight<T>>({ max: MAX_FLIGHTS })

  /**
   * The flight under `key`, if it is still going or ended after the tick `since`. A store read that began at `since`
   * may have missed what such a flight wrote.
   */
  find(key: string, since: number): Flight<T> | undefined {
    const flight = this.#byKey.get(key)
    return flight && flight.endedAt > since && Date.now() < Math.min(flight.aliveUntil, flight.openUntil)
      ? flight
      : undefined
  }

  start(key: string, openMs: number): Flight<T> {
    const flight = new Flight<T>(openMs)
    this.#byKey.set(key, flight)
    return flight
  }
}
