import type { Decision, Reason } from 'mayread'
import { advise } from '#internal'
import { ByName, highestFirst } from './counts.ts'
import { type CauseCode, EXPLANATIONS } from './explanations.ts'
import { lifetime } from './format.ts'
import type { Explained } from './history.ts'
import type { Logged } from './logged.ts'
import { isCutShort } from './repeats.ts'

const SHOWN_CAUSES = 20
const SHOWN_FIELDS = 8
/** One request could be chance. After so many, a field is taken to be new each time. */
const ENOUGH_REQUESTS = 3
const FREQUENT = 20
/** These name a field, a header or a tool between quotes in their `detail`, and each name has a remedy of its own. */
const NAMING: string[] = ['server_history', 'tool_ran', 'vary'] satisfies Reason[]

/** One row of "Why requests did not hit". */
export interface Cause {
  /** A decision's reason, or a cause that the report found among earlier requests. */
  reason: string
  title: string
  requests: number
  /** What it means, in plain words. */
  remedy: string
  /** What a developer could change. */
  advice: string[]
  /** For `other_inputs`: the fields that differed, and in how many requests. */
  fields?: { name: string; requests: number }[]
}

type Missed = Parameters<typeof advise>[0]

/** What else is known of the log. */
interface Surroundings {
  settings: Decision['settings']
  hasModelLevel: boolean
  /** The time at which the last quarter of the log begins. */
  recentFrom: number
}

