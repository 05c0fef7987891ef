import { MayreadError } from '../error.ts'
import type { Draft } from '../gate/draft.ts'
import type { Chunks } from './chunks.ts'

/**
 * The one way from an origin's body to its client. No chunk passes, and the body does not end,
 * while a source that has been named is unchecked.
 */
export class Guard implements Chunks {
  /** Resolves when the body has ended, broken off, or been cancelled or blocked. */
  readonly ended: Promise<void>
  #end!: () => void
  readonly #reader: Chunks
  readonly #draft: Draft

  constructor(body: Chunks, draft: Draft) {
    this.#reader = body
    this.#draft = draft
    this.ended = new Promise((resolve) => {
      this.#end = resolve
    })
  }

  async read(): Promise<ReadableStreamReadResult<Uint8Array>> {
    const { notes } = this.#draft
    try {
      // A stream may do its work when it is read, and in the async context of its reader.
      const reading = this.#draft.enter(this.#readOrigin)
      for (;;) {
        const result = await notes.untilClaimed(reading).catch(this.#broke)
        if (notes.hasUnchecked) await this.#check()
        if (result?.done) this.#end()
        if (result) return result
      }
    } catch (error) {
      this.cancel(error).catch(() => {})
      throw error
    }
  }

  cancel(reason?: unknown): Promise<void> {
    this.#end()
    return this.#reader.cancel(reason)
  }

  readonly #readOrigin = (): ReturnType<Chunks['read']> => this.#reader.read()

  readonly #broke = (error: unknown): never => {
    const { gate, client } = this.#draft.call
    if (!client.signal?.aborted) gate.onError(error, 'origin')
    throw error
  }

  async #check(): Promise<void> {
    const block = await this.#draft.check({ begun: true })
    // A server may show the client this message, so the reason is not in it.
    if (block) throw new MayreadError((block.error as MayreadError).code, 'the answer was stopped')
  }
}
