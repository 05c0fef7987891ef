// A function's chunks become lines of JSON, which are checked, recorded and stored like the body of a response.
import { passOn } from '../body/pass-on.ts'
import { bodyOf } from '../body/shared-buffer.ts'
import type { GateState } from '../call/call.ts'
import type { CacheOptions, Streamed } from '../types.ts'
import { cachedFunction, type Definition } from './cached.ts'
import { fromLines, toLines } from './json-lines.ts'

export const stream = (gate: GateState, name: string, compute: Definition['compute'], options?: CacheOptions) =>
  cachedFunction<{ lines: ReadableStream<Uint8Array>; aside: unknown[] }, Streamed<unknown>>(
    gate,
    { kind: 'stream', name, compute, options },
    ({ signal, compute, keepOpen }) => ({
      replay(hit) {
        const lines = bodyOf(hit, gate.budget)
        return (
          lines &&
          (() => ({
            chunks: fromLines(new Response(lines).body as ReadableStream, signal, keepOpen()),
            hit: true,
            entryId: hit.entryId,
          }))
        )
      },
      // `compute` starts at the first read, so that every error of its own comes out of `chunks`.
      async make(answer, context) {
        const start = (stopped: AbortSignal): unknown => {
          signal?.throwIfAborted()
          return answer.call.report.part('origin', async () => compute(context, stopped))
        }
        const aside: unknown[] = []
        return { lines: toLines(start, answer, aside), aside }
      },
      async deliver(answer, made) {
        const lines = passOn(answer, {
          chunks: made.lines.getReader(),
          sourcesDue: options?.tools?.length ? 'by_its_end' : 'with_its_text',
          afterHangUp: 'drop',
          hasBackground: false,
          onBreak: (error) => answer.fail(error),
          judge: (copy) => answer.judge('chunks', copy, { isDeclared: answer.isComplete }),
          pack: (copy) => ({ own: [copy], shared: [copy] }),
        })
        return { chunks: fromLines(lines, signal, keepOpen(), made.aside), hit: false, entryId: answer.entryId }
      },
    }),
  )
