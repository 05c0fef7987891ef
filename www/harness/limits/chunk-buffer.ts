import type { Bytes } from '../bytes.ts'
import { MayreadError } from '../error.ts'
import type { Claim, MemoryBudget } from './memory-budget.ts'

const EMPTY: Bytes = new Uint8Array()
/** A buffer may hold this many bytes even when the budget is used up, so that a short reply or line gets through. */
const ALWAYS_FITS = 4096

export const noRoom = (): MayreadError => new MayreadError('buffer_full', 'limits.bufferBytes is used up')

/**
 * Chunks in one buffer, counted in a budget if there is one. As a list, a million chunks of one byte would take far
 * more memory.
 */
export class ChunkBuffer implements Claim {
  /** Set when the budget has taken its bytes away. */
  isLost = false
  readonly #budget: MemoryBudget | undefined
  #buffer = EMPTY
  #length = 0

  constructor(budget?: MemoryBudget) {
    this.#budget = budget
  }

  get length(): number {
    return this.#length
  }

  get bytes(): Bytes {
    if (this.isLost) throw noRoom()
    return this.#buffer.subarray(0, this.#length)
  }

  /** Whether it has grown past what its budget allows, or has lost that room. */
  get isOver(): boolean {
    return this.isLost || (this.#length > ALWAYS_FITS && this.#budget?.has(0, this) === false)
  }

  add(chunk: Uint8Array): void {
    if (this.isLost) throw noRoom()
    const length = this.#length + chunk.length
    if (length > this.#buffer.length) {
      // The budget counts the length, so the buffer grows only a little ahead of it.
      const grown = new Uint8Array(
        this.#length === 0 ? length : length + Math.max(length >> 2, Math.min(length, 16_384)),
      )
      grown.set(this.bytes)
      this.#buffer = grown
    }
    this.#buffer.set(chunk, this.#length)
    this.#length = length
    this.touch()
  }

  /** Tells the budget that it is in use. */
  touch(): void {
    if (!this.isLost) this.#budget?.set(this, this.#length)
  }

  /** Gives the bytes away, and starts again. */
  take(): Bytes {
    const { bytes } = this
    this.clear()
    return bytes
  }

  clear(): void {
    this.#buffer = EMPTY
    this.#length = 0
    this.#budget?.set(this, 0)
  }

  evict(): void {
    this.#buffer = EMPTY
    this.isLost = true
  }
}
