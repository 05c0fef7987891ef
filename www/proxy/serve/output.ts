import type { Writable } from 'node:stream'
import { format } from 'node:util'

/** How long a line may wait for others to be written with. */
const BATCH_MS = 10
/** How much may wait for a reader that has stalled. */
const WAITING_BYTES = 4 * 2 ** 20

/** Writes lines in batches. While too much is waiting it drops them, and tells `onDropped` how many. */
export class Output {
  readonly #stream: Writable
  readonly #onDropped: (lines: number) => void
  #batch = ''
  #dropped = 0

  constructor(stream: Writable, onDropped: (lines: number) => void) {
    // A log collector that goes away must not take the service with it.
    this.#stream = stream.on('error', () => {})
    this.#onDropped = onDropped
  }

  readonly write = (...values: unknown[]): void => {
    if (this.#stream.writableLength + this.#batch.length > WAITING_BYTES) {
      if (this.#dropped++ === 0) setTimeout(() => this.#tellDropped(), 1000).unref()
      return
    }
    if (this.#batch === '') setTimeout(() => this.flush(), BATCH_MS)
    this.#batch += `${format(...values)}\n`
  }

  flush(): void {
    if (this.#batch !== '') this.#stream.write(this.#batch)
    this.#batch = ''
  }

  /** Call this when the process ends. Gives how many bytes are still waiting to be written, and so will be lost. */
  end(): number {
    this.#tellDropped()
    this.flush()
    return this.#stream.writableLength
  }

  #tellDropped(): void {
    const lines = this.#dropped
    this.#dropped = 0
    if (lines > 0) this.#onDropped(lines)
  }
}
