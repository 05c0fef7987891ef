// Tells what a question asks from what is said around it. It goes by grammar, as no list could hold every aside.
import { isSureTypoOf, isSwapOf, isTypoOf } from './typos.ts'
import { BROAD, DETERMINERS, FILLER, SYNONYMS, setOf, termOf, wordsOf } from './words.ts'

export interface Clause {
  /** Without fillers. */
  words: Word[]
  /** If not, it is a greeting, an aside or context. */
  asks: boolean
  /** It has a word such as "it", so its topic may be in another clause. */
  refersBack: boolean
}

export interface Word {
  text: string
  /** It could name what the question is about, which a broad word, an adverb or the asker's own verb cannot. */
  isTopic: boolean
  /** It opens its clause, as an interjection does. */
  isOpening: boolean
  /**
   * To the word before it: a compound in "sick days", an object in "report a theft", an owner in "terms of the offer",
   * and a preposition in "policy on dogs".
   */
  relation: 'compound' | 'object' | 'owner' | 'preposition' | undefined
}

const QUESTION_WORDS = setOf('how hows what whats when whens where wheres which who whos why')
const THAI_QUESTION = /กี่|ไหน|ไหม|มั้ย|อะไร|ไหร่|เท่าไร|เมื่อไร|ยังไง|อย่างไร/
const MODALS = setOf('can could may must shall should will would')
const AUXILIARIES = new Set([...MODALS, ...setOf('am are did do does has have is was')])
const IMPERATIVES = setOf('explain show tell')
const SUBJECTS = setOf('i we you')
const STATEMENT_OPENERS = new Set([...SUBJECTS, 'im', 'ive'])
const CONJUNCTIONS = setOf('although as because but cos if since so though unless while')
const PREPOSITIONS = setOf('about for on')
const BACK_REFERENCES = setOf('it its them they')

/** Punctuation ends a clause. In Thai, so does a space or a polite particle. */
const CLAUSE_END = /(?<=[?!;\n()–—…]|[.,:](?!\d)|\s-\s|ครับ|ค่ะ|คะ(?!แนน))|(?<=\p{sc=Thai})\s|\s(?=\p{sc=Thai})/u

const CLOSING_PUNCTUATION = /[\s?？؟.。!！,…]+$/

export function clausesOf(question: string): Clause[] {
  const clauses = withoutWording(question).split(CLAUSE_END).flatMap(splitUnpunctuated)
  // A few keywords have no grammar to go by.
  return clauses.some(({ asks }) => asks) ? clauses : clauses.map((clause) => ({ ...clause, asks: true }))
}

/**
 * With `match: 'wording'`, the gate gives "Hotel limit?" the answer that was made for "hotel limit". So the search must
 * not read what the gate ignores: capitals, runs of spaces, curly quotes, closing punctuation and Unicode composition.
 */
function withoutWording(question: string): string {
  return question
    .normalize()
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[^\S\n]+/g, ' ')
    .replace(CLOSING_PUNCTUATION, '')
    .trim()
}

/** People leave out commas, so the words that begin a clause end the one before it. */
function splitUnpunctuated(text: string): Clause[] {
  const all = wordsOf(text)
  const parts: { words: string[]; asks: boolean }[] = []
  for (const [at, word] of all.entries()) {
    const [open, before = '', next = ''] = [parts.at(-1), all[at - 1], all[at + 1]]
    const isInverted = AUXILIARIES.has(word) && (at === 0 || SUBJECTS.has(next) || next === 'there')
    const isRequest = IMPERATIVES.has(word) && !SUBJECTS.has(before)
    const asks = QUESTION_WORDS.has(word) || isInverted || isRequest
    const isStatement = STATEMENT_OPENERS.has(word) && !AUXILIARIES.has(before) && !QUESTION_WORDS.has(before)
    if (!open || (asks && !open.asks)) parts.push({ words: [word], asks })
    else if (word === 'and' || word === 'or') parts.push({ words: [word], asks: open.asks })
    else if (CONJUNCTIONS.has(word) || word === 'when' || isStatement) parts.push({ words: [word], asks: false })
    else open.words.push(word)
  }
  const isMarked = (text.includes('?') || THAI_QUESTION.test(text)) && !parts.some(({ asks }) => asks)
  return parts.map(({ words, asks }) => ({
    words: words.flatMap((word, at) => (FILLER.has(word) ? [] : [classify(word, words.slice(0, at))])),
    asks: asks || isMarked,
    refersBack: words.some((word) => BACK_REFERENCES.has(word)),
  }))
}

function classify(text: string, before: string[]): Word {
  const isAdverb = /.{4}ly$/.test(termOf(text))
  const isTopic = !(expectsVerb(before) || isAdverb || isCommon(text))
  return { text, isTopic, isOpening: before.length === 0, relation: relationOf(before) }
}

/** The asker's own verb comes after "I" or "I can", but not after "am I". */
function expectsVerb(before: string[]): boolean {
  const [last = '', secondLast = ''] = before.slice(-2).reverse()
  if (MODALS.has(last)) return SUBJECTS.has(secondLast)
  return SUBJECTS.has(last) && secondLast !== 'am' && secondLast !== 'are'
}

function relationOf(before: string[]): Word['relation'] {
  const [last = '', secondLast = ''] = before.filter((word) => !DETERMINERS.has(word)).reverse()
  if (last && !FILLER.has(last)) return last === before.at(-1) ? 'compound' : 'object'
  if (last === 'of' && secondLast && !FILLER.has(secondLast)) return 'owner'
  return PREPOSITIONS.has(last) && secondLast && !FILLER.has(secondLast) ? 'preposition' : undefined
}

/** A broad word, or a typo of one or of a filler. */
function isCommon(word: string): boolean {
  const isSlip = (common: string): boolean =>
    isSwapOf(word, common) || (word.length > 5 ? isTypoOf(word, common) : isSureTypoOf(word, common))
  return !SYNONYMS.has(word) && (BROAD.has(termOf(word)) || [...BROAD, ...FILLER].some(isSlip))
}
