import { RUNTIME } from '../runtime.ts'

/** workerd gives a fixed body in pieces of this size. */
const WORKERD_PIECE_BYTES = 4096

/** A browser takes a few tasks to read even a string. Other runtimes need none. */
const READ_MS = RUNTIME || 'process' in globalThis ? 0 : 100

/**
 * The bodies that `proxyTo` gives, each with whether the service declared its length, which decoding may have removed.
 * A framework may put such a body into a response of its own.
 */
export const forwardedBodies = new WeakMap<object, boolean>()

/**
 * Whether a response has a declared length, or was complete when the origin returned it, as one made from a string is.
 *
 * No runtime tells that directly, so two signs are used. A fixed body is a byte stream, while a stream that an app
 * writes to usually is not. And a fixed body can be read to its end before a timer fires, while one that is still
 * coming from another server cannot.
 */
export async function isInOnePiece(response: Response, limit: number): Promise<boolean> {
  const { headers } = response
  if (response.body && forwardedBodies.has(response.body)) return forwardedBodies.get(response.body) === true
  if (headers.has('content-length')) return true
  const isStreamed = response.url !== '' || headers.has('transfer-encoding')
  // JSON shows by itself whether it is complete.
  if (isStreamed || headers.get('content-type') === 'application/json' || !response.body) return false
  // Deno and Bun make no byte stream of a string.
  if (!isByteStream(response.body) && hasByteBodies()) return false

  const copy = (response.clone().body as ReadableStream<Uint8Array>).getReader()
  let timer: ReturnType<typeof setTimeout> | undefined
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), READ_MS)
  })
  try {
    for (let pieces = 0, length = 0; length <= limit && (pieces - 1) * WORKERD_PIECE_BYTES <= length; pieces++) {
      const read = await Promise.race([copy.read(), late]).catch(() => undefined)
      if (!read || read.done) return Boolean(read)
      length += read.value.byteLength
    }
    return false
  } finally {
    clearTimeout(timer)
    copy.cancel().catch(() => {})
  }
}

function isByteStream(body: ReadableStream): boolean {
  try {
    body.getReader({ mode: 'byob' }).releaseLock()
    return true
  } catch {
    return false
  }
}

let byteBodies: boolean | undefined

function hasByteBodies(): boolean {
  byteBodies ??= isByteStream(new Response('text').body as ReadableStream)
  return byteBodies
}
