import type { Bytes } from '../bytes.ts'
import type { Rule } from '../options.ts'
import type { Match, Similar } from '../types.ts'
import { type Asked, type Route, rules } from '../wasm/rules.ts'
import { SIMILAR } from './inquiry.ts'

/** What is asked, apart from who asks. */
export interface Question {
  kind: 'question'
  /** All of its key but the body. */
  head: string
  /** What counts of its body. */
  body: Bytes
  /** The client wants a new answer, for itself. */
  regenerate: boolean
  /** Present if rephrasings of the person's text may be offered. That text is the end of `body`. */
  text?: { typed: string; start: number; similar: Similar }
  /** For `explain`. */
  source: Source
}

/** A request as it came. */
export interface Source {
  asked: Asked
  route: Route & { similar: Similar | undefined }
  /** The other parts of its key, by the names that an operator is shown. */
  others(): [name: string, value: string][]
}

export function questionOf(head: string, source: Source, regenerate: boolean): Question {
  const { asked, route } = source
  if (!route.rewrites) return { kind: 'question', head, body: asked.body, regenerate, source }
  const { body, typed, textStart: start } = rules.matched(asked, route)
  const { similar } = route
  return {
    kind: 'question',
    head,
    body,
    regenerate,
    source,
    ...(similar && typed && { text: { typed, start, similar } }),
  }
}

export const match: Rule = {
  test: (value) => value === 'exact' || value === 'wording' || similarOf(value as Match) !== undefined,
  expected: "'exact', 'wording', or what similar() gave",
}

export const isByWording = (given: Match | undefined): boolean => given !== undefined && given !== 'exact'

export const similarOf = (given: Match | undefined): Similar | undefined =>
  typeof given === 'object' && typeof given?.[SIMILAR] === 'function' ? given : undefined
