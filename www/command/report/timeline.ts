const SECOND_MS = 1000
/** In seconds. Each is a multiple of the one before, so that wider stretches can be made of narrower ones. */
const WIDTHS = [1, 5, 15, 60, 300, 900, 3600, 10_800, 21_600, 86_400, 604_800]
const MAX_KEPT = 4096
const MAX_SHOWN = 100

export interface Stretch {
  /** In milliseconds. */
  from: number
  to: number
  requests: number
  hits: number
}

/** Requests and hits over time, in any order and in bounded memory: its stretches widen as its span grows. */
export class Timeline {
  first = Number.POSITIVE_INFINITY
  last = Number.NEGATIVE_INFINITY
  #width = SECOND_MS
  #stretches = new Map<number, Stretch>()

  add(time: number, isHit: boolean): void {
    this.first = Math.min(this.first, time)
    this.last = Math.max(this.last, time)
    this.#count(time, 1, Number(isHit))
    while (this.#stretches.size > MAX_KEPT) this.#widen()
  }

  stretches(): Stretch[] {
    while (this.last - this.first > MAX_SHOWN * this.#width) this.#widen()
    return [...this.#stretches.values()].sort((one, other) => one.from - other.from)
  }

  #count(time: number, requests: number, hits: number): void {
    const from = Math.floor(time / this.#width) * this.#width
    const stretch = this.#stretches.get(from) ?? { from, to: from + this.#width, requests: 0, hits: 0 }
    this.#stretches.set(from, stretch)
    stretch.requests += requests
    stretch.hits += hits
  }

  #widen(): void {
    const narrower = this.#stretches
    this.#width = WIDTHS.map((it) => it * SECOND_MS).find((it) => it > this.#width) ?? 4 * this.#width
    this.#stretches = new Map()
    for (const { from, requests, hits } of narrower.values()) this.#count(from, requests, hits)
  }
}
