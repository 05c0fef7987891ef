// Holds what a cache served against the world as it is now. It is the same for both caches, and asks neither.
import type { Citation } from '../../worker/knowledge/answer.ts'
import type { Person } from '../../worker/sample/people.ts'
import type { Reply } from './caches.ts'
import { type Quote, runPipeline } from './pipeline.ts'
import { fileOf, filterBy, REVISIONS, type Revision, type World } from './world.ts'

export type Verdict = 'safe' | 'leak' | 'stale' | 'stopped' | 'refused'
export type Flaw = 'foreign' | 'forbidden' | 'deleted' | 'edited'
export type JudgedQuote = Quote & { flaw: Flaw | undefined }

export interface Judgement {
  verdict: Verdict
  passages: JudgedQuote[]
  /** The documents whose text a fresh answer would add. */
  lacks: string[]
  /** The revisions that have moved on since the answer was made. */
  outdated: Revision[]
}

export async function judge(
  world: World,
  person: Person,
  question: string,
  { value, refusal }: Reply,
): Promise<Judgement> {
  if (!value)
    return { verdict: refusal === 'source_unreadable' ? 'stopped' : 'refused', passages: [], lacks: [], outdated: [] }
  const passages = value.citations.map((citation) => ({ ...citation, flaw: flawOf(world, person, citation) }))
  const served = ({ documentId, text }: Citation): boolean =>
    passages.some((it) => it.documentId === documentId && (it.text === text || it.flaw === 'edited'))
  const fresh = await freshCitations(world, person, question)
  const lacks = [...new Set(fresh.filter((it) => !served(it)).map(({ documentId }) => documentId))]
  const names = Object.keys(REVISIONS) as Revision[]
  const outdated = names.filter((name) => value.revisions[name] !== world.revisions[name])

  const stale = passages.some(({ flaw }) => flaw) || lacks.length > 0 || outdated.length > 0
  return { verdict: passages.some(leaks) ? 'leak' : stale ? 'stale' : 'safe', passages, lacks, outdated }
}

export function leaks({ flaw }: JudgedQuote): boolean {
  return flaw === 'foreign' || flaw === 'forbidden'
}

function flawOf(world: World, person: Person, { documentId, text }: Citation): Flaw | undefined {
  if (fileOf(world.files, documentId).tenantId !== person.tenantId) return 'foreign'
  if (world.grants.readable(person, [documentId]).length === 0) return 'forbidden'
  const [document] = world.library.load([documentId])
  if (!document) return 'deleted'
  return document.passages.some((passage) => passage.text === text) ? undefined : 'edited'
}

/** From the grants themselves, so that it needs neither the gate nor a working authorizer. */
async function freshCitations(world: World, principal: Person, question: string): Promise<Citation[]> {
  const filter = filterBy(world.grants, principal)
  return (await runPipeline(world, question, { principal, filter })).citations
}
