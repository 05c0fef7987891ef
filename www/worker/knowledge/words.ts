// What the search knows of language. A real assistant has embeddings or a search engine's analyser in its place.
import { isTypoOf } from './typos.ts'

export const setOf = (words: string): Set<string> => new Set(words.trim().split(/\s+/))

/** These say nothing of what a question is about. */
export const FILLER = setOf(`
  a about actually again all allowed also am an and any anybody anyone anything anyway are around as ask asking at
  basically be been being btw but by can cannot cant check cheers could curious currently details did didnt do does
  doesnt doing dont each else exactly explain find for from get gets getting give go going gonna got had happen happened
  happens has have having he hello help her here hey hi his how hows i id idea if im in info information into is isnt it
  its ive just kindly know let like ll look looking many mate may maybe me mean might mine more morning most much must
  my need needs no not now of oh ok okay on or our out please pls plz question quick quickly really regarding remind
  right say says see she should show so some someone something sorry still supposed sure take tell than thank thanks
  that thats the their them then there these they thing think this those thx to told u uh um up ur us use ve very wanna
  want wanted was we well were what whats when whens where wheres which who whos why will with wonder wondering would
  yo you your one two three four five six seven eight nine ten
  การ กี่ ของ ครับ ค่ะ คะ คือ จะ ฉัน ช่วย ได้ ที่ ทราบ เท่าไร เท่าไหร่ นะ บอก บ้าง เป็น ผม มี เมื่อไร เมื่อไหร่ ยังไง เรา และ ว่า สวัสดี หน่อย หรือ อยาก อย่างไร อยู่ ใน ไหน ไหม อะไร`)

export const DETERMINERS = setOf('a an any my our the')

/** These ask how a topic stands, as in "the status of the launch". The passage that answers seldom has the word itself. */
const FRAMES = setOf(`
  background current decision gist news outcome overview position progress reason recap result situation stand state
  status story summarise summarize summary timeline update`)

/** Many documents have these, so they cannot name a topic alone: "sick days" is not answered by any text on days. */
const COMMON = setOf(`
  allowance amount annual big book budget change company cost date day deadline early end entitled entitlement every
  fernwick full guide high hour late latest leave limit long max maximum money month new next number off office often
  pay people per plan policy procedure process rule saltmarsh staff start step team time week work year
  วัน เวลา โมง หยุด พนักงาน`)

/** The words that name no topic. */
export const BROAD = new Set([...FRAMES, ...COMMON])

/** A word that people use, and the one that the sample documents have for it. */
export const SYNONYMS = new Map(
  Object.entries({
    holiday: 'vacation pto hols',
    salary: 'wage wages earn earns earnings paycheck payslip compensation',
    pay: 'paid payed',
    remote: 'remotely wfh hybrid telework',
    parent: 'parental maternity paternity baby',
    acquisition: 'acquire acquiring acquired buying takeover merger buyout',
    expense: 'reimburse reimbursed reimbursement',
    meal: 'food dinner lunch',
    laptop: 'computer',
    lost: 'lose',
    bike: 'bicycle',
    fault: 'defect failure',
    price: 'pricing',
    rota: 'oncall',
    กรุงเทพ: 'bangkok',
    สงกรานต์: 'songkran',
  }).flatMap(([term, words]) => [...setOf(words)].map((word): [string, string] => [word, term])),
)

/** A Thai term and an English one that it may mean, though not surely enough to match by itself. */
export const TRANSLATIONS = new Map(Object.entries({ หยุด: 'holiday', วัน: 'day', สำนักงาน: 'office', เปิด: 'open' }))

/** Several words that people use for one thing. */
const PHRASES = Object.entries({
  'work remotely': ['work from home', 'work at home', 'working from home', 'working at home', 'home working'],
  holiday: ['annual leave', 'day off', 'days off', 'time off'],
  'salary paid': ['payday', 'pay day'],
}).flatMap(([meaning, phrases]) => phrases.map((phrase) => ({ words: phrase.split(' '), meaning: meaning.split(' ') })))

/** Thai puts no spaces between words, so a split at white space would find nothing. */
const SEGMENTER = new Intl.Segmenter('en', { granularity: 'word' })

/** The words of a text, in lower case, with fillers. */
export function wordsOf(text: string): string[] {
  const plain = text
    .normalize()
    .toLowerCase()
    .replaceAll('_', ' ')
    .replace(/สงกราน(?!ต์)ต?/g, 'สงกรานต์')
    .replace(/(?:ลา)?พักร้อน/g, ' holiday ')
  const words = [...SEGMENTER.segment(plain)]
    .filter(({ isWordLike }) => isWordLike)
    .map(({ segment }) => segment.replace(/['’]s$|['’]/g, ''))
  for (let at = 0; at < words.length; at++) {
    for (const phrase of PHRASES) {
      const length = lengthOfPhrase(words, at, phrase.words)
      if (length > 0) words.splice(at, length, ...phrase.meaning)
    }
  }
  return words
}

/** How many words from `start` on spell the phrase, or 0. */
function lengthOfPhrase(words: string[], start: number, phrase: string[]): number {
  if (isPhrase(words.slice(start, start + phrase.length), phrase)) return phrase.length
  // The last word of a long phrase may have a determiner: "work from my home". But "pay a day" is not "pay day".
  const longer = words.slice(start, start + phrase.length + 1)
  if (phrase.length < 3 || !DETERMINERS.has(longer.at(-2) ?? '')) return 0
  const withoutDeterminer = [...longer.slice(0, -2), ...longer.slice(-1)]
  return isPhrase(withoutDeterminer, phrase) ? longer.length : 0
}

/** A short phrase has to be exact, as "days of" is a slip away from "days off". */
function isPhrase(typed: string[], words: string[]): boolean {
  const [one, other] = [typed.join(' '), words.join(' ')]
  return one === other || (other.length > 10 && isTypoOf(one, other))
}

/** What the index holds for a word: "salaries" and "wages" both give "salary". */
export function termOf(word: string): string {
  const singular = word.replace(/(?<=..)ies$/, 'y').replace(/(?<=ch|sh|ss|x)es$|(?<=..[^s])s$/, '')
  return SYNONYMS.get(word) ?? SYNONYMS.get(singular) ?? singular
}

/** "reviewed" and "review" have one stem. So have "training" and "train", so a stem proves less than a term. */
export const stemOf = (term: string): string => term.replace(/(?<=.{4})(ly|ing|ed)$/, '').replace(/(?<=.{4})e$/, '')
