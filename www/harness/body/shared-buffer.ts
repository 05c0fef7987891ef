import { areEqual, type Bytes } from '../bytes.ts'
import { noRoom } from '../limits/chunk-buffer.ts'
import type { Claim, MemoryBudget } from '../limits/memory-budget.ts'
import { PIECE_BYTES } from './chunks.ts'

/** For each budget, the answers that are being sent, by the ids of their entries. */
const beingSent = new WeakMap<MemoryBudget, Map<string, SharedBuffer>>()

/**
 * A hit's bytes, as they are or as a stream. `undefined` if they are long, and there is no room to hold them until they
 * are read.
 */
export const bodyOf = (
  { entryId, answer }: { entryId: string; answer: Bytes },
  budget: MemoryBudget,
): Bytes | ReadableStream<Uint8Array> | undefined =>
  answer.length <= PIECE_BYTES ? answer : SharedBuffer.of(budget, entryId, answer)?.stream()

/**
 * One copy of a long answer, for all hits that are still being sent from it.
 * A `Response` that is given bytes would keep a copy of its own until its client has read all of it.
 */
class SharedBuffer implements Claim {
  #bytes: Bytes | undefined
  #readers = 0
  readonly #budget: MemoryBudget
  readonly #forget: () => void

  /** `undefined` if there is no room for these bytes. */
  static of(budget: MemoryBudget, entryId: string, bytes: Bytes): SharedBuffer | undefined {
    const buffers = beingSent.get(budget) ?? new Map<string, SharedBuffer>()
    beingSent.set(budget, buffers)
    const known = buffers.get(entryId)
    // Compare the bytes and do not trust the id alone, so that a reader only gets bytes that were released to them.
    if (known?.holds(bytes)) return known
    if (!budget.has(bytes.length) || !budget.has(0, undefined, 0.5)) return undefined
    // `bytes` may be a view into a shared record that holds other answers too. Copy it, so the rest can be freed.
    const own = bytes.buffer.byteLength > 1.25 * bytes.length ? bytes.slice() : bytes
    const buffer = new SharedBuffer(budget, own, () => buffers.get(entryId) === buffer && buffers.delete(entryId))
    buffers.set(entryId, buffer)
    return buffer
  }

  private constructor(budget: MemoryBudget, bytes: Bytes, forget: () => void) {
    this.#budget = budget
    this.#bytes = bytes
    this.#forget = forget
  }

  holds(bytes: Bytes): boolean {
    return this.#bytes !== undefined && areEqual(this.#bytes, bytes)
  }

  /** Gives the bytes out no faster than they are read. */
  stream(): ReadableStream<Uint8Array> {
    let sent = 0
    this.#readers++
    this.#budget.set(this, this.#bytes?.length ?? 0)
    const leave = (): void => {
      if (--this.#readers > 0) return
      this.#budget.set(this, 0)
      this.evict()
    }
    const pull = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
      const bytes = this.#bytes
      if (!bytes) throw noRoom()
      this.#budget.set(this, bytes.length)
      const piece = bytes.slice(sent, sent + PIECE_BYTES)
      sent += piece.length
      if (piece.length > 0) {
        controller.enqueue(piece)
      } else {
        leave()
        controller.close()
      }
    }
    return new ReadableStream({ pull, cancel: leave }, { highWaterMark: 0 })
  }

  evict(): void {
    this.#bytes = undefined
    this.#forget()
  }
}
