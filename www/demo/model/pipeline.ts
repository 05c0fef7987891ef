import type { Context } from 'mayread'
import { type Answer, answerQuestion, type Citation } from '../../worker/knowledge/answer.ts'
import type { World } from './world.ts'

export type Quote = Citation & { byTool?: true }

/** An answer, with the revisions that it was made under. */
export interface Stamped extends Answer {
  citations: Quote[]
  revisions: World['revisions']
}

/** The assistant's one tool looks up the launch of the product that an answer has just described. */
const TOOL = { after: 'fernwick/heron-overview', query: 'launch price' }

/** The example worker's pipeline, and then the tool if the story has one. `send` gets each quote as soon as it is there. */
export async function runPipeline(
  world: World,
  question: string,
  context: Pick<Context, 'principal' | 'filter'>,
  send?: (quote: Quote) => Promise<void>,
): Promise<Stamped> {
  const { answer, citations: found } = await answerQuestion(question, context, world.library)
  const citations: Quote[] = [...found]
  for (const quote of found) await send?.(quote)
  if (world.hasTool && found.some(({ documentId }) => documentId === TOOL.after)) {
    const [more] = (await answerQuestion(TOOL.query, context, world.library)).citations
    if (more && !found.some(({ text }) => text === more.text)) {
      citations.push({ ...more, byTool: true })
      await send?.(more)
    }
  }
  return { answer, citations, revisions: { ...world.revisions } }
}
