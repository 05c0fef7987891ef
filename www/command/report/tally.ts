import { missesUnderSettings, SETTINGS, type Setting } from './bounds.ts'
import { type Cause, Causes } from './causes.ts'
import { ByName, Counts, highestFirst } from './counts.ts'
import { explainMisses } from './history.ts'
import type { Logged } from './logged.ts'
import { Repeats } from './repeats.ts'
import { type Stretch, Timeline } from './timeline.ts'

const SHOWN_SOURCES = 10

/** What `--json` prints for one mode and one level. A name is `null` for all those past a limit. */
export interface Summary extends Omit<Counts, 'add'> {
  /** In shadow mode every figure is what would have happened. */
  shadow: boolean
  level: Logged['level']
  /** Those that most requests had. */
  settings: Logged['settings']
  hitRate: number
  /** In milliseconds. `null` if no decision has a time. */
  first: number | null
  last: number | null
  requestsWithoutTime: number
  /** They came from before 0.3.0, or were logged without their digests. */
  requestsWithoutDigests: number
  /** Whether one tenant's digests were made with several secrets, across which no repeat can be seen. */
  hasSeveralSecrets: boolean
  /** The fraction of questions that were sampled. Present if the causes of repeats and the bounds are estimates. */
  sample?: number
  overTime: Stretch[]
  causes: Cause[]
  /** The most hits that other settings could have given. Empty if the log does not show repeats. */
  bounds: (Setting & { hits: number })[]
  /** Their refusals add up to `leaksPrevented`. */
  refusedSources: { tenantId: string | null; ids: string[] | null; refusals: number }[]
  tenants: ({ tenantId: string | null } & Omit<Counts, 'add'>)[]
}

/** Adds up the decisions of one mode and one level, in bounded memory. */
export class Tally {
  readonly #kind: Pick<Logged, 'shadow' | 'level'>
  readonly #total = new Counts()
  readonly #timeline = new Timeline()
  readonly #tenants = new ByName(() => new Counts())
  readonly #causes: Causes
  readonly #repeats = new Repeats()
  readonly #refusedSources = new ByName(() => ({ refusals: 0 }))
  readonly #settings = new ByName(() => ({ requests: 0, settings: undefined as Logged['settings'] }))
  readonly #secrets = new ByName<{ keyId?: number }>(() => ({}))
  readonly #counts = { withoutTime: 0, withoutDigests: 0, withDigests: 0, missesWithDigests: 0, unexplained: 0 }
  #hasSeveralSecrets = false

  constructor({ shadow, level }: Logged) {
    this.#kind = { shadow, level }
    this.#causes = new Causes(level)
  }

  get isEmpty(): boolean {
    return this.#total.requests + this.#total.leaksPrevented === 0
  }

  /** A request that the options leave out, and that may have made the entry which a later one met or missed. */
  addUncounted(decision: Logged): void {
    const { digests, time, isFollowUp } = decision
    if (digests && time !== undefined && !isFollowUp) this.#repeats.add(decision, digests, time, 'uncounted')
  }

