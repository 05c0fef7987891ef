import type { Bytes } from '../bytes.ts'
import { rules } from '../wasm/rules.ts'

/**
 * Replays a streamed reply one event or one line at a time, and gives `onEnd` the bytes that were read. The app may
 * stop halfway, and an answer that it builds from half a reply must not be stored.
 */
export function eventByEvent(
  reply: Bytes,
  hasEvents: boolean,
  signal: AbortSignal | undefined,
  onEnd: (read: Bytes) => void,
): ReadableStream<Uint8Array> {
  const ends = rules.recordEnds(reply, hasEvents).values()
  let length = 0
  const end = (): void => onEnd(reply.subarray(0, length))
  function pull(controller: ReadableStreamDefaultController<Uint8Array>): void {
    if (signal?.aborted) end()
    signal?.throwIfAborted()
    const chunk = reply.slice(length, ends.next().value)
    length += chunk.length
    if (chunk.length > 0) controller.enqueue(chunk)
    if (chunk.length > 0 && length < reply.length) return
    end()
    controller.close()
  }
  return new ReadableStream({ pull, cancel: end }, { highWaterMark: 0 })
}
