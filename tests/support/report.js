import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { expect } from 'vitest'
import { ROOT } from './root.js'

/** Runs the built `mayread report` on a log. */
export const runReport = (input, ...args) =>
  spawnSync(process.execPath, [join(ROOT, 'www/harness/dist/serve/main.js'), 'report', ...args], {
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  })

export const summariesOf = (log, ...args) => JSON.parse(runReport(log, '--json', ...args).stdout).modes

export const causesIn = ({ causes }) => Object.fromEntries(causes.map(({ reason, requests }) => [reason, requests]))

/** For the log of an app that is set up rightly: the report finds no fault, gives no line to paste, and offers nothing that is on. */
export function expectFairReport(log, isShared) {
  const summaries = summariesOf(log)
  const advice = summaries.flatMap(({ causes }) => causes.flatMap((cause) => cause.advice))
  // A recipe's week has a booking, and a reply that is cut at its limit.
  const allowed = [
    /a token limit/,
    /^To see what differed/,
    /the tool "book\w*" ran.*cached all the same/,
    ...(isShared ? [] : [/^The setting share/]),
  ]
  const others = advice.filter((text) => !allowed.some((pattern) => pattern.test(text)))
  expect(others, others.join()).toEqual([])
  for (const { hits, bounds } of summaries) expect(bounds.at(-1).hits).toBeGreaterThanOrEqual(hits)
}
