import { concat } from '../bytes.ts'
import type { Awaitable } from '../types.ts'

/** A body, as its reader sees it. */
export type Chunks = Pick<ReadableStreamDefaultReader<Uint8Array>, 'read' | 'cancel'>

/** The most of a buffer that a reader is given at once. A server keeps that much for a client that has stalled. */
export const PIECE_BYTES = 65_536

const SLICE_BYTES = 4096

/**
 * Passes a body through `step`, which gets each chunk, and `undefined` at the end, and gives the bytes to pass on. If
 * the body breaks, any bytes that `step` is still holding back are lost.
 */
export function transformed(source: Chunks, step: (chunk: Uint8Array | undefined) => Awaitable<Uint8Array[]>): Chunks {
  let ended = false
  return {
    cancel: (reason) => source.cancel(reason),
    async read() {
      while (!ended) {
        const { done, value } = await source.read()
        ended = done
        const pieces: Uint8Array[] = []
        for (const slice of done ? [undefined] : slicesOf(asBytes(value))) pieces.push(concat(await step(slice)))
        const passed = concat(pieces)
        if (passed.length > 0) return { done: false, value: passed }
      }
      return { done: true, value: undefined }
    },
  }
}

/**
 * Cuts a chunk into slices for `step`, which makes an object for each line. For one long chunk of short lines, all
 * those objects at once would take far more memory than the chunk itself.
 */
function* slicesOf(chunk: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < chunk.length; at += SLICE_BYTES) yield chunk.subarray(at, at + SLICE_BYTES)
}

/** workerd serves a stream of `ArrayBuffer`s too. */
export const asBytes = (chunk: Uint8Array): Uint8Array => (chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : chunk)
