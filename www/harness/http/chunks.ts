import { concat } from '../bytes.ts'
import type { Awaitable } from '../types.ts'

/** A body, as its reader sees it. */
export type Chunks = Pick<ReadableStreamDefaultReader<Uint8Array>, 'read' | 'cancel'>

/** The most of a buffer that a reader is given at once. A server keeps that much for a client that has stalled. */
export const PIECE_BYTES = 65_536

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
