import type { Bytes } from '../bytes.ts'
import { optionError, type Rule, text } from '../options.ts'
import type { CacheOptions, Match, Similar } from '../types.ts'
import { type RawQuestion, type Refusal, type RequestHead, type Route, rules, type Topic } from '../wasm/rules.ts'

/** The options of a handler or a cached function that say which requests are the same. */
export interface Matching {
  route: Route
  similar: Similar | undefined
}

/** What is asked, apart from who asks. */
export interface Question extends Matching {
  kind: 'question'
  /** All of its key but the body. */
  head: string
  /** What counts of its body. */
  body: Bytes
  /** Where in `body` the person's last text begins, and that text as they typed it. */
  text?: { start: number; typed: string } | undefined
  topic: Topic
  /** The client wants a new answer, for itself. */
  regenerate: boolean
  /** In seconds, the age of the oldest answer that the client will take. */
  maxAge?: number | undefined
  /** For a model's reply: the generation of the question of each answer that it is for. */

  outerGenerations: Bytes[]
  /** As it came, for `explain`. */
  asked: RawQuestion
  request?: RequestHead | undefined
}

export interface Bypass extends Refusal {
  kind: 'bypass'
}

/** `head` has what the request's method, URL and headers have given. */
export function questionOf(
  asked: RawQuestion & { body: Bytes },
  { route, similar }: Matching,
  {
    head,
    regenerate = false,
    maxAge,
    request,
  }: Pick<Question, 'head' | 'maxAge' | 'request'> & { regenerate?: boolean },
): Question | Bypass {
  const verdict = rules.judgeQuestion(asked, route)
  if ('reason' in verdict) return { kind: 'bypass', ...verdict }
  const { body = asked.key ?? asked.body, typed, textStart: start = 0 } = verdict.matched ?? {}
  const text = typed ? { start, typed } : undefined
  regenerate ||= verdict.regenerate
  return {
    kind: 'question',
    route,
    similar,
    head,
    body,
    text,
    topic: verdict.topic,

    outerGenerations: [],
    regenerate,
    maxAge,
    asked,
    request,
  }
}

const names = (expected: string): Rule => ({
  test: (value) =>
    Array.isArray(value) && value.every((it) => text.test(it) && it.isWellFormed() && !it.includes('\0')),
  expected: `an array of ${expected}`,
})

/** For the options that a handler and a cached function have in common. */
export const CACHE_OPTIONS: Record<keyof CacheOptions, Rule> = {
  match: {
    test: (value) => value === 'exact' || value === 'wording' || similarOf(value as Match) !== undefined,
    expected: "'exact', 'wording', or what similar() gave",
  },
  question: { test: (value) => names('').test([value].flat()), expected: 'a dotted path, or an array of them' },
  ignore: names('dotted paths, and names of query parameters and headers'),
  tools: names('the names of tools'),
}

/** `more` has the options that a handler or `modelFetch` alone has. */
export function matchingOf(where: string, options: CacheOptions, more: Route = {}): Matching {
  const byWording = options.match !== undefined && options.match !== 'exact'
  if (byWording && more.customKey) throw optionError(where, 'match and key exclude each other')
  if (!byWording && options.question) throw optionError(where, "question needs match to be 'wording' or similar()")
  const trimmed = (given: string | readonly string[] = []): string[] => [given].flat().map((name) => name.trim())
  const lists = {
    question: trimmed(options.question),
    ignore: trimmed(options.ignore),
    tools: options.tools && trimmed(options.tools),
  }
  return { route: rules.prepareRoute({ ...more, ...lists, byWording }), similar: similarOf(options.match) }
}

const similarOf = (given: Match | undefined): Similar | undefined =>
  typeof given === 'object' && typeof given?.['mayread.similar'] === 'function' ? given : undefined
