// Finds the decisions in a line of a log, behind any prefix and inside any logger's envelope.
import { fromJson } from '../../proxy/kinds.ts'
import { fieldsOf, isDecision, type Logged, readDecision, timeOf } from './logged.ts'

/** A prefix has few braces, and an envelope few levels. */
const MAX_TRIES = 4
const MAX_DEPTH = 8
/** As `docker logs -t` and `kubectl logs --timestamps` put it before a line. */
const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)/
/**
 * What even a piece of a decision is likely to have: as JSON, as JSON inside a string or a CSV cell, or as
 * `console.log` prints it.
 */
const TRACE_OF_DECISION =
  /\b(sourceIds|withheldIds|sourceVersions|lookupMs|coalesced)[\\"]*:|"verdict\\*":\\*"(un)?readable|"event\\*":\\*"decision|"level\\*":\\*"(answer|model)\\*",\\*"o/

export interface Found {
  decisions: Logged[]
  /** The line has a piece of a decision that cannot be read. */
  isBroken: boolean
}

export function findDecisions(line: string): Found {
  const found: Found = { decisions: [], isBroken: false }
  searchText(line, found, 0)
  return found
}

function searchText(line: string, found: Found, depth: number, time?: number): void {
  const end = line.lastIndexOf('}') + 1
  let start = line.includes('outcome') ? line.indexOf('{') : -1
  for (let tries = 0; start >= 0 && tries < MAX_TRIES; tries++, start = line.indexOf('{', start + 1)) {
    const value = fromJson(line.slice(start, end))
    if (value === undefined) continue
    const prefix = line.slice(0, start)
    found.isBroken ||= TRACE_OF_DECISION.test(prefix + line.slice(end))
    searchValue(value, found, depth, time ?? timeOf(prefix.match(TIMESTAMP)?.[0]))
    return
  }
  found.isBroken ||= TRACE_OF_DECISION.test(line)
}

function searchValue(value: unknown, found: Found, depth: number, time: number | undefined): void {
  const fields = fieldsOf(value)
  if (isDecision(fields)) {
    const decision = readDecision(fields)
    decision.time ??= time
    found.decisions.push(decision)
  } else if ('sourceIds' in fields && 'outcome' in fields) {
    found.isBroken = true
  } else if (typeof value === 'string') {
    if (depth < MAX_DEPTH) searchText(value, found, depth + 1, time)
  } else if (depth < MAX_DEPTH) {
    const own = timeOf(fields.time ?? fields.timestamp) ?? time
    for (const inner of Object.values(fields)) searchValue(inner, found, depth + 1, own)
  }
}
