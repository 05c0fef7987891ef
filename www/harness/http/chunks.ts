import { type Bytes, concat } from '../bytes.ts'
import type { Awaitable } from '../types.ts'

/** A body, as its reader sees it. */
export type Chunks = Pick<ReadableStreamDefaultReader<Uint8Array>, 'read' | 'cancel'>

/** `step` gets each chunk, and `undefined` at the end, and gives what to pass on. What it holds is lost if the body breaks. */
export function transformed(source: Chunks, step: (chunk: Uint8Array | undefined) => Awaitable<Uint8Array[]>): Chunks {
  let ended = false
  return {
    cancel: (reason) => source.cancel(reason),
    async read() {
      while (!ended) {
        const { done, value } = await source.read()
        ended = done
        const passed = concat(await step(done ? undefined : asBytes(value)))
        if (passed.length > 0) return { done: false, value: passed }
      }
      return { done: true, value: undefined }
    },
  }
}

/** workerd serves a stream of `ArrayBuffer`s too. */
export const asBytes = (chunk: Uint8Array): Uint8Array => (chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : chunk)

/** Chunks in one buffer. As a list, a million chunks of one byte would take far more memory than their length. */
export class Gathered {
  #buffer: Bytes = new Uint8Array()
  #length = 0

  get length(): number {
    return this.#length
  }

  get bytes(): Bytes {
    return this.#buffer.subarray(0, this.#length)
  }

  /** The buffer grows ahead of its need, but not past `limit`. */
  add(chunk: Uint8Array, limit: number): void {
    const length = this.#length + chunk.length
    if (length > this.#buffer.length) {
      const grown = new Uint8Array(Math.max(length, Math.min(limit, 2 * this.#buffer.length)))
      grown.set(this.bytes)
      this.#buffer = grown
    }
    this.#buffer.set(chunk, this.#length)
    this.#length = length
  }

  /** Gives the bytes away, and starts again. */
  take(): Bytes {
    const { bytes } = this
    this.#buffer = new Uint8Array()
    this.#length = 0
    return bytes
  }
}
