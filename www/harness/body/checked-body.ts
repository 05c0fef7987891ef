import type { FreshAnswer } from '../answer/fresh-answer.ts'
import { MayreadError } from '../error.ts'
import type { Chunks } from './chunks.ts'

interface Listener {
  /** Called for each chunk, and also when the answer's state changes between two chunks. */
  onProgress(hasChunk: boolean): void
  onBreak(error: unknown): unknown
}

/**
 * The one way from an origin's body to its client. No chunk passes, and the body does not end,
 * while a source that has been named is unchecked.
 */
export class CheckedBody implements Chunks {
  /** Resolves when the body has ended, broken off, or been cancelled or blocked. */
  readonly ended: Promise<void>
  #end!: () => void
  readonly #body: Chunks
  readonly #answer: FreshAnswer
  readonly #listener: Listener

  constructor(body: Chunks, answer: FreshAnswer, listener: Listener) {
    this.#body = body
    this.#answer = answer
    this.#listener = listener
    this.ended = new Promise((resolve) => {
      this.#end = resolve
    })
  }

  async read(): Promise<ReadableStreamReadResult<Uint8Array>> {
    const { sources } = this.#answer
    // A stream may do its work when it is read, and in the async context of its reader.
    const reading = this.#answer.enter(() => this.#body.read())
    for (;;) {
      let result: ReadableStreamReadResult<Uint8Array> | undefined
      try {
        // The check does not wait for the next chunk, so that a block ends an origin that has gone quiet.
        result = sources.needsCheck ? void reading.catch(() => {}) : await sources.untilChanged(reading)
      } catch (error) {
        await this.#listener.onBreak(error)
        throw this.#stop(error)
      }
      const block = sources.needsCheck && (await this.#answer.check())
      // A server may show the client this message, so the reason is not in it.
      if (block) throw this.#stop(new MayreadError((block.error as MayreadError).code, 'the answer was stopped'))
      if (result?.done) this.#end()
      else this.#listener.onProgress(result !== undefined)
      if (result) return result
    }
  }

  cancel(reason?: unknown): Promise<void> {
    this.#end()
    return this.#body.cancel(reason)
  }

  #stop(error: unknown): unknown {
    this.cancel(error).catch(() => {})
    return error
  }
}
