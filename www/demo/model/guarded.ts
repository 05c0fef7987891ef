import type { Gate, Principal } from 'mayread'
import { type Chunk, joinChunks, runPipeline, type StampedAnswer, streamAnswer } from './pipeline.ts'
import type { World } from './world.ts'

/** The pipeline behind the gate: under `gate.stream` if a tool may add to an answer, and otherwise under `gate.wrap`. */
export function guardPipeline(
  world: World,
  gate: Gate,
  onTool: (ids: string[]) => void,
): (principal: Principal, question: string) => Promise<{ value: StampedAnswer; hit: boolean }> {
  const options = { match: 'wording' } as const
  if (!world.hasTool)
    return gate.wrap('ask', (question: string, context) => runPipeline(world, question, context), options)

  const ask = gate.stream(
    'ask',
    async function* (question: string, context) {
      yield* streamAnswer(world, question, { ...context, onTool })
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
