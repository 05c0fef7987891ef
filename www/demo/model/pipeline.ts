import type { Context } from 'mayread'
import { type Answer, answerQuestion, type Citation, type Writer } from '../../worker/knowledge/answer.ts'
import type { Meter } from './meter.ts'
import type { World } from './world.ts'

export type Quote = Citation & { byTool?: true }

/** An answer, with the revisions that it was made under. */
export interface StampedAnswer extends Answer {
  citations: Quote[]
  revisions: World['revisions']
}

/** A streamed answer: what the search gave, and then each quote that the tool adds. */
export type Chunk = StampedAnswer | Quote

export interface PipelineContext extends Pick<Context, 'principal' | 'filter'> {
  /** Asks the model. Without it, the answer is the passages themselves. */
  write?: Writer
  meter?: Meter
}

/** The assistant's one tool looks up the launch of the product that an answer has just described. */
const TOOL = { after: 'fernwick/heron-overview', query: 'launch price' }

/** The example worker's pipeline, and then the tool if the story has one. */
export async function* streamAnswer(world: World, question: string, context: PipelineContext): AsyncGenerator<Chunk> {
  context.meter?.noteSearch()
  const { answer, citations } = await answerQuestion(question, context, world.library, context.write)
  yield { answer, citations, revisions: { ...world.revisions } }
  if (!world.hasTool || !citations.some(({ documentId }) => documentId === TOOL.after)) return

  const search = (query: string): string[] => world.library.search(context.principal.tenantId, query)
  const foundBefore = search(question)
  context.meter?.noteSearch(search(TOOL.query).filter((id) => !foundBefore.includes(id)))
  const [more] = (await answerQuestion(TOOL.query, context, world.library)).citations
  if (more && !citations.some(({ text }) => text === more.text)) yield { ...more, byTool: true }
}

export async function runPipeline(world: World, question: string, context: PipelineContext): Promise<StampedAnswer> {
  const chunks: Chunk[] = []
  for await (const chunk of streamAnswer(world, question, context)) chunks.push(chunk)
  return joinChunks(chunks)
}

export function joinChunks(chunks: Chunk[]): StampedAnswer {
  const [opening, ...added] = chunks as [StampedAnswer, ...Quote[]]
  return { ...opening, citations: [...opening.citations, ...added] }
}
