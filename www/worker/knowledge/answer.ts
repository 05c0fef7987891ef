import type { Context } from 'mayread'
import type { Document, Library } from './library.ts'
import { createIndex } from './search.ts'

export interface Answer {
  answer: string
  /** The passages that the writer was given. `[1]` in the answer refers to the one with the number 1. */
  citations: Citation[]
}

export interface Citation {
  number: number
  documentId: string
  title: string
  text: string
}

export type Writer = (question: string, citations: Citation[]) => string | Promise<string>

const MAX_CANDIDATES = 50
const MAX_DOCUMENTS = 3
const MAX_PASSAGES = 3
/** A passage that scores far below the best one covers too little of the question to be quoted beside it. */
const MIN_SHARE_OF_BEST = 0.65

/** The same whether nothing matched or nothing was readable, so that it gives no document away. */
const NOTHING_FOUND = 'No document matches this question.'

/** The RAG pipeline: search, filter, load, write. `filter` records the sources, so the gate can cache the result. */
export async function answerQuestion(
  question: string,
  { principal, filter }: Pick<Context, 'principal' | 'filter'>,
  library: Library,
  write: Writer = quotePassages,
): Promise<Answer> {
  const candidates = library.search(principal.tenantId, question).slice(0, MAX_CANDIDATES)
  const readable = await filter(candidates, { limit: MAX_DOCUMENTS })
  const citations = bestPassages(question, library.load(readable))
  return { answer: citations.length > 0 ? await write(question, citations) : NOTHING_FOUND, citations }
}

export function quotePassages(_question: string, citations: Citation[]): string {
  return citations.map(({ number, text }) => `${text} [${number}]`).join('\n\n')
}

/** Ranked among the loaded documents alone, so that nothing outside the receipt shapes the answer. */
function bestPassages(question: string, documents: Document[]): Citation[] {
  const index = createIndex<Omit<Citation, 'number'>>(
    documents.flatMap(({ id, title, passages }) =>
      passages.map((passage) => [{ documentId: id, title, text: passage.text }, passage]),
    ),
  )
  const matches = index.search(question).slice(0, MAX_PASSAGES)
  const bar = (matches[0]?.score ?? 0) * MIN_SHARE_OF_BEST
  return matches.filter(({ score }) => score >= bar).map(({ key }, rank) => ({ number: rank + 1, ...key }))
}
