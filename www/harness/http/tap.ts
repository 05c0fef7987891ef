import type { Bytes } from '../bytes.ts'
import { asBytes, type Chunks, Gathered } from './chunks.ts'

export type Ending = 'whole' | 'too_large' | 'broken' | 'cancelled'

/**
 * Copies the start of a body, and passes all of it on.
 *
 * Up to the limit it reads as fast as the body comes, so that a slow client holds up no waiter.
 * Past the limit it reads no faster than its own reader does, so that memory stays flat.
 */
export class Tap {
  /** Resolves when the copy has ended. Never rejects. */
  readonly ended: Promise<Ending>
  /** Called before the reader of `stream` learns that the body broke. */
  onBreak: ((error: unknown) => void) | undefined
  /** Whether anyone has begun to read `stream`. */
  isRead = false
  readonly #reader: Chunks
  readonly #copied = new Gathered()
  #ending: Ending | undefined
  /** What did not fit of the last chunk. */
  #rest: Uint8Array | undefined
  /** What the body broke or was cancelled with. */
  #error: unknown
  #wake = (): void => {}

  constructor(reader: Chunks, limit: number, onChunk?: () => void) {
    this.#reader = reader
    this.ended = this.#copy(limit, onChunk).then((ending) => {
      this.#ending ??= ending
      this.#wake()
      return this.#ending
    })
  }

  /** The copy so far. */
  get bytes(): Bytes {
    return this.#copied.bytes
  }

  cancel(reason?: unknown): void {
    if (this.#ending === undefined || this.#ending === 'too_large') this.#ending = 'cancelled'
    this.#error ??= reason
    this.#reader.cancel(reason).catch(() => {})
  }

  /** The whole body, to be taken once. It closes or breaks after `beforeEnd`. */
  stream(beforeEnd?: Promise<void>): ReadableStream<Uint8Array> {
    let sent = 0
    let cancelled = false
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      this.isRead = true
      while (sent === this.#copied.length && this.#ending === undefined) {
        await new Promise<void>((resolve) => {
          this.#wake = resolve
        })
      }
      // A slice of its own, so that no reader can alter what is stored.
      const chunk = sent < this.#copied.length ? this.bytes.slice(sent) : await this.#pastLimit()
      sent = this.#copied.length
      if (chunk) return controller.enqueue(chunk)
      await beforeEnd
      if (this.#ending !== 'whole') throw this.#error
      controller.close()
    }
    const source: UnderlyingDefaultSource<Uint8Array> = {
      pull: (controller) =>
        pull(controller).catch((error: unknown) => {
          // After a cancel, the reader has asked for no more, and nothing broke.
          if (!cancelled) this.onBreak?.(error)
          controller.error(error)
        }),
      cancel: (reason) => {
        cancelled = true
        this.cancel(reason)
      },
    }
    // With no queue, an error cannot overtake the chunks that came before it.
    return new ReadableStream(source, { highWaterMark: 0 })
  }

  /** The next chunk after the copy, or `undefined` once the body has ended. */
  async #pastLimit(): Promise<Uint8Array | undefined> {
    if (this.#ending !== 'too_large') return undefined
    try {
      const chunk = this.#rest ?? (await this.#reader.read()).value
      this.#rest = undefined
      if (chunk === undefined && this.#ending === 'too_large') this.#ending = 'whole'
      return chunk
    } catch (error) {
      this.#ending = 'broken'
      this.#error = error
      return undefined
    }
  }

  async #copy(limit: number, onChunk?: () => void): Promise<Ending> {
    try {
      for (;;) {
        const read = await this.#reader.read()
        if (read.done) return 'whole'
        const value = asBytes(read.value)
        const room = limit - this.#copied.length
        this.#copied.add(value.subarray(0, room), limit)
        if (value.length > room) {
          this.#rest = value.subarray(room)
          return 'too_large'
        }
        onChunk?.()
        this.#wake()
      }
    } catch (error) {
      this.#error = error
      this.#reader.cancel(error).catch(() => {})
      return 'broken'
    }
  }
}
