import type { Logged } from './logged.ts'

/** The figures of a log, of one tenant in it, or of one stretch of its time. */
export class Counts {
  requests = 0
  hits = 0
  misses = 0
  bypasses = 0
  blocked = 0
  /** Sums over the hits that say. `null` while none has, as what is unknown is not 0. */
  savedMs: number | null = null
  savedInputTokens: number | null = null
  savedOutputTokens: number | null = null
  hitsOfUnknownTime = 0
  hitsOfUnknownTokens = 0
  /** Requests that were kept from an answer, or whose prompt was stopped, as their reader may not read a source. */
  leaksPrevented = 0
  /** Of those, the ones that were refused a stored answer, and the others. */
  refusedEntries = 0
  refusedFreshAnswers = 0

  add({ outcome, saved, refusal, isFollowUp }: Logged): void {
    if (refusal) this.leaksPrevented++
    if (refusal) this[refusal.isOfEntry ? 'refusedEntries' : 'refusedFreshAnswers']++
    if (isFollowUp) return
    this.requests++
    this[FIELDS[outcome]]++
    if (outcome !== 'hit') return
    this.savedMs = sum(this.savedMs, saved.ms)
    this.savedInputTokens = sum(this.savedInputTokens, saved.inputTokens)
    this.savedOutputTokens = sum(this.savedOutputTokens, saved.outputTokens)
    if (saved.ms === undefined) this.hitsOfUnknownTime++
    if (saved.inputTokens === undefined || saved.outputTokens === undefined) this.hitsOfUnknownTokens++
  }
}

const FIELDS = { hit: 'hits', miss: 'misses', bypass: 'bypasses', blocked: 'blocked' } as const

const sum = (total: number | null, more: number | undefined): number | null =>
  more === undefined ? total : (total ?? 0) + more

/** A value for each name. Names come from a log, so those past a limit share one value, under `null`. */
export class ByName<Value> {
  readonly values = new Map<string | null, Value>()
  readonly #create: () => Value

  constructor(create: () => Value) {
    this.#create = create
  }

  of(name: string): Value {
    const key = this.values.size < MAX_NAMES || this.values.has(name) ? name : null
    return this.values.get(key) ?? (this.values.set(key, this.#create()).get(key) as Value)
  }
}

const MAX_NAMES = 20_000

/** Equal ones go by their text, so that the order of a log's lines makes no difference. */
export const highestFirst = <Key extends string, Row extends Record<Key, number>>(rows: Row[], key: Key): Row[] =>
  rows.sort((one, other) => other[key] - one[key] || (JSON.stringify(one) < JSON.stringify(other) ? -1 : 1))
