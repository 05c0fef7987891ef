import MiniSearch, { type SearchResult } from 'minisearch'
import { BROAD, FILLER, isSwapOf, isTypoOf, SYNONYMS, termOf, wordsOf } from './words.ts'

interface Searchable {
  id: string
  title: string
  text: string
}

export interface Index {
  /** The matches, best first. */
  search(question: string): { id: string; score: number }[]
}

/** A word of the question. */
interface Asked {
  /** The terms that it may stand for, typos included. */
  terms: Set<string>
  isTopic: boolean
}

const BROAD_TERMS = new Set([...BROAD].map(termOf))
/** A short one is a slip away from other words, as "lunch" is from "launch". */
const LONG_SYNONYMS = [...SYNONYMS.keys()].filter((word) => word.length > 6)

export const termsOf = (text: string): string[] => wordsOf(text).map(termOf)

/** A full-text index that keeps ids and no text, so that a search shows nothing before `filter` has run. */
export function createIndex(items: readonly Searchable[]): Index {
  const index = new MiniSearch<Searchable>({ fields: ['title', 'text'], tokenize: termsOf })
  index.addAll(items)
  const known = [...new Set([...items.flatMap(({ title, text }) => wordsOf(`${title}\n${text}`)), ...LONG_SYNONYMS])]
  return {
    search(question) {
      const words = [...new Map(wordsOf(question).map((word) => [termOf(word), word])).values()]
      const asked = words.map((word) => read(word, known))
      const terms = [...new Set(asked.flatMap((it) => [...it.terms]))]
      return index.search(question, {
        tokenize: () => terms,
        boostTerm: (term) => (BROAD_TERMS.has(term) ? 0.4 : 1),
        filter: (result) => isAbout(asked, result),
      })
    },
  }
}

function read(word: string, known: string[]): Asked {
  const term = termOf(word)
  const near = SYNONYMS.has(word) ? [] : known.filter((it) => isTypoOf(word, it) || isTypoOf(term, termOf(it)))
  const isSlip = (common: string): boolean => isSwapOf(word, common) || (word.length > 5 && isTypoOf(word, common))
  const isCommon = BROAD_TERMS.has(term) || [...BROAD, ...FILLER].some(isSlip)
  return { terms: new Set([term, ...near.map(termOf)]), isTopic: !isCommon }
}

/**
 * One word in common with a long question is chance. The bar is the same for each item, and not a share
 * of the best score: a document that the asker may not read must not push out one that they may.
 */
function isAbout(asked: Asked[], { match }: SearchResult): boolean {
  const fieldsOf = ({ terms }: Asked): string[] =>
    [...terms].flatMap((term) => (Object.hasOwn(match, term) && match[term]) || [])
  const found = asked.filter((it) => fieldsOf(it).length > 0)
  const [topics, foundTopics] = [asked, found].map((list) => list.filter((it) => it.isTopic)) as [Asked[], Asked[]]
  if (topics.length === 0) return 2 * found.length > asked.length
  if (foundTopics.length === 0) return false
  return found.length > 1 || topics.length <= 2 || foundTopics.some((it) => fieldsOf(it).includes('title'))
}