  add(decision: Logged): void {
    const { outcome, reason, time, tenantId, refusal, digests, settings } = decision
    this.#total.add(decision)
    if (tenantId !== undefined) this.#tenants.of(tenantId).add(decision)
    if (refusal) this.#refusedSources.of(JSON.stringify([tenantId, refusal.ids])).refusals++
    if (decision.isFollowUp) return
    if (time === undefined) this.#counts.withoutTime++
    else this.#timeline.add(time, outcome === 'hit')
    if (settings) Object.assign(this.#settings.of(`${Object.values(settings)}`), { settings }).requests++
    const isUnexplained = this.#causes.add(decision)
    if (!digests || time === undefined) {
      if (outcome === 'hit' || reason === 'no_entry') this.#counts.withoutDigests++
      return
    }
    this.#counts.withDigests++
    if (outcome !== 'hit') this.#counts.missesWithDigests++
    if (isUnexplained) this.#counts.unexplained++
    this.#repeats.add(decision, digests, time, isUnexplained ? 'unexplained' : undefined)
    const known = this.#secrets.of(tenantId ?? '')
    known.keyId ??= digests.keyId
    this.#hasSeveralSecrets ||= known.keyId !== digests.keyId && known !== this.#secrets.values.get(null)
  }

  /** Call it once. `hasModelLevel` says whether the same log has model calls. */
  summary(hasModelLevel: boolean): Summary {
    const { first, last } = this.#timeline
    const { requests, hits } = this.#total
    const { settings } = highestFirst([...this.#settings.values.values()], 'requests')[0] ?? {}
    const tenants = [...this.#tenants.values].map(([tenantId, counts]) => ({ tenantId, ...counts }))
    this.#explainMisses()
    return {
      ...this.#kind,
      ...this.#total,
      settings,
      hitRate: hits / (requests || 1),
      first: first <= last ? first : null,
      last: first <= last ? last : null,
      requestsWithoutTime: this.#counts.withoutTime,
      requestsWithoutDigests: this.#counts.withoutDigests,
      hasSeveralSecrets: this.#hasSeveralSecrets,
      ...(this.#repeats.isSampled && { sample: this.#repeats.rate }),
      overTime: this.#timeline.stretches(),
      causes: this.#causes.rows(requests - hits, { settings, hasModelLevel, recentFrom: last - (last - first) / 4 }),
      bounds: this.#counts.withDigests > 0 ? this.#bounds() : [],
      refusedSources: this.#refusals(),
      tenants: highestFirst(tenants, 'requests'),
    }
  }

  #explainMisses(): void {
    const scale = this.#counts.unexplained / this.#sampled(({ kind }) => kind === 'unexplained')
    for (const { requests, count } of this.#repeats.questions()) {
      for (const explained of explainMisses(requests))
        this.#causes.addExplained(explained, (scale * count) / requests.length)
    }
  }

  /**
   * The most hits under each of `SETTINGS`. The sample gives the factor by which the misses would change, and that
   * factor is applied to the real number of misses in the log.
   */
  #bounds(): Summary['bounds'] {
    const { missesWithDigests, withDigests } = this.#counts
    const sampledMisses = this.#sampled(({ kind }) => ['unexplained', 'expired', 'miss', 'fixed'].includes(kind))
    const scale = sampledMisses > 0 ? missesWithDigests / sampledMisses : 1 / this.#repeats.rate
    const misses = SETTINGS.map(() => 0)
    for (const question of this.#repeats.questions()) {
      const weight = (scale * question.count) / question.requests.length
      for (const [at, count] of missesUnderSettings(question).entries()) misses[at] = (misses[at] ?? 0) + weight * count
    }
    const otherHits = this.#total.hits - (withDigests - missesWithDigests)
    return SETTINGS.map((setting, at) => ({
      ...setting,
      hits: otherHits + Math.max(0, Math.round(withDigests - (misses[at] ?? 0))),
    }))
  }

  /** How many such requests the sampled questions had. */
  #sampled(isSuch: (request: { kind: string }) => boolean): number {
    let total = 0
    for (const { requests, count } of this.#repeats.questions())
      total += (requests.filter(isSuch).length * count) / requests.length
    return total
  }

  #refusals(): Summary['refusedSources'] {
    const named = [...this.#refusedSources.values].flatMap(([key, { refusals }]) => {
      const [tenantId = null, ids = null] = JSON.parse(key ?? '[]')
      return key === null ? [] : { tenantId, ids, refusals }
    })
    const shown = highestFirst(named, 'refusals').slice(0, SHOWN_SOURCES)
    const refusals = shown.reduce((rest, row) => rest - row.refusals, this.#total.leaksPrevented)
    return refusals > 0 ? [...shown, { tenantId: null, ids: null, refusals }] : shown
  }
}
