import type { Bytes } from '../bytes.ts'
import { ChunkBuffer } from '../limits/chunk-buffer.ts'
import type { MemoryBudget } from '../limits/memory-budget.ts'
import { asBytes, type Chunks, PIECE_BYTES } from './chunks.ts'

/** `too_large` and `no_room` end the copy, and not the body. */
export type RecordingEnd = 'whole' | 'too_large' | 'no_room' | 'broken' | 'cancelled'

/** A body up to this length may always be read ahead. It takes less memory than the request's other objects do. */
export const SHORT_BYTES = 16_384

interface RecorderOptions {
  budget?: MemoryBudget | undefined
  /** Set for a request's body, whose first `SHORT_BYTES` are read even when the budget has no room. */
  isRequest?: boolean
  /** Asked when the client hangs up: for how much longer the body may be copied. */
  lingerMs?(): number
  /**
   * Set if a reader may cancel a body that is in fact complete, as a model's SDK does after the last event. The cancel
   * then waits for `beforeEnd`, which keeps a worker alive until the reply is stored.
   */
  mayEndByCancel?: boolean
}

/**
 * Copies the start of a body, and passes all of it on.
 *
 * While it copies, it reads as fast as the body comes, so that a slow client holds up no waiter.
 * After that it reads no faster than its own reader does, and keeps no byte that it has passed on.
 */
export class BodyRecorder {
  /** Resolves when the copy has ended. Never rejects. */
  readonly ended: Promise<RecordingEnd>
  /** Whether anyone has begun to read `stream`. */
  isRead = false
  #isDropped = false
  readonly #options: RecorderOptions
  readonly #reader: Chunks
  readonly #copied: ChunkBuffer
  #limit: number
  /** How much of the copy has been passed on. */
  #sent = 0
  /** Whether the reader of `stream` has cancelled it. */
  #isLeft = false
  #ending: RecordingEnd | undefined
  /** What did not fit of the last chunk. */
  #rest: Uint8Array | undefined
  /** What the body broke or was cancelled with. */
  #error: unknown
  #wake: (() => void) | undefined
  #lingering: ReturnType<typeof setTimeout> | undefined

