// `--source` and `--person`: who was given which answer from which version, and when.
import { LRUCache } from 'lru-cache'
import { logLine } from '../../proxy/log.ts'
import { counted, number, visible } from './format.ts'
import type { Logged } from './logged.ts'
import type { ReportOptions } from './options.ts'

/**
 * Rows are held to be put in order of time. Past this many characters, they are printed in batches that are each in
 * order.
 */
const MAX_HELD = 24 * 2 ** 20
const HEADING = ['time', 'tenant', 'person', 'given', 'entry', 'route', 'request', 'sources'].join('\t')

/**
 * What a person got. `shadow` is a fresh answer in shadow mode. `stopped` is a stream that was cut off at an unreadable
 * source. With `refused` and `guard`, the person got nothing from the document that was asked about.
 */
type Given = 'cached' | 'fresh' | 'stopped' | 'failed' | 'shadow' | 'refused' | 'guard'

interface Row extends Pick<Logged, 'tenantId' | 'principalId' | 'entryId' | 'route' | 'requestId'> {
  time: string | undefined
  given: Given
  /** Without `inPrompt`, a source was retrieved, and the log does not show it in a prompt. */
  sources: { id: string; version: string | undefined; inPrompt?: true }[]
  guardIds?: string[]
  /** The sources for which the person was refused, or in shadow mode would have been. */
  refusedIds?: string[]
  shadow?: true
}

