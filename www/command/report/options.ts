import { CannotStart } from '../../proxy/serve/messages.ts'
import type { Logged } from './logged.ts'

const text = { type: 'string' } as const

export const REPORT_OPTIONS = {
  html: text,
  source: text,
  person: text,
  tenant: text,
  since: text,
  until: text,
  json: { type: 'boolean' },
} as const

export type ReportOptions = { [Name in Exclude<keyof typeof REPORT_OPTIONS, 'json'>]?: string | undefined } & {
  json?: boolean | undefined
}

const DAY_MS = 86_400_000
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/

/**
 * Gives a decision if it is among those that the options ask about. One with no time is outside every range of time.
 */
export function selectorOf({
  source,
  person,
  tenant,
  since,
  until,
}: ReportOptions): (decision: Logged) => Logged | undefined {
  const [from, to] = [timeOf('--since', since, 0), timeOf('--until', until, DAY_MS)]
  const fits = ({ tenantId, principalId, time = Number.NaN }: Logged): boolean =>
    (tenant === undefined || tenantId === tenant) &&
    (person === undefined || principalId === person) &&
    (from === undefined || time >= from) &&
    (to === undefined || time < to)
  return (decision) => (!fits(decision) ? undefined : source === undefined ? decision : about(source, decision))
}

/**
 * The decision, if it involves the document `source`. A refusal that was only about other documents is removed from it.
 */
function about(source: string, decision: Logged): Logged | undefined {
  const { sourceIds, guardIds, refusal } = decision
  if (refusal?.ids.includes(source)) return decision
  return sourceIds?.includes(source) || guardIds.includes(source) ? { ...decision, refusal: undefined } : undefined
}

/** `intoDay` is added to a date that has no time: 0 for the start of that day, and `DAY_MS` for its end. */
function timeOf(option: string, given: string | undefined, intoDay: number): number | undefined {
  if (given === undefined) return undefined
  const [, day, clock, zone = 'Z'] = given.trim().toUpperCase().match(TIME) ?? []
  const time = Date.parse(`${day}T${clock ?? '00:00'}${zone}`)
  if (Number.isNaN(time))
    throw new CannotStart(`${option} must be a day or a time, such as 2027-01-31 or 2027-01-31T09:00Z`)
  return clock ? time : time + intoDay
}
