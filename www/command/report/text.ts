import type { Cause } from './causes.ts'
import { duration, lifetime, nameOf, number, percent, visible } from './format.ts'
import type { Summary } from './tally.ts'
import {
  aboutBounds,
  caveats,
  explanationOf,
  headingsOf,
  headlines,
  introduction,
  period,
  SHARES,
  titleOf,
  tokens,
} from './words.ts'

const SHOWN_TENANTS = 10

/** The report for a terminal. */
export function asText(summary: Summary): string {
  const { requests, hits, causes, bounds, tenants } = summary
  const headings = headingsOf(summary)
  const sections = [
    [titleOf(summary), period(summary), introduction(summary)],
    headlines(summary).flatMap(([label, figure, note]) => [`${label}: ${figure}`, `  ${note}`]),
    section(
      headings.causes,
      causes.flatMap((cause) => linesOf(cause, requests - hits)),
    ),
    section(headings.bounds, [
      ...bounds.map(
        (it) => `Kept for ${lifetime(it.ttlSeconds)}, ${SHARES[it.share]}: at most ${percent(it.hits, requests)}`,
      ),
      ...(bounds.length > 0 ? [aboutBounds(summary)] : []),
    ]),
    section(
      tenants.length > SHOWN_TENANTS ? `The busiest ${SHOWN_TENANTS} of ${number(tenants.length)} tenants` : 'Tenants',
      tenants
        .slice(0, SHOWN_TENANTS)
        .map(
          (tenant) =>
            `${nameOf(tenant.tenantId)}: ${percent(tenant.hits, tenant.requests)} of ${number(tenant.requests)} hit` +
            (tenant.hits > 0 ? `, time ${duration(tenant.savedMs)}, tokens ${tokens(tenant)}` : ''),
        ),
    ),
    section('What these figures lack', caveats(summary)),
  ]
  return sections.flatMap((lines) => (lines.length > 0 ? `${lines.map(visible).join('\n')}\n` : [])).join('\n')
}

const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`)] : []

function linesOf(cause: Cause, all: number): string[] {
  const { title, reason, requests, advice } = cause
  const details = [...explanationOf(cause), ...advice].map((line) => `  ${line}`)
  return [`${title} (${reason}): ${number(requests)} (${percent(requests, all)})`, ...details]
}
