import { ByName, Counts } from './counts.ts'
import type { Logged } from './logged.ts'
import { causeOf, remedyFor } from './remedies.ts'
import { type Stretch, Timeline } from './timeline.ts'

const SHOWN_CAUSES = 12
const SHOWN_SOURCES = 10

/** What `--json` prints for one mode and one level. A name is `null` for all those past the limit on names. */
export interface Summary extends Omit<Counts, 'add'> {
  /** In shadow mode every figure is what would have happened. */
  shadow: boolean
  level: Logged['level']
  hitRate: number
  /** In milliseconds. `null` if no decision has a time. */
  first: number | null
  last: number | null
  requestsWithoutTime: number
  overTime: Stretch[]
  causes: { reason: string; requests: number; remedy: string }[]
  refusedSources: { tenantId: string | null; id: string | null; refusals: number }[]
  tenants: ({ tenantId: string | null } & Omit<Counts, 'add'>)[]
}

/** Adds up the decisions of one mode and one level. Its memory does not grow with their number. */
export class Tally {
  readonly #total = new Counts()
  readonly #timeline = new Timeline()
  readonly #tenants = new ByName(() => new Counts())
  readonly #causes = new ByName<{ requests: number; reason?: string; remedy?: string }>(() => ({ requests: 0 }))
  readonly #refusedSources = new ByName(() => ({ refusals: 0 }))
  readonly #kind: Pick<Logged, 'shadow' | 'level'>
  #withoutTime = 0

  constructor({ shadow, level }: Logged) {
    this.#kind = { shadow, level }
  }

  add(decision: Logged): void {
    const { outcome, time, tenantId, refusedEntries } = decision
    this.#total.add(decision)
    if (tenantId !== undefined) this.#tenants.of(tenantId).add(decision)
    if (decision.isFollowUp) return
    if (time === undefined) this.#withoutTime++
    else this.#timeline.add(time, outcome === 'hit')
    for (const id of refusedEntries.flat()) this.#refusedSources.of(JSON.stringify([tenantId, id])).refusals++
    if (outcome === 'hit') return
    const { reason, name } = causeOf(decision)
    const cause = this.#causes.of(`${reason} ${name}`)
    if (cause.requests++ === 0) Object.assign(cause, { reason, remedy: remedyFor(decision) })
  }

  summary(): Summary {
    const { first, last } = this.#timeline
    const causes = [...this.#causes.values.values()] as Summary['causes']
    const refusedSources = [...this.#refusedSources.values].map(([key, { refusals }]) => {
      const [tenantId = null, id = null] = JSON.parse(key ?? '[]')
      return { tenantId, id, refusals }
    })
    const tenants = [...this.#tenants.values].map(([tenantId, counts]) => ({ tenantId, ...counts }))
    return {
      ...this.#kind,
      ...this.#total,
      hitRate: this.#total.hits / (this.#total.requests || 1),
      first: first <= last ? first : null,
      last: first <= last ? last : null,
      requestsWithoutTime: this.#withoutTime,
      overTime: this.#timeline.stretches(),
      causes: highestFirst(causes, 'requests').slice(0, SHOWN_CAUSES),
      refusedSources: highestFirst(refusedSources, 'refusals').slice(0, SHOWN_SOURCES),
      tenants: highestFirst(tenants, 'requests'),
    }
  }
}

/** Equal ones go by their text, so that the order of a log's lines makes no difference. */
const highestFirst = <Key extends string, Row extends Record<Key, number>>(rows: Row[], key: Key): Row[] =>
  rows.sort((one, other) => other[key] - one[key] || (JSON.stringify(one) < JSON.stringify(other) ? -1 : 1))
