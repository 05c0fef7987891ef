// The report's figures in words, the same on a terminal and on the page.

import type { Cause } from './causes.ts'
import { counted, duration, lifetime, number, percent } from './format.ts'
import type { Summary } from './tally.ts'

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

/** Explains the words that the rest of the report uses. */
export function introduction({ shadow, level }: Summary): string {
  const hit =
    level === 'model'
      ? 'A hit is a call to the model that is answered with its earlier reply to the very same prompt.'
      : 'A hit is a request that is answered from the cache, with no search and no call to the model.'
  return shadow ? `${hit} In shadow mode the cache only watches: it served nothing and stopped nothing.` : hit
}

export const headingsOf = ({ shadow }: Summary): Record<'overTime' | 'causes' | 'bounds' | 'leaks', string> => ({
  overTime: shadow ? 'Hits that there would have been, over time' : 'Hits over time',
  causes: shadow ? 'Why requests would not have hit' : 'Why requests did not hit',
  bounds: 'The highest hit rate that other settings could have given',
  leaks: shadow ? 'Leaks that would have been prevented' : 'Leaks prevented',
})

/** Each a label, a figure and a note on it. */
export function headlines(summary: Summary): [string, string, string][] {
  const { shadow, requests, hits, misses, bypasses, blocked, savedInputTokens, savedOutputTokens } = summary
  const [saved, were] = shadow ? ['that would have been saved', 'would have been'] : ['saved', 'were']
  const unknown = (count: number): string =>
    count > 0 ? ` Unknown for ${number(count)} of ${counted(hits, 'hit')}.` : ''
  const [input, output] = [savedInputTokens, savedOutputTokens].map((count) =>
    count === null ? 'an unknown number' : number(count),
  )
  const split =
    tokens(summary) === 'unknown'
      ? ''
      : ` It ${shadow ? 'would have been' : 'was'} spared reading ${input} and writing ${output}.`
  const ifHit = (figure: string): string => (hits > 0 ? figure : 'none')
  return [
    [
      shadow ? 'Hit rate that it would have had' : 'Hit rate',
      percent(hits, requests),
      `${counted(hits, 'hit')} in ${counted(requests, 'request')}. ${number(misses)} ${were} misses, ${number(bypasses)} could not be cached and ${number(blocked)} ${were} stopped.`,
    ],
    [
      `Time ${saved}`,
      ifHit(duration(summary.savedMs)),
      `What those answers had taken to make.${unknown(summary.hitsOfUnknownTime)}`,
    ],
    [
      `Tokens ${saved}`,
      ifHit(tokens(summary)),
      `A model bills by the token.${split}${unknown(summary.hitsOfUnknownTokens)}`,
    ],
    [
      headingsOf(summary).leaks,
      number(summary.leaksPrevented),
      `Requests that ${were} kept from a document which their asker may not read.`,
    ],
  ]
}

export const SHARES = {
  principal: 'for the asker alone',
  groups: 'shared within groups',
  tenant: 'shared within the tenant',
}

export function aboutBounds({ settings, level }: Summary): string {
  const now = settings ? `Now, an answer is kept for ${lifetime(settings.ttlSeconds)}, ${SHARES[settings.share]}. ` : ''
  const who = level === 'answer' ? ' A shared answer still goes to nobody who may not read its documents.' : ''
  return `${now}Each figure is an upper bound on the hit rate of these same requests. The real one is lower if answers are cleared or the store is full.${who}`
}

/** The sentences that say what a cause means, and which fields differed. */
export function explanationOf({ remedy, fields = [] }: Cause): string[] {
  const differed = fields.map(({ name, requests }) => `${number(requests)} differed in ${fieldInWords(name)}.`)
  return remedy ? [remedy, ...differed] : differed
}

const PLACES: Record<string, string> = {
  body: 'the field',
  query: "the address's parameter",
  header: 'the header',
  cookie: 'the cookie',
  attributes: "the asker's attribute",
}
const OTHER_FIELDS: Record<string, string> = {
  sources: 'the documents in the prompt',
  wording: 'letter case, spaces or punctuation',
  reader: 'who asked, or their groups',
  revisions: "the app's revision of its documents, rules or prompt",
  host: "the site's name",
  name: 'which function was called',
  body: 'the content of the request',
}

/** What a name in `nearMiss` stands for, such as `message 1 (system) of the prompt`. */
function fieldInWords(name: string): string {
  const [, position, role = ''] = name.match(/^body\.(?:messages|input|contents)\.(\d+)( \(\w+\))?/) ?? []
  if (position) return `message ${Number(position) + 1}${role} of the prompt`
  if (/^body\.(system|instructions|system_?[iI]nstruction)\b/.test(name)) return 'the system prompt'
  const [place = '', ...rest] = name.split('.')
  if (rest.length > 0 && Object.hasOwn(PLACES, place)) return `${PLACES[place]} "${rest.join('.')}"`
  return Object.hasOwn(OTHER_FIELDS, name) ? (OTHER_FIELDS[name] as string) : `"${name}"`
}

/** What the figures lack, and how to have it next time. */
export function caveats({
  level,
  sample,
  hitsOfUnknownTokens,
  requestsWithoutDigests,
  hasSeveralSecrets,
}: Summary): string[] {
  const ofAnswers =
    level === 'answer' ? "give the model's SDK gate.modelFetch, or pass the model's usage on in the answer. Also " : ''
  const part =
    sample === 1 ? 'part of the requests for its most frequent questions' : `one question in ${1 / (sample ?? 1)}`
  return [
    sample &&
      `This log is too long to compare every request. The causes of repeats and the upper bounds are estimates, from a sample of ${part}.`,
    requestsWithoutDigests > 0 &&
      `${counted(requestsWithoutDigests, 'request')} lacked the digests by which repeats are seen. Those come with mayread 0.3.0, if the whole decision is logged. Without them the report cannot tell a new question from a repeat, or say what other settings could have saved.`,
    hasSeveralSecrets &&
      'The log comes from several secrets, or from several runs with none, and a repeat from one to another counts as a new question. Give every server the same secret, even with no store.',
    hitsOfUnknownTokens > 0 &&
      `To make the unknown tokens known, ${ofAnswers}ask a streaming model for its usage, with stream_options.include_usage in OpenAI's chat completions.`,
  ].filter((caveat) => typeof caveat === 'string')
}
