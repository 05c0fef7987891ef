import { findDecisions } from './find.ts'
import { counted } from './format.ts'
import { linesOf } from './lines.ts'
import type { Logged } from './logged.ts'
import { Rejoiner } from './rejoin.ts'

const SHOWN_PLACES = 5
/** So many entries are remembered, to see whether the logs overlap. */
const MAX_ENTRIES = 50_000

/** Reads the decisions in logs, and keeps count of what it could not read. */
export class LogReader {
  lines = 0
  decisions = 0
  withoutTime = 0
  withoutSources = 0
  brokenLines = 0
  /** Decisions that store an entry which an earlier line has stored, and so are copies. */
  copies = 0
  readonly #storedIds = new Set<string>()
  readonly #brokenPlaces: string[] = []

  /** A batch at a time. The name `-` is standard input. */
  async *decisionsOf(log: string): AsyncGenerator<Logged[]> {
    const rejoiner = new Rejoiner()
    const linesBefore = this.lines
    const place = (): string =>
      `line ${this.lines - linesBefore} of ${log === '-' ? 'standard input' : JSON.stringify(log)}`
    for await (const lines of linesOf(log)) {
      yield lines.flatMap((line) => {
        this.lines++
        return this.#decisionsIn(rejoiner.take(line) ?? '', place)
      })
    }
    yield rejoiner.rest().flatMap((line) => this.#decisionsIn(line, place))
  }

  get warning(): string | undefined {
    if (this.brokenLines === 0) return undefined
    const places = this.#brokenPlaces.join(', ') + (this.brokenLines > SHOWN_PLACES ? ' and more' : '')
    return `${counted(this.brokenLines, 'line')} had a decision that was cut or broken and could not be read, so this is incomplete: ${places}`
  }

  #decisionsIn(line: string, place: () => string): Logged[] {
    const { decisions, isBroken } = findDecisions(line)
    if (isBroken && ++this.brokenLines <= SHOWN_PLACES) this.#brokenPlaces.push(place())
    for (const { time, sourceIds, stored, entryId } of decisions) {
      if (stored && entryId && this.#storedIds.has(entryId)) this.copies++
      else if (stored && entryId && this.#storedIds.size < MAX_ENTRIES) this.#storedIds.add(entryId)
      this.decisions++
      if (time === undefined) this.withoutTime++
      if (sourceIds === undefined) this.withoutSources++
    }
    return decisions
  }
}