export class Audit {
  readonly #options: ReportOptions
  /** By entry, the sources that were in its prompts. A hit's own decision does not say. */
  readonly #promptIds = new LRUCache<string, string[]>({
    maxSize: MAX_HELD,
    sizeCalculation: (ids) => 200 + `${ids}`.length,
  })
  readonly #counts = { rows: 0, given: 0, refused: 0, wouldRefuse: 0, failed: 0, guard: 0, old: 0 }
  #batches = 0
  /** As JSON, which takes far less memory than the objects. */
  #held: [time: number, row: string][] = []
  #length = 0

  constructor(options: ReportOptions) {
    this.#options = options
  }

  get isFull(): boolean {
    return this.#length > MAX_HELD
  }

  /**
   * Call this for every decision, even one that is not listed. A listed hit may be on an entry that someone else made.
   */
  notePrompt({ entryId, promptIds, stored }: Logged): void {
    if (entryId && stored && promptIds.length > 0) this.#promptIds.set(entryId, promptIds)
  }

  add(decision: Logged): void {
    // A follow-up that takes an entry back is no second answer to list.
    if (decision.isFollowUp && decision.outcome !== 'blocked') return
    const row = rowOf(decision, this.#options.source)
    const json = JSON.stringify(row)
    // Decisions with no time are older than those with one.
    this.#held.push([decision.time ?? 0, json])
    this.#length += json.length + 100
    this.#counts.rows++
    if (row.refusedIds) this.#counts[row.shadow ? 'wouldRefuse' : 'refused']++
    if (row.given !== 'refused') this.#counts[row.given === 'guard' || row.given === 'failed' ? row.given : 'given']++
    if (!decision.settings) this.#counts.old++
  }

  /** The text of the rows that are held, in pieces. */
  *take(): Generator<string> {
    if (this.#held.length === 0) return
    if (this.#batches++ === 0 && !this.#options.json) yield `${HEADING}\n`
    const rows = this.#held.sort(([one], [other]) => one - other)
    this.#held = []
    this.#length = 0
    for (let at = 0; at < rows.length; at += 1000) {
      yield rows
        .slice(at, at + 1000)
        .map(([, json]) => `${this.#written(JSON.parse(json))}\n`)
        .join('')
    }
  }

  closingWords(): string[] {
    const { rows, given, refused, wouldRefuse, failed, guard, old } = this.#counts
    const isOfSource = rows > 0 && this.#options.source !== undefined
    return [
      isOfSource &&
        `this document was behind ${number(given)} answers or model calls, was refused ${counted(refused, 'time')}, and only guarded ${number(guard)}`,
      isOfSource && failed > 0 && `it was also behind ${number(failed)} that failed`,
      wouldRefuse > 0 &&
        `in shadow mode nothing is stopped, and there ${counted(wouldRefuse, 'request')} would have been refused a document`,
      old > 0 &&
        `${counted(old, 'row')} came from before 0.3.0, whose log does not tell prompts and guards from other sources`,
      this.#batches > 1 && `the ${number(rows)} rows are in ${this.#batches} batches, each in order of time`,
    ].filter((words) => typeof words === 'string')
  }

  #written(row: Row): string {
    const promptIds = row.given === 'cached' && row.entryId ? this.#promptIds.get(row.entryId) : undefined
    for (const source of row.sources) if (promptIds?.includes(source.id)) source.inPrompt = true
    return this.#options.json ? logLine(row) : lineOf(row)
  }
}

function rowOf(decision: Logged, asked: string | undefined): Row {
  const { time, tenantId, principalId, entryId, route, requestId, sourceVersions, promptIds, guardIds, refusal } =
    decision
  const isStoppedPrompt = decision.level === 'model' && decision.outcome === 'blocked' && !decision.shadow
  const sourceIds = isStoppedPrompt ? [] : (decision.sourceIds ?? [])
  const sources = sourceIds.map((id): Row['sources'][number] => {
    const version = sourceVersions[id]
    const inPrompt = decision.level === 'model' || promptIds.includes(id)
    return { id, version: typeof version === 'string' ? version : undefined, ...(inPrompt && { inPrompt }) }
  })
  const isGiven = !isStoppedPrompt && (asked === undefined || sourceIds.includes(asked))
  return {
    time: time === undefined ? undefined : new Date(time).toISOString(),
    tenantId,
    principalId,
    given: isGiven ? givenOf(decision) : refusal || isStoppedPrompt ? 'refused' : 'guard',
    entryId,
    route,
    requestId,
    sources,
    ...(guardIds.length > 0 && { guardIds }),
    ...(refusal && { refusedIds: refusal.ids }),
    ...(decision.shadow && { shadow: true }),
  }
}

function givenOf({ outcome, shadow, principalId, notStored }: Logged): Given {
  if (outcome !== 'blocked' && (notStored === 'origin_failed' || notStored === 'status')) return 'failed'
  if (shadow && principalId !== undefined) return 'shadow'
  return outcome === 'hit' ? 'cached' : outcome === 'blocked' ? 'stopped' : 'fresh'
}

function lineOf({ time, tenantId, principalId, given, entryId, route, requestId, ...row }: Row): string {
  const quoted = (id: string): string => JSON.stringify(id)
  const atVersion = ({ id, version }: Row['sources'][number]): string =>
    `${quoted(id)} at ${version === undefined ? 'an unknown version' : quoted(version)}`
  const lists = {
    'in a prompt': row.sources.filter(({ inPrompt }) => inPrompt).map(atVersion),
    retrieved: row.sources.filter(({ inPrompt }) => !inPrompt).map(atVersion),
    'only a guard': row.guardIds?.map(quoted) ?? [],
    [row.shadow ? 'would have been refused' : 'refused']: row.refusedIds?.map(quoted) ?? [],
  }
  const sources = Object.entries(lists).flatMap(([use, ids]) => (ids.length > 0 ? `${use}: ${ids.join(' and ')}` : []))
  const cells = [time, tenantId, principalId, given, entryId, route, requestId, sources.join('; ')]
  return cells.map((cell) => (cell ? asText(cell) : '-')).join('\t')
}

/**
 * A spreadsheet would run a cell that begins like a formula, and let one that opens a quote swallow its neighbours.
 * Depending on its settings, it also begins a cell after a comma or a semicolon.
 */
const asText = (cell: string): string => visible(cell.replace(/(^|[,;])(?=\s*[=+\-@"'＝＋－＠])/g, "$1'"))
