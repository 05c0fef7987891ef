// The report's figures in words, the same on a terminal and on the page.
import type { Summary } from './tally.ts'

/** A name from a log, with an escape for each character that could move a cursor, reverse a line or hide itself. */
export const visible = (name: string): string =>
  name.replace(
    /[\p{Control}\p{Surrogate}\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu,
    (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )

export const nameOf = (name: string | null): string => (name === null ? '(all others)' : visible(name))

export const number = (value: number): string => value.toLocaleString('en')

export const percent = (part: number, whole: number): string => `${((100 * part) / (whole || 1)).toFixed(1)}%`

const counted = (count: number, one: string, many = `${one}s`): string => `${number(count)} ${count === 1 ? one : many}`

const UNITS = [
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const

export function duration(ms: number | null): string {
  if (ms === null) return 'unknown'
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ['ms', 1]
  return `${number(Number((ms / size).toFixed(1)))} ${unit}`
}

const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })

type Saved = Pick<Summary, 'savedInputTokens' | 'savedOutputTokens'>

export const tokens = ({ savedInputTokens: input, savedOutputTokens: output }: Saved): string =>
  input === null && output === null ? 'unknown' : SHORT.format((input ?? 0) + (output ?? 0))

export function period({ first, last, requestsWithoutTime }: Summary): string {
  if (first === null || last === null) return 'These decisions have no time, as those of 0.1.0 do not.'
  const shown = (time: number): string => new Date(time).toISOString().slice(0, 16).replace('T', ' ')
  const without = requestsWithoutTime > 0 ? ` ${counted(requestsWithoutTime, 'request')} had no time.` : ''
  return `From ${shown(first)} to ${shown(last)} UTC.${without}`
}

export function titleOf({ shadow, level }: Summary): string {
  const cache = level === 'model' ? 'the cache of model calls' : 'the cache'
  return shadow ? `What ${cache} would have saved, in shadow mode` : `What ${cache} saved`
}

/** Each a label, a figure and a note on it. */
export function headlines(summary: Summary): [string, string, string][] {
  const { requests, hits, misses, bypasses, blocked, savedInputTokens, savedOutputTokens } = summary
  const saved = summary.shadow ? 'that would be saved' : 'saved'
  const unknown = (count: number): string =>
    count > 0 ? ` Unknown for ${number(count)} of ${counted(hits, 'hit')}.` : ''
  const split = [savedInputTokens, savedOutputTokens].map((count) => (count === null ? 'unknown' : number(count)))
  const inAndOut = tokens(summary) === 'unknown' ? '' : `In: ${split[0]}. Out: ${split[1]}.`
  const alsoFresh =
    summary.refusedFreshAnswers > 0 ? ` ${counted(summary.refusedFreshAnswers, 'fresh answer')} had one too.` : ''
  const ifHit = (figure: string): string => (hits > 0 ? figure : 'none')
  return [
    [
      'Hit rate',
      percent(hits, requests),
      `${counted(hits, 'hit')} in ${counted(requests, 'request')}. ${number(misses)} missed, ${number(bypasses)} bypassed the cache and ${number(blocked)} blocked.`,
    ],
    [
      `Time ${saved}`,
      ifHit(duration(summary.savedMs)),
      `What the answers of the hits took to make.${unknown(summary.hitsOfUnknownTime)}`,
    ],
    [`Tokens ${saved}`, ifHit(tokens(summary)), `${inAndOut}${unknown(summary.hitsOfUnknownTokens)}`.trim()],
    [
      'Answers refused',
      number(summary.refusedEntries),
      `Stored answers with a source that their reader may not read.${alsoFresh}`,
    ],
  ]
}
