// Finds the decision in a line of a log. Any program may have written that line, so no field is trusted to have its type.
import type { Decision } from 'mayread'
import { fromJson } from '../../proxy/kinds.ts'

/** What the report uses of a decision. Those of 0.1.0 have no time, request id, versions or saving. */
export interface Logged {
  level: Decision['level']
  outcome: Decision['outcome']
  reason: string
  notStored: string | undefined
  detail: string | undefined
  route: string | undefined
  /** In milliseconds. */
  time: number | undefined
  requestId: string | undefined
  tenantId: string | undefined
  principalId: string | undefined
  entryId: string | undefined
  sourceIds: string[]
  sourceVersions: Fields
  saved: Record<'ms' | 'inputTokens' | 'outputTokens', number | undefined>
  /** For each stored answer that was refused because its reader may not read a source: those sources. */
  refusedEntries: string[][]
  shadow: boolean
  /** An earlier decision has counted its request. */
  isFollowUp: boolean
  isFromProxy: boolean
}

type Fields = Record<string, unknown>

const OUTCOMES: unknown[] = ['hit', 'miss', 'bypass', 'blocked']
/** A prefix or a logger's envelope has few braces and levels. */
const MAX_TRIES = 4
/** As `docker logs -t` and `kubectl logs --timestamps` put it before a line. */
const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)/

export function decisionIn(line: string, depth = 0): Logged | undefined {
  if (!line.includes('outcome')) return undefined
  const end = line.lastIndexOf('}') + 1
  for (let start = line.indexOf('{'), tries = 0; start >= 0 && tries < MAX_TRIES; tries++) {
    const found = decisionOf(fromJson(line.slice(start, end)), depth)
    if (found && start > 0) found.time ??= timeOf(line.slice(0, start).match(TIMESTAMP)?.[0])
    if (found) return found
    start = line.indexOf('{', start + 1)
  }
  return undefined
}

/** A logger or Docker may have put the decision into a field of its own, as an object or as text. */
function decisionOf(value: unknown, depth: number): Logged | undefined {
  if (depth >= MAX_TRIES) return undefined
  if (typeof value === 'string') return decisionIn(value, depth + 1)
  const fields = fieldsOf(value)
  if (OUTCOMES.includes(fields.outcome) && typeof fields.reason === 'string' && typeof fields.stored === 'boolean')
    return read(fields)
  for (const inner of Object.values(fields)) {
    const found = decisionOf(inner, depth + 1)
    if (found) return { ...found, time: found.time ?? timeOf(fields.time ?? fields.timestamp) }
  }
  return undefined
}

function read(fields: Fields): Logged {
  const saved = fieldsOf(fields.saved)
  return {
    level: fields.level === 'model' ? 'model' : 'answer',
    outcome: fields.outcome as Logged['outcome'],
    reason: fields.reason as string,
    notStored: text(fields.notStored),
    detail: text(fields.detail),
    route: text(fields.route),
    time: timeOf(fields.time),
    requestId: text(fields.requestId),
    tenantId: text(fields.tenantId),
    principalId: text(fields.principalId),
    entryId: text(fields.entryId),
    sourceIds: list(fields.sourceIds).filter((id) => typeof id === 'string'),
    sourceVersions: fieldsOf(fields.sourceVersions),
    saved: { ms: count(saved.ms), inputTokens: count(saved.inputTokens), outputTokens: count(saved.outputTokens) },
    refusedEntries: refusedEntriesOf(fields),
    shadow: fields.shadow === true,
    isFollowUp: fields.followUp === true || fields.notStored === 'receipt_late',
    isFromProxy: fields.event === 'decision',
  }
}

function refusedEntriesOf({ checks, outcome, reason }: Fields): string[][] {
  // A program may leave `checks` out of its log.
  if (!Array.isArray(checks)) return outcome === 'miss' && reason === 'source_unreadable' ? [[]] : []
  const isUnreadable = ({ role, verdict }: Fields): boolean =>
    (role === 'used' || role === 'guard') && verdict === 'unreadable'
  const refused = checks.map(fieldsOf).filter((check) => check.reason === 'source_unreadable')
  return refused.map(({ sources }) =>
    list(sources)
      .map(fieldsOf)
      .filter(isUnreadable)
      .flatMap(({ id }) => text(id) ?? []),
  )
}

function timeOf(value: unknown): number | undefined {
  const time = typeof value === 'string' || typeof value === 'number' ? new Date(value).getTime() : Number.NaN
  return Number.isNaN(time) ? undefined : time
}

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value !== null ? (value as Fields) : {})
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
const count = (value: unknown): number | undefined =>
  Number.isFinite(value) && Number(value) >= 0 ? Number(value) : undefined
