// What the search knows of language. A real assistant has embeddings or a search engine's analyser in its place.

const setOf = (words: string): Set<string> => new Set(words.trim().split(/\s+/))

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

/** Many documents have these, so they cannot name a topic alone: "sick days" is not answered by any text on days. */
export const BROAD = setOf(`
  allowance amount annual big book budget change company cost date day deadline early end entitled entitlement every
  fernwick full high hour late latest leave limit long max maximum money month new next number off office often pay
  people per plan policy rule saltmarsh staff start team time week work year
  วัน เวลา โมง หยุด พนักงาน`)

/** A word that people use, and the one that the sample documents have for it. */
export const SYNONYMS = new Map(
  Object.entries({
    holiday: 'vacation pto hols',
    salary: 'wage wages earn earns earnings paycheck payslip compensation',
    pay: 'paid',
    remote: 'wfh hybrid telework',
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

/** Thai puts no spaces between words, so a split at white space would find nothing. */
const SEGMENTER = new Intl.Segmenter('en', { granularity: 'word' })

export function wordsOf(text: string): string[] {
  const plain = text
    .normalize()
    .toLowerCase()
    .replace(/\b(work(?:ing)?) (?:from|at) home\b/g, '$1 remotely')
    .replace(/สงกราน(?!ต์)ต?/g, 'สงกรานต์')
    .replace(/(?:ลา)?พักร้อน/g, ' holiday ')
    .replace(/\bpay ?day\b/g, 'salary paid month')
    .replace(/\b(?:annual leave|(days?|time) off)\b/g, '$1 holiday')
  return [...SEGMENTER.segment(plain)]
    .filter(({ isWordLike }) => isWordLike)
    .map(({ segment }) => segment.replace(/['’]s$|['’]/g, ''))
    .filter((word) => !FILLER.has(word))
}

/** Enough English for "salaries" to find "salary", and "remotely" to find "remote". */
export function termOf(word: string): string {
  return (SYNONYMS.get(word) ?? word)
    .replace(/(?<=..)ies$/, 'y')
    .replace(/(?<=..[^s])s$|(?<=.{4})(ly|ing|ed)$/, '')
    .replace(/(?<=.{4})e$/, '')
}

/** Whether a word could be the other with a slip of the finger. Short words have too many neighbours. */
export function isTypoOf(typed: string, word: string): boolean {
  const length = Math.max(typed.length, word.length)
  if (length < 4 || /\d/.test(typed) || (length < 6 && typed[0] !== word[0])) return false
  if (length === 4) return isSwapOf(typed, word)
  return isWithin(typed, word, length < 9 ? 1 : 2)
}

export const isSwapOf = (typed: string, word: string): boolean =>
  typed.length === word.length && [...typed].sort().join() === [...word].sort().join() && isWithin(typed, word, 1)

/** A slip is a letter that is missing, added or wrong, or two that have changed places. */
function isWithin(one: string, other: string, slips: number): boolean {
  if (one === other) return true
  if (slips === 0 || Math.abs(one.length - other.length) > slips) return false
  let at = 0
  while (one[at] === other[at]) at++
  const after = (ones: number, others: number): boolean =>
    isWithin(one.slice(at + ones), other.slice(at + others), slips - 1)
  const isSwapped = one[at] === other[at + 1] && one[at + 1] === other[at]
  return after(1, 0) || after(0, 1) || after(1, 1) || (isSwapped && after(2, 2))
}