  constructor(reader: Chunks, limit: number, options: RecorderOptions = {}) {
    this.#options = options
    this.#reader = reader
    this.#limit = limit
    this.#copied = new ChunkBuffer(options.budget)
    this.ended = this.#copy().then((ending) => {
      this.#ending ??= ending
      clearTimeout(this.#lingering)
      this.#lingering = undefined
      this.#wake?.()
      return this.#ending
    })
  }

  /** Whether `bytes` is all that has been read. */
  get hasCopy(): boolean {
    return !this.#isDropped && !this.#copied.isLost
  }

  /** The copy so far. It throws if the copy has lost its room. */
  get bytes(): Bytes {
    return this.#copied.bytes
  }

  /** Nobody needs the copy any more. From now on it reads ahead by `limit` at most. */
  dropCopy(limit = 0): void {
    this.#isDropped = true
    this.#limit = Math.min(this.#limit, limit)
    if (this.#isLeft) this.#sent = this.#copied.length
    if (this.#sent === 0 || (this.#copied.isLost && this.#sent < this.#copied.length)) return
    const unsent = this.#sent < this.#copied.length ? this.bytes.subarray(this.#sent) : undefined
    this.#copied.clear()
    this.#sent = 0
    if (unsent) this.#copied.add(unsent)
  }

  /**
   * Stops counting the copy against the budget, until more of it is read. If nobody ever reads the body, its memory is
   * freed together with its request.
   */
  giveBack(): void {
    this.#options.budget?.set(this.#copied, 0)
  }

  cancel(reason?: unknown): void {
    if (this.#lingering !== undefined) return
    const ms = this.#ending === undefined && this.#options.lingerMs?.()
    if (ms) this.#lingering = setTimeout(() => this.#stop(reason), ms)
    else this.#stop(reason)
  }

  #stop(reason: unknown): void {
    if (this.#ending === undefined || this.#isOutgrown) this.#ending = 'cancelled'
    this.#error ??= reason
    this.#reader.cancel(reason).catch(() => {})
  }

  /**
   * The whole body, to be taken once. It closes or breaks after `beforeEnd`, and `onBreak` hears of a break before its
   * reader does.
   */
  stream(beforeEnd?: Promise<void>, onBreak?: (error: unknown) => void): ReadableStream<Uint8Array> {
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      this.isRead = true
      try {
        while (this.#sent === this.#copied.length && this.#ending === undefined) {
          await new Promise<void>((resolve) => {
            this.#wake = resolve
          })
        }
        const chunk = this.#sent < this.#copied.length ? this.#nextCopied() : await this.#pastCopy()
        if (chunk) return controller.enqueue(chunk)
        await beforeEnd
        if (this.#ending !== 'whole') throw this.#error
        controller.close()
      } catch (error) {
        // After a cancel, the reader has asked for no more, and nothing broke.
        if (!this.#isLeft) onBreak?.(error)
        this.cancel(error)
        controller.error(error)
      }
    }
    const cancel = (reason: unknown): Promise<void> | undefined => {
      this.#isLeft = true
      this.cancel(reason)
      if (this.#isDropped) this.dropCopy()
      return this.#options.mayEndByCancel ? beforeEnd : undefined
    }
    // With no queue, an error cannot overtake the chunks that came before it.
    return new ReadableStream({ pull, cancel }, { highWaterMark: 0 })
  }

  get #isOutgrown(): boolean {
    return this.#ending === 'too_large' || this.#ending === 'no_room'
  }

  /** The next piece of the copy. The piece is itself copied, so that the reader cannot alter what will be stored. */
  #nextCopied(): Bytes {
    const piece = this.bytes.slice(this.#sent, this.#sent + PIECE_BYTES)
    this.#sent += piece.length
    this.#copied.touch()
    if (this.#isDropped && this.#sent === this.#copied.length) this.dropCopy(this.#limit)
    return piece
  }

  /** The next chunk after the copy, or `undefined` once the body has ended. */
  async #pastCopy(): Promise<Uint8Array | undefined> {
    if (!this.#isOutgrown) return undefined
    try {
      const chunk = this.#rest ?? (await this.#reader.read()).value
      this.#rest = undefined
      if (chunk === undefined && this.#isOutgrown) this.#ending = 'whole'
      return chunk
    } catch (error) {
      this.#ending = 'broken'
      this.#error = error
      return undefined
    }
  }

  #hasRoomFor(length: number): boolean {
    const { budget, isRequest } = this.#options
    const copied = this.#copied
    const isShort = copied.length + length <= SHORT_BYTES
    if (copied.isLost || !budget || (isShort && isRequest)) return !copied.isLost
    // Losing a copy only costs a later hit, but a response that is held back for its receipt fails if it finds no room.
    // So copies give up early: a long one once other bodies fill half of the budget, and a short one at nine tenths.
    return budget.has(isRequest ? length : -copied.length, copied, isShort ? 0.9 : 0.5) && budget.has(length, copied)
  }

  async #copy(): Promise<RecordingEnd> {
    try {
      for (let length = 0; ; ) {
        const read = await this.#reader.read()
        // An origin may answer a hang-up with its closing record, which must not make half an answer look whole.
        if (this.#ending) return this.#ending
        if (read.done) return this.#copied.isLost ? 'no_room' : 'whole'
        const chunk = asBytes(read.value)
        const fitting =
          chunk.length > this.#limit - length ? chunk.subarray(0, Math.max(0, this.#limit - length)) : chunk
        const hasRoom = this.#hasRoomFor(fitting.length)
        if (hasRoom) this.#copied.add(fitting)
        if (!hasRoom || fitting !== chunk) {
          this.#rest = chunk.subarray(hasRoom ? fitting.length : 0)
          return hasRoom ? 'too_large' : 'no_room'
        }
        length += chunk.length
        this.#wake?.()
      }
    } catch (error) {
      this.#error = error
      this.#reader.cancel(error).catch(() => {})
      return 'broken'
    }
  }
}
