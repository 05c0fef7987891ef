import { type Bytes, concat } from '../../bytes.ts'
import type { ChunkBuffer } from '../../limits/chunk-buffer.ts'
import { rules } from '../../wasm/rules.ts'

/** How many held bytes are scanned again with the next chunk, so that a `\r\n\r\n` split between chunks is found. */
const OVERLAP_BYTES = 4

/** A record with its ending, or a piece of one that is longer than the limit or than there is room for. */
export interface Piece {
  bytes: Bytes
  begins: boolean
  ends: boolean
}

/** Holds a body's bytes back until a line, an event or all of the body is whole, wherever its chunks were cut. */
export class Cutter {
  readonly #unit: 'line' | 'event' | 'body'
  readonly #limit: number
  readonly #held: ChunkBuffer
  #begins = true

  constructor(unit: 'line' | 'event' | 'body', limit: number, buffer: ChunkBuffer) {
    this.#unit = unit
    this.#limit = limit
    this.#held = buffer
  }

  /** The records that this chunk completes. `undefined` is the end of the body, which completes the last. */
  cut(chunk: Uint8Array | undefined): Piece[] {
    const [held, pieces] = [this.#held, [] as Piece[]]
    const give = (bytes: Bytes, ends: boolean): void => {
      if (bytes.length > 0) pieces.push({ bytes, begins: this.#begins, ends })
      this.#begins = ends
    }
    const overlap = held.bytes.subarray(-OVERLAP_BYTES)
    const bytes = concat([overlap, chunk ?? new Uint8Array()])
    let start = overlap.length
    for (const end of this.#unit === 'body' ? [] : rules.recordEnds(bytes, this.#unit === 'event')) {
      // The overlap may begin with the ending of a line, which then looks like a blank one.
      if (end < start) continue
      give(held.length > 0 ? concat([held.take(), bytes.subarray(start, end)]) : bytes.subarray(start, end), true)
      start = end
    }
    held.add(bytes.subarray(start))
    if (!chunk) {
      give(held.take(), true)
    } else if (held.length > this.#limit + OVERLAP_BYTES || held.isOver) {
      const all = held.take()
      give(all.subarray(0, -OVERLAP_BYTES), false)
      held.add(all.subarray(-OVERLAP_BYTES))
    }
    return pieces
  }
}
