// The options of a handler, a cached function or `modelFetch` that say which requests are the same.
import { optionError, type Rule, text } from './options.ts'
import type { CacheOptions, Match, Similar } from './types.ts'
import { type Route, rules } from './wasm/rules.ts'

export interface Matching {
  route: Route
  similar: Similar | undefined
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
