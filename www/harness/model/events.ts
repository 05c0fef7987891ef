import { type Bytes, decode, encode } from '../bytes.ts'

/**
 * Replays a streamed reply one line at a time, with any blank line after it, and gives `onEnd` the part that was read. A reader may stop halfway, and
 * what it makes of half a reply must not be stored.
 */
export function eventByEvent(
  reply: Bytes,
  signal: AbortSignal | undefined,
  onEnd: (read: Bytes) => void,
): ReadableStream<Uint8Array> {
  const events = decode(reply)
    .split(/(?<=\n)(?![\r\n])/)
    .values()
  let length = 0
  const end = (): void => onEnd(reply.subarray(0, length))
  function pull(controller: ReadableStreamDefaultController<Uint8Array>): void {
    if (signal?.aborted) end()
    signal?.throwIfAborted()
    const chunk = encode(events.next().value ?? '')
    length += chunk.length
    if (chunk.length > 0) controller.enqueue(chunk)
    if (chunk.length > 0 && length < reply.length) return
    end()
    controller.close()
  }
  return new ReadableStream({ pull, cancel: end }, { highWaterMark: 0 })
}
