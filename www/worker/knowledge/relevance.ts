// Whether a passage answers a question, and how well. Each passage is judged alone, and never against the best one:
// a document that the asker may not read must not push out one that they may.
import type { Clause, Word } from './question.ts'

/** Where a passage has a word of the question. */
export interface Occurrence {
  inHeading: boolean
  inText: boolean
  /** It may be another word that looks alike, as "train" is to "training". */
  isDoubtful: boolean
}

export type FindInPassage = (word: Word) => Occurrence | undefined

/** What a word that the passage has counts for it. `pair` is for two that belong together, which is seldom chance. */
const SUPPORT = { heading: 2, topic: 1, pair: 1, weak: 0.4 }

/** What a word that the passage lacks counts against it. That depends on where it stands among those it has. */
const DOUBT = {
  /** "sick" in "sick days", or "overtime" in "paid for overtime". */
  narrows: 2,
  /** "harassment" in "report harassment". */
  follows: 1.5,
  /** "terms" in "the terms of the acquisition". A passage with the topic in its heading is still worth quoting. */
  aspect: 1.5,
  /** It comes before every topic that the passage has, where the subject of a question does. */
  leads: 1,
  /** An interjection, a circumstance or a broad word. */
  aside: 0.2,
}

/** In the ranking, a word counts 1 in the text of a passage, and this much in a heading. */
const HEADING_SHARE = 0.5
/** In the ranking, a clause that asks counts 1, and one of context this much. */
const CONTEXT_SHARE = 0.3

/** Each clause that asks is tried with each clause of context, which would be slow for hundreds of clauses. */
const MAX_CONTEXTS = 5

/** 0 if the passage does not answer the question. */
export function relevance(clauses: Clause[], find: FindInPassage): number {
  if (!clauses.some((clause) => clause.asks && answersClause(clause, clauses, find))) return 0
  return sum(clauses.map(({ words, asks }) => coverage(words, find) * (asks ? 1 : CONTEXT_SHARE)))
}

/** Context counts if the clause leans on it, as in "My laptop is gone, what do I do?", and is otherwise passed over. */
function answersClause(clause: Clause, clauses: Clause[], find: FindInPassage): boolean {
  const { words, refersBack } = clause
  const others = clauses.filter((other) => other !== clause && hasTopic(other.words)).slice(-MAX_CONTEXTS)
  const withContext = (): boolean => others.some((other) => isSupported([...other.words, ...words], find))
  if (hasTopic(words)) return isSupported(words, find) || (refersBack && withContext())

  // With broad words alone, as in "how does pay work", the passage must have most of them.
  const found = words.flatMap((word) => find(word) ?? []).filter((it) => it.inHeading || !it.isDoubtful)
  const standsAlone = others.length === 0 || found.length > 1 || found.some(({ inHeading }) => inHeading)
  return (standsAlone && 2 * found.length > words.length) || withContext()
}

/** Whether the words that the passage has, a topic among them, outweigh those that it lacks. */
function isSupported(words: Word[], find: FindInPassage): boolean {
  const supports = words.map((word) => supportOf(word, find(word)))
  const firstTopic = supports.findIndex((support) => support >= SUPPORT.topic)
  if (firstTopic === -1) return false
  const has = (at: number): boolean => (supports[at] ?? 0) > 0

  function doubtOf({ isTopic, isOpening, relation }: Word, at: number): number {
    if (!isTopic || isOpening) return DOUBT.aside
    const nextRelation = words[at + 1]?.relation
    if (has(at + 1) && nextRelation === 'owner') return DOUBT.aspect
    if (has(at + 1) && (nextRelation === 'compound' || nextRelation === 'preposition')) return DOUBT.narrows
    if (has(at - 1) && relation) return relation === 'compound' || relation === 'object' ? DOUBT.follows : DOUBT.narrows
    // A compound of two missing words is one missing thing.
    const isCounted = relation === 'compound' && words[at - 1]?.isTopic
    return at < firstTopic && !isCounted ? DOUBT.leads : DOUBT.aside
  }

  const pairs = words.filter(({ relation }, at) => relation && has(at - 1) && has(at))
  const doubts = words.map((word, at) => (has(at) ? 0 : doubtOf(word, at)))
  return sum(supports) + pairs.length * SUPPORT.pair > sum(doubts)
}

function supportOf({ isTopic }: Word, found: Occurrence | undefined): number {
  if (!found) return 0
  if (isTopic && found.inHeading) return SUPPORT.heading
  return isTopic && !found.isDoubtful ? SUPPORT.topic : SUPPORT.weak
}

function coverage(words: Word[], find: FindInPassage): number {
  const shares = words.map((word) => {
    const found = find(word)
    const places = (found?.inText ? 1 : 0) + (found?.inHeading ? HEADING_SHARE : 0)
    return places * (word.isTopic ? SUPPORT.topic : SUPPORT.weak)
  })
  return sum(shares)
}

const hasTopic = (words: Word[]): boolean => words.some(({ isTopic }) => isTopic)

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0)
