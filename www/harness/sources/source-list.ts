import type { Moment } from '../limits/tick.ts'
import type { Receipt } from '../wasm/rules.ts'

/** How long before an answer begins a source may have been allowed, and still guard it. */
const WINDOW_MS = 10_000
/** No receipt may have more ids than this, so a longer group could guard no entry. */
const MAX_ITEMS = 1024
/**
 * A client chooses its paths, and so could create any number of groups. Past this many, the sources of a new route go
 * into a group with no names, which guards every answer.
 */
const MAX_GROUPS = 256
const ITEM_BYTES = 128

/** Which answers a listed source guards. */
export interface Reach {
  /**
   * The functions and routes in which the source was allowed. It does not guard other calls of those same functions and
   * routes, which are taken to run their own searches.
   */
  names: string[]
  /** It guards the answers that were being made at the time, and none that begins later. */
  isWhileOpen: boolean
}

interface Group extends Reach {
  /** Each is a receipt with one id, or with terms alone. The oldest comes first. */
  items: Map<string, { receipt: Receipt; moment: Moment }>
  latest: Moment
  /** When the newest of the items that were dropped for lack of room had been listed. */
  lost?: Moment
}

/** The sources that have lately been allowed: to one person, or within one answer. */
export class SourceList {
  bytes = 0
  /** When it was last added to, by the gate's clock. */
  usedAt = 0
  readonly #groups = new Map<string, Group>()

  add(reach: Reach, { used = [], withheld = [], terms }: Receipt, moment: Moment): void {
    const group = this.#groupOf(reach, moment)
    const remove = (key: string): void => {
      if (group.items.delete(key)) this.bytes -= ITEM_BYTES + 2 * key.length
    }
    const put = (key: string, receipt: Receipt): void => {
      remove(key)
      group.items.set(key, { receipt, moment })
      this.bytes += ITEM_BYTES + 2 * key.length
    }
    for (const source of used) put(`used ${source.join('\0')}`, { guards: [source] })
    for (const id of withheld) put(`withheld ${id}`, { withheldGuards: [id] })
    if (terms) put(JSON.stringify(terms), { terms })
    for (const [key, oldest] of group.items) {
      if (group.items.size <= MAX_ITEMS + 1) break
      remove(key)
      group.lost = oldest.moment
    }
  }

  /**
   * Records that the list `other` was dropped. Its ids are forgotten, and only which answers they would guard is kept.
   */
  addLost(other: SourceList): void {
    for (const { names, isWhileOpen, latest } of other.#groups.values()) {
      const group = this.#groupOf({ names, isWhileOpen }, latest)
      group.lost = group.latest
    }
  }

  /** The guards of an answer that `began` then, and that runs in the functions and routes with these `names`. */
  *guardsOf(names: string[], began: Moment): Generator<Receipt> {
    for (const group of this.#groups.values()) {
      // Written as a negation, so that an item still guards the answer if the clock gave NaN.
      const reaches = ({ tick, at }: Moment): boolean =>
        tick > began.tick || !(group.isWhileOpen || began.at - at > WINDOW_MS)
      if (group.names.some((name) => names.includes(name))) continue
      if (group.lost && reaches(group.lost)) yield { terms: { refusal: 'too_many_guards' } }
      else for (const { receipt, moment } of group.items.values()) if (reaches(moment)) yield receipt
    }
  }

  #groupOf(reach: Reach, moment: Moment): Group {
    const key = `${reach.isWhileOpen}\0${reach.names.join('\0')}`
    const isFull = this.#groups.size >= MAX_GROUPS && !this.#groups.has(key) && reach.names.length > 0
    if (isFull) return this.#groupOf({ ...reach, names: [] }, moment)
    const group = this.#groups.get(key) ?? { ...reach, items: new Map(), latest: moment }
    if (moment.tick > group.latest.tick) group.latest = moment
    this.usedAt = Math.max(this.usedAt, moment.at)
    this.#groups.set(key, group)
    return group
  }
}