/** Gives each request that did not hit one cause. */
export class Causes {
  readonly #level: Logged['level']
  readonly #causes = new ByName<{ requests: number; reason?: string; name?: string; route?: string; lastAt: number }>(
    () => ({ requests: 0, lastAt: 0 }),
  )
  readonly #fields = new ByName(() => ({ requests: 0, newEachTime: 0, labels: 0, lastAt: 0 }))
  readonly #notShared = new Set<string>()
  /** The routes that have shown that they name their sources. */
  readonly #soundRoutes = new ByName(() => true)
  #dialect: NonNullable<Missed['dialect']> = 'library'

  constructor(level: Logged['level']) {
    this.#level = level
  }

  /**
   * Gives whether the request is a miss that only the earlier requests can explain. It is then left to `addExplained`.
   */
  add(decision: Logged): boolean {
    const { outcome, notStored, detail, withheldIds, hasReceipt, sourceIds, digests, time, nearMiss } = decision
    const route = patternOf(decision.route)
    if (decision.isFromProxy) this.#dialect = 'proxy'
    if (sourceIds?.length || withheldIds.length > 0 || hasReceipt) this.#soundRoutes.of(route)
    if (outcome === 'hit') return false
    // If the answer was not stored either, that is why the next request will miss too.
    const given = (outcome === 'miss' && notStored) || decision.reason
    const reason = given === 'expired' && isCutShort(decision) ? 'max_age_passed' : given
    if (reason === 'no_entry' && digests && time !== undefined) return true
    if (reason === 'no_entry' && nearMiss?.isSameQuestion) {
      this.addExplained(
        { cause: `${nearMiss.differs}` === 'reader' ? 'colleague_asked' : 'other_inputs', nearMiss, time },
        1,
      )
    } else if (reason === 'no_sources') {
      this.#count(
        withheldIds.length > 0 ? 'none_readable' : reason,
        withheldIds.length > 0 ? '' : route,
        route,
        1,
        time,
      )
    } else {
      this.#count(reason, (NAMING.includes(reason) && detail?.match(/"(.{1,200})"/)?.[1]) || '', route, 1, time)
    }
    return false
  }

  /** In a sample, each miss stands for `weight` of them. */
  addExplained({ cause, nearMiss, notShared, time = Number.POSITIVE_INFINITY }: Explained, weight: number): void {
    this.#count(cause, '', '', weight, time)
    if (notShared) this.#notShared.add(notShared)
    if (cause !== 'other_inputs' || !nearMiss) return
    // If the documents differ, the prompt's text differs too. Report only the documents, which are the real cause.
    for (const name of nearMiss.differs.includes('sources') ? ['sources'] : nearMiss.differs) {
      const field = this.#fields.of(name)
      field.requests += weight
      field.lastAt = Math.max(field.lastAt, time)
      if (nearMiss.isNewEachTime) field.newEachTime++
      if (nearMiss.isNewEachTime && nearMiss.isLabel) field.labels++
    }
  }

  /** Their requests add up to `total`. */
  rows(total: number, log: Surroundings): Cause[] {
    const merged = new Map<string, { reason: string; name: string; route: string; requests: number; lastAt: number }>()
    for (const { requests, lastAt, reason = 'others', name = '', route = '' } of this.#causes.values.values()) {
      const isNoMatch = reason === 'no_sources' && this.#soundRoutes.values.has(route)
      const row = isNoMatch ? { reason: 'no_match', name: '', route: '' } : { reason, name, route }
      const key = `${row.reason} ${row.name}`
      merged.set(key, { ...row, lastAt, requests: Math.round(requests) + (merged.get(key)?.requests ?? 0) })
    }
    const all = highestFirst([...merged.values()], 'requests').filter(({ requests }) => requests > 0)
    const shown = all.slice(0, SHOWN_CAUSES)
    if (all.length > shown.length) shown.push({ reason: 'others', name: '', route: '', requests: 0, lastAt: 0 })
    // What is left over, from causes that are not shown or from rounding the estimates of a sample.
    const rest = shown.at(all.length > SHOWN_CAUSES ? -1 : 0)
    if (rest) rest.requests += total - shown.reduce((sum, { requests }) => sum + requests, 0)
    return shown.map((row) => {
      const { reason, name, route, requests } = row
      const isKnown = Object.hasOwn(EXPLANATIONS, reason)
      const [title, remedy = ''] = isKnown
        ? EXPLANATIONS[reason as CauseCode]
        : ['A cause that this release does not know']
      const advice = this.#advise({ reason: reason as Reason, name, hasModelLevel: log.hasModelLevel })
        .map(unlessOver(row, log))
        .map((text) => `On the route ${JSON.stringify(route)}, ${text}`)
      return { reason, title, requests, remedy, advice, ...this.#particulars(reason, log) }
    })
  }

  #count(reason: string, name: string, route: string, requests: number, time = Number.POSITIVE_INFINITY): void {
    const cause = this.#causes.of(`${reason} ${name}`)
    cause.requests += requests
    cause.lastAt = Math.max(cause.lastAt, time)
    if (cause === this.#causes.values.get(null)) return
    // Keep the route that sorts first as the example, so that the order of the log makes no difference.
    Object.assign(cause, {
      reason,
      name,
      route: cause.route !== undefined && cause.route < route ? cause.route : route,
    })
  }

  /** What depends on the settings, so that nothing is recommended that is already on. */
  #particulars(reason: string, log: Surroundings): Partial<Cause> {
    const { settings } = log
    const isProxy = this.#dialect === 'proxy'
    if (reason === 'expired' && settings) {
      const risk =
        this.#level === 'answer'
          ? ' Unless the app reports each edit and upload, an answer can be out of date for that long.'
          : ''
      const setting = isProxy ? 'TTL_SECONDS' : 'ttlSeconds'
      return {
        remedy: `An answer is kept for ${lifetime(settings.ttlSeconds)}, by the setting ${setting}. The table below shows what a longer time could save.${risk}`,
      }
    }
    if (reason === 'colleague_asked') {
      const advice = [...this.#notShared]
        .sort()
        .flatMap((notShared) => this.#advise({ differs: ['reader'], notShared } as Missed).map(capitalised))
      if (this.#notShared.has('private'))
        advice.push('The app marked such answers as personal, or they were regenerated.')
      const setting = isProxy ? 'SHARE' : 'share'
      const canShareMore = settings && settings.share !== 'tenant' && this.#notShared.size === 0
      if (canShareMore)
        advice.push(
          `The setting ${setting} decides who else is offered an answer. Read docs/sharing.md before you change it.`,
        )
      return { advice }
    }
    if (reason !== 'other_inputs') return {}
    const named = [...this.#fields.values].flatMap(([name, it]) => (name === null ? [] : { name, ...it }))
    const fields = highestFirst(named, 'requests').slice(0, SHOWN_FIELDS)
    const advice = fields.flatMap((field) =>
      this.#advise({
        differs: [field.name],
        isNewEachTime: field.newEachTime >= ENOUGH_REQUESTS,
        isLabel: field.labels >= ENOUGH_REQUESTS,
        isSameQuestion: true,
      })
        .map(unlessOver(field, log))
        .map(capitalised),
    )
    if (fields.length === 0 && !settings?.explain)
      advice.push(`To see what differed, ${isProxy ? 'set EXPLAIN=true' : 'give createGate explain: true'}.`)
    return { advice, fields: fields.map(({ name, requests }) => ({ name, requests: Math.round(requests) })) }
  }

  #advise(missed: Missed): string[] {
    try {
      const advice = advise({ ...missed, dialect: this.#dialect, level: this.#level })
      return advice ? [advice] : []
    } catch {
      // The rules know neither the report's own causes nor the reasons of a later release.
      return []
    }
  }
}

/** A frequent cause that is absent from the end of the log has most likely been mended, and needs no remedy. */
const unlessOver =
  ({ requests, lastAt }: { requests: number; lastAt: number }, { recentFrom }: Surroundings) =>
  (advice: string): string =>
    requests >= FREQUENT && lastAt < recentFrom
      ? `this last happened at ${new Date(lastAt).toISOString()}, so it seems to be mended.`
      : advice

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

/** A route, whatever ids its path holds. */
const patternOf = (route = ''): string => route.replace(/\/(?!v\d\w*(\/|$))[^/]*\d[^/]*/g, '/*')
