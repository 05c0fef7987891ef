// Between a function's chunks and lines of JSON. Neither stream has a queue, so each reads no faster than it is read.
import type { FreshAnswer } from '../answer/fresh-answer.ts'
import { encode } from '../bytes.ts'
import { jsonOrRefusal } from '../json.ts'
import { optionError } from '../options.ts'
import type { Streamed } from '../types.ts'
import { abortedBy } from './cached.ts'

/** Takes the place of a chunk that is not JSON. It is long, so that few such chunks are read ahead of their reader. */
const STAND_IN = ' '.repeat(1024)

/**
 * Turns the chunks that `start` gives into lines of JSON. The signal that `start` gets aborts if the lines are not read
 * to their end. A generator resumes in the async context of whoever reads it, so each step is run inside the answer
 * explicitly. A chunk that is not JSON is put into `aside`, and `STAND_IN` takes its line.
 */
export function toLines(
  start: (signal: AbortSignal) => unknown,
  answer: FreshAnswer,
  aside: unknown[],
): ReadableStream<Uint8Array> {
  const stopped = new AbortController()
  let opening: Promise<AsyncIterator<unknown>> | undefined

  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    opening ??= answer.enter(async () => iteratorOf(await start(stopped.signal)))
    const iterator = await opening
    const { done, value } = await answer.enter(() => iterator.next())
    if (done) return controller.close()
    const json = jsonOrRefusal(value, 'chunk')
    if (typeof json !== 'string') {
      aside.push(value)
      if (!answer.sources.state.notStored) answer.doNotStore(json)
    }
    controller.enqueue(encode(`${typeof json === 'string' ? json : STAND_IN}\n`))
  }

  /** Does not await the iterator's `return`, because a generator returns only once its pending step has settled. */
  function cancel(reason: unknown): void {
    stopped.abort(reason)
    opening?.then((iterator) => answer.enter(() => iterator.return?.())).catch(() => {})
  }

  const fail = (error: unknown): never => {
    cancel(error)
    throw error
  }
  return new ReadableStream({ pull: (controller) => pull(controller).catch(fail), cancel }, { highWaterMark: 0 })
}

function iteratorOf(given: unknown): AsyncIterator<unknown> {
  const source = given as Partial<ReadableStream & AsyncIterable<unknown>> | undefined
  // A stream's own iterator would not cancel it while a read is pending.
  const reader = source?.getReader?.() as ReadableStreamDefaultReader | undefined
  if (reader) return { next: () => reader.read(), return: async () => ({ done: true, value: await reader.cancel() }) }
  const iterator = source?.[Symbol.asyncIterator]?.()
  if (iterator) return iterator
  throw optionError('stream', 'compute must give an async iterable or a ReadableStream')
}

/** Each line as a value, until `signal` aborts. `onEnd` hears whether they were read to their end. */
export function fromLines(
  lines: ReadableStream<Uint8Array>,
  signal: AbortSignal | undefined,
  onEnd: (isReadToEnd: boolean) => void,
  aside: unknown[] = [],
): Streamed<unknown>['chunks'] {
  const [reader, decoder] = [lines.getReader(), new TextDecoder()]
  /**
   * The complete lines in reverse order, so that `pop` gives the next one. `begun` is the unfinished line after them.
   */
  let whole: string[] = []
  let begun = ''

  async function pull(controller: ReadableStreamDefaultController): Promise<void> {
    try {
      while (whole.length === 0 && !signal?.aborted) {
        const { done, value } = await reader.read()
        if (done) onEnd(true)
        if (done) return controller.close()
        const pieces = decoder.decode(value, { stream: true }).split('\n')
        pieces[0] = begun + pieces[0]
        begun = pieces.pop() as string
        whole = pieces.reverse()
      }
      signal?.throwIfAborted()
      const line = whole.pop() as string
      controller.enqueue(line === STAND_IN ? aside.shift() : JSON.parse(line))
    } catch (error) {
      cancel(error).catch(() => {})
      throw signal?.aborted ? abortedBy(signal) : error
    }
  }

  function cancel(reason: unknown): Promise<void> {
    onEnd(false)
    return reader.cancel(reason)
  }
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 })
}
