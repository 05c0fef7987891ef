import type { Context, Gate, Principal } from 'mayread'
import type { Meter } from './meter.ts'
import {
  type Chunk,
  joinChunks,
  type PipelineContext,
  runPipeline,
  type StampedAnswer,
  streamAnswer,
} from './pipeline.ts'
import { filterBy, type World } from './world.ts'
import { createWriter } from './writer.ts'

/**
 * The pipeline behind both levels of the gate. Its answer is under `gate.stream` if a tool may add to it, and otherwise
 * under `gate.wrap`. Its model call goes through `gate.modelFetch`.
 */
export function guardPipeline(
  world: World,
  gate: Gate,
  meter: Meter,
): (principal: Principal, question: string) => Promise<{ value: StampedAnswer; hit: boolean }> {
  const guard = (context: Context): PipelineContext => ({
    principal: context.principal,
    filter: filterOf(world, context),
    write: createWriter(world, (sources) => gate.modelFetch(context.principal, { sources, fetch: meter.model })),
    meter,
  })
  const options = { match: 'wording' } as const
  if (!world.hasTool)
    return gate.wrap('ask', (question: string, context) => runPipeline(world, question, guard(context)), options)

  const ask = gate.stream(
    'ask',
    async function* (question: string, context) {
      yield* streamAnswer(world, question, guard(context))
      context.complete()
    },
    options,
  )
  return async (principal, question) => {
    const { chunks, hit } = await ask(principal, question)
    const received: Chunk[] = []
    // Not `for await`, which some browsers lack for a stream.
    await chunks.pipeTo(new WritableStream({ write: (chunk) => void received.push(chunk) }))
    return { value: joinChunks(received), hit }
  }
}

/** An app that trusts its index loads what the index allows, and only then names those documents to the gate. */
function filterOf({ indexCopy, library }: World, context: Context): Context['filter'] {
  if (!indexCopy) return context.filter
  return async (candidates, options) => {
    const found = await filterBy(indexCopy.grants, context.principal)(candidates, options)
    const sources = library.load(found.map(String)).map(({ id, version }) => ({ id, version }))
    if (sources.length > 0) context.used(sources)
    return found
  }
}
