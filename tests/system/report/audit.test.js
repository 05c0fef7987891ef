// What `--source` and `--person` can be relied on for.
import { expect, test } from 'vitest'
import { modelWorld } from '../../support/model-calls.js'
import { runReport, summariesOf } from '../../support/report.js'
import { ann, bob, fail, world } from '../../support/world.js'

const linesOf = ({ events }) => events.map((decision) => JSON.stringify(decision))
const listed = (lines, ...args) =>
  runReport(lines.join('\n'), '--json', ...args)
    .stdout.trim()
    .split('\n')
    .map(JSON.parse)

test('a source in a prompt is told from one that was retrieved, and from a guard, on a hit too', async () => {
  const w = modelWorld()
  w.authorize = (_, ids) => ids
  const ask = w.gate.wrap('ask', async (_, { principal, filter }) => {
    await filter(['quoted', 'passed over'])
    return (await w.call(principal, { sources: ['quoted'] })).text
  })
  await w.gate.filter(ann, ['listed'])
  for (let n = 0; n < 2; n++) await ask(ann, 'q')

  const lines = linesOf(w).reverse()
  const answers = listed(lines, '--person', 'ann').filter(({ route }) => route === 'ask')
  expect(answers.map(({ given }) => given).sort()).toEqual(['cached', 'fresh'])
  for (const row of answers) {
    expect([row.sources, row.guardIds]).toEqual([[{ id: 'quoted', inPrompt: true }, { id: 'passed over' }], ['listed']])
  }
  expect(listed(lines, '--source', 'listed').map(({ given }) => given)).toEqual(['guard', 'guard'])
  expect(runReport(lines.join('\n'), '--source', 'quoted').stdout).toMatch(
    /\tin a prompt: "quoted" at an unknown version; retrieved: "passed over" .*; only a guard: "listed"\n/,
  )
})

test('refusals of a document are listed and counted, for entries and for prompts', async () => {
  const w = modelWorld({ share: 'tenant' })
  w.authorize = ({ principalId }, ids) => (principalId === 'ann' ? ids : ids.filter((id) => id === 'handbook'))
  const ask = w.gate.wrap('ask', (input, { filter }) => filter(['handbook', input.about]))
  for (const [n, about] of ['pay', 'pay', 'pay', 'plans'].entries())
    for (const user of [ann, bob]) await ask(user, { about, n })
  await w.call(bob, { sources: ['handbook', 'pay'] })

  const log = linesOf(w).join('\n')
  const rows = listed([log], '--source', 'pay')
  expect(rows.filter(({ principalId }) => principalId === 'bob').map(({ given }) => given)).toEqual(
    Array(4).fill('refused'),
  )
  expect(runReport(log, '--source', 'pay').stderr).toContain('behind 3 answers or model calls, was refused 4 times')
  expect(summariesOf(log).map(({ leaksPrevented }) => leaksPrevented)).toEqual([4, 1])
})

test('in shadow mode, the sources are those of the fresh answer that the person got', async () => {
  const w = world({ mode: 'shadow' })
  w.authorize = (_, ids) => ids
  const ask = w.gate.wrap('ask', (_, { filter, env }) => filter([env]))
  for (const env of ['old', 'new']) await ask(ann, 'q', { env })
  expect(listed(linesOf(w), '--person', 'ann').map(({ sources }) => sources[0].id)).toEqual(['old', 'new'])
})

test('shadow mode refuses nothing, and an answer that failed was not given', async () => {
  const w = world({ mode: 'shadow' })
  const ask = w.gate.wrap('ask', (fails, { used }) => used(['secret']) ?? (fails ? fail() : 'The secret'))
  await ask(ann, false)
  const { stdout, stderr } = runReport(linesOf(w).join('\n'), '--source', 'secret')
  expect(stdout + stderr).toMatch(/\tshadow\t.*would have been refused: "secret".*was refused 0 times/s)
  await expect(ask(ann, true)).rejects.toThrow()
  expect(listed(linesOf(w), '--source', 'secret').at(-1).given).toBe('failed')
})

async function longDecision() {
  const w = world()
  w.authorize = (_, ids) => ids
  await w.gate.wrap('ask', (_, { filter }) =>
    filter(Array.from({ length: 900 }, (_, n) => `a-long-id-of-document-${n}`)),
  )(ann, 'q')
  const [line] = linesOf(w)
  return [line, line.slice(0, 16_384), line.slice(16_384)]
}

test('a decision that Docker or Kubernetes has cut in its own log is put together', async () => {
  const [line, start, rest] = await longDecision()
  const docker = (log, stream = 'stdout') => JSON.stringify({ log, stream, time: '2027-01-04T00:00:00Z' })
  const logs = [
    [docker(start), docker('a warning\n', 'stderr'), docker(`${rest}\n`)],
    [`2027-01-04T00:00:00Z stdout P ${start}`, `2027-01-04T00:00:00Z stdout F ${rest}`],
  ]
  for (const lines of logs) {
    expect(runReport(lines.join('\n'), '--person', 'ann')).toMatchObject({
      stderr: '',
      stdout: runReport(line, '--person', 'ann').stdout,
    })
  }
})

test('any decision that cannot be read is warned of, with its place', async () => {
  const [line, start, rest] = await longDecision()
  const brokenOnes = [
    [start, rest],
    [line.slice(0, 70)],
    [JSON.stringify({ log: start, stream: 'stdout' })],
    [`${start}${line}`],
    [line.replace('"outcome":"miss"', '"outcome":7')],
    ["  sourceIds: [ 'a' ],"],
    [`1,"${line.replaceAll('"', '""')}"`],
  ]
  for (const broken of brokenOnes) {
    for (const args of [[], ['--person', 'ann']]) {
      const { status, stderr } = runReport([line, ...broken].join('\n'), ...args)
      expect([status, stderr]).toEqual([0, expect.stringMatching(/could not be read.*line 2 of standard input/)])
    }
  }
})

test('several decisions in one envelope are all found', async () => {
  const w = world()
  await w.hits(ann, ann)
  const tail = JSON.stringify({ outcome: 'ok', logs: linesOf(w).map((line) => ({ message: [line] })) })
  expect(summariesOf(tail)).toMatchObject([{ requests: 2, hits: 1 }])
})

test('no cell becomes a formula, wherever a spreadsheet splits the row', async () => {
  const w = world()
  w.authorize = (_, ids) => ids
  w.origin = async (_, { filter }) => Response.json(await filter(['=1+1', 'a;@b']))
  await w.ask(ann, { headers: { 'x-request-id': 'a,=1+1;"open' } })
  const cells = runReport(linesOf(w).join('\n'), '--person', 'ann').stdout.split(/[\t,;\n]/)
  expect(cells.filter((cell) => /^\s*([=+@"]|-.)/.test(cell))).toEqual([])
})
