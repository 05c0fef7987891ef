/** When room is short, a claim that nobody has used for this long loses it. In workerd, its request may have died. */
const IDLE_MS = 60_000

/** With this many claims, idle ones are evicted even if the bytes fit, because each claim has some overhead too. */
const MANY_CLAIMS = 10_000

/** Where the proxy finds a gate's budget, for the bodies that it holds itself. */
export const BUDGET = Symbol.for('mayread.budget')

/** A share of the budget. */
export interface Claim {
  /** Lets go of the bytes. Another request calls it, so it must not touch a stream or a timer. */
  evict(): void
}

/** `limits.bufferBytes`: counts the bytes of all bodies that a gate holds. */
export class MemoryBudget {
  readonly #limit: number
  #used = 0
  /** The least recently used comes first. */
  readonly #claims = new Map<Claim, { bytes: number; usedAt: number }>()

  constructor(limit: number) {
    this.#limit = limit
  }

  /** Whether this many more bytes would fit within this `share` of the limit. */
  has(bytes: number, asker?: Claim, share = 1): boolean {
    const fits = (): boolean => this.#used + bytes <= share * this.#limit
    for (const [claim, { usedAt }] of this.#claims) {
      if ((fits() && this.#claims.size < MANY_CLAIMS) || Date.now() - usedAt < IDLE_MS) break
      if (claim === asker) continue
      this.set(claim, 0)
      claim.evict()
    }
    return fits()
  }

  /** Says how much a claim holds now, and that it is in use. */
  set(claim: Claim, bytes: number): void {
    const [held, now] = [this.#claims.get(claim), Date.now()]
    this.#used += bytes - (held?.bytes ?? 0)
    // A stream calls this for every chunk. Moving its claim to the end of the order once a second is enough.
    if (held && bytes > 0 && Math.abs(now - held.usedAt) < 1000) {
      held.bytes = bytes
    } else {
      this.#claims.delete(claim)
      if (bytes > 0) this.#claims.set(claim, { bytes, usedAt: now })
    }
  }
}
