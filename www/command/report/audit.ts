// `--source` and `--person`: who was given which answer from which version, and when.
import { logLine } from '../../proxy/log.ts'
import type { Logged } from './logged.ts'
import { visible } from './words.ts'

/** Rows are held to be put in order of time. Past this many characters, they are printed in batches that are each in order. */
const MAX_HELD = 24 * 2 ** 20

const HEADING = ['time', 'tenant', 'person', 'given', 'entry', 'route', 'request', 'sources'].join('\t')

export class Audit {
  rows = 0
  batches = 0
  readonly #asJson: boolean
  #held: [time: number, row: string][] = []
  #length = 0

  constructor(asJson: boolean) {
    this.#asJson = asJson
  }

  get isFull(): boolean {
    return this.#length > MAX_HELD
  }

  add(decision: Logged): void {
    // A follow-up that takes an entry back is no second answer to list.
    if (decision.isFollowUp && decision.outcome !== 'blocked') return
    const row = this.#asJson ? logLine(rowOf(decision)) : lineOf(decision)
    // Decisions with no time are older than those with one.
    this.#held.push([decision.time ?? 0, row])
    this.#length += row.length + 100
    this.rows++
  }

  /** The text of the rows that are held, in pieces. */
  *take(): Generator<string> {
    if (this.#held.length === 0) return
    if (this.batches++ === 0 && !this.#asJson) yield `${HEADING}\n`
    const rows = this.#held.sort(([one], [other]) => one - other)
    this.#held = []
    this.#length = 0
    for (let at = 0; at < rows.length; at += 1000) {
      yield rows
        .slice(at, at + 1000)
        .map(([, row]) => `${row}\n`)
        .join('')
    }
  }
}

function rowOf(decision: Logged) {
  const { time, tenantId, principalId, entryId, route, requestId, sourceIds, sourceVersions } = decision
  const versionOf = (id: string): string | undefined => {
    const version = sourceVersions[id]
    return typeof version === 'string' ? version : undefined
  }
  return {
    time: time === undefined ? undefined : new Date(time).toISOString(),
    tenantId,
    principalId,
    given: givenOf(decision),
    entryId,
    route,
    requestId,
    sources: sourceIds.map((id) => ({ id, version: versionOf(id) })),
  }
}

/** Shadow mode gives everyone a fresh answer. A stream that is `stopped` has lost all that came after its unreadable source. */
function givenOf({ outcome, shadow, principalId }: Logged): 'cached' | 'fresh' | 'stopped' | 'shadow' {
  if (shadow && principalId !== undefined) return 'shadow'
  return outcome === 'hit' ? 'cached' : outcome === 'blocked' ? 'stopped' : 'fresh'
}

function lineOf(decision: Logged): string {
  const { sources, ...cells } = rowOf(decision)
  const named = sources.map(
    ({ id, version }) =>
      `${JSON.stringify(id)} at ${version === undefined ? 'an unknown version' : JSON.stringify(version)}`,
  )
  // The list of sources has its own quotes, and each of those is closed.
  return [...Object.values(cells).map((cell) => (cell ? asText(cell) : '-')), visible(named.join(', ') || '-')].join(
    '\t',
  )
}

/** A spreadsheet would run a cell that begins like a formula, and let one that opens a quote swallow its neighbours. */
const asText = (cell: string): string => visible(/^\s*[=+\-@"']/.test(cell) ? `'${cell}` : cell)
