import { LRUCache } from 'lru-cache'
import { type Dialect, type Missed, rules } from '../wasm/rules.ts'

/** How many requests must have one cause before it is said. */
const REQUESTS = 3
/** A client chooses its paths and the names of its headers, so what is remembered of them is bounded. */
const MAX_ROUTES = 1024
const MAX_CAUSES = 16
const HAS_NAMED_SOURCES = 'has named sources'

/** An option of the proxy's, whose settings have other names. No user can give it. */
export const DIALECT = Symbol.for('mayread.dialect')

/** Says once, of a route or a cached function that has never hit, why that is and what to change. */
export class Advisor {
  readonly #say: (message: string) => void
  readonly #dialect: Dialect
  /** By route: how often each cause has occurred, or `true` once it has hit. */
  readonly #routes = new LRUCache<string, Map<string, number> | true>({ max: MAX_ROUTES })

  constructor(say: (message: string) => void, dialect: Dialect) {
    this.#say = say
    this.#dialect = dialect
  }

  hasHit(route: string): boolean {
    return this.#routes.get(route) === true
  }

  noteHit(route: string): void {
    if (!this.hasHit(route)) this.#routes.set(route, true)
  }

  noteMiss(route: string, missed: Missed): void {
    const causes = this.#routes.get(route) ?? new Map<string, number>()
    if (causes === true) return
    // A route that has named its sources once is set up correctly. If it names none later, its search found nothing,
    // and that needs no advice.
    if (missed.hasReceipt) this.#routes.set(route, causes.set(HAS_NAMED_SOURCES, 1))
    const remedy = rules.advise({ ...missed, hasReceipt: causes.has(HAS_NAMED_SOURCES), dialect: this.#dialect })
    if (!remedy || (!causes.has(remedy) && causes.size >= MAX_CAUSES)) return
    const count = (causes.get(remedy) ?? 0) + 1
    this.#routes.set(route, causes.set(remedy, count))
    if (count === REQUESTS) this.#say(`mayread: ${route} has never hit. ${missed.reason}: ${remedy}`)
  }
}
