// `mayread report`, from the packed tarball.
import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { gzipSync } from 'node:zlib'
import axe from 'axe-core'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../../support/browser.js'
import { createConsumer } from '../../support/consumer.js'
import { playDecisions } from '../../support/decisions.js'
import { part } from '../../support/parts.js'

const HOSTILE = '</text></svg><img src=x onerror=alert(1)>"\u001b[2J\u202e\n&amp;'

let project, lines, given, log
beforeAll(async () => {
  ;[project, { lines, given }] = await Promise.all([createConsumer(), playDecisions(3000)])
  log = `${lines.join('\n')}\n`
})
afterAll(() => project.remove())

function report(args, input = log, node = process.execPath) {
  const command = join(project.folder, 'node_modules/.bin/mayread')
  return spawnSync(node, [command, 'report', ...args], {
    cwd: project.folder,
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  })
}

const figures = (input, ...args) => JSON.parse(report(['--json', ...args], input).stdout).modes
const sum = (rows, of) => rows.reduce((total, row) => total + of(row), 0)
const changed = (line, change) => JSON.stringify({ ...JSON.parse(line), ...change })
const aHit = () => lines.find((line) => line.includes('"hit"') && line.includes('inputTokens'))

/** From what the callers were given, and how often the function ran. */
function counted(rows) {
  const hits = rows.filter(({ hit }) => hit)
  return {
    requests: rows.length,
    hits: hits.length,
    savedInputTokens: sum(hits, ({ usage }) => usage?.input_tokens ?? 0),
    savedOutputTokens: sum(hits, ({ usage }) => usage?.output_tokens ?? 0),
    hitsOfUnknownTokens: hits.filter(({ usage }) => !usage).length,
  }
}

describe('the figures', () => {
  test('equal a count that is made apart from the log, in all, by tenant and over time', () => {
    const [summary, ...others] = figures(log)
    expect([others, summary]).toMatchObject([[], { ...counted(given), shadow: false, hitsOfUnknownTime: 0 }])
    expect(summary.hits * summary.hitsOfUnknownTokens).toBeGreaterThan(0)
    expect(summary.tenants).toHaveLength(4)
    for (const tenant of summary.tenants)
      expect(tenant).toMatchObject(counted(given.filter((it) => it.tenantId === tenant.tenantId)))
    for (const { from, to, requests, hits } of summary.overTime) {
      expect(counted(given.filter(({ time }) => time >= from && time < to))).toMatchObject({ requests, hits })
    }
    expect([sum(summary.overTime, (it) => it.requests), sum(summary.causes, (it) => it.requests)]).toEqual([
      3000,
      3000 - summary.hits,
    ])

    const cutShort = given.filter((it) => it.finish_reason === 'length').length
    const requestsOf = (reason) => summary.causes.find((it) => it.reason === reason).requests
    expect(requestsOf('stopped_early')).toBeLessThanOrEqual(cutShort)
    expect(requestsOf('server_history')).toBe(summary.bypasses)
    expect(summary.savedMs).toBe(sum(lines, (line) => Number(line.match(/"saved":\{"ms":(\d+)/)?.[1] ?? 0)))
    expect(summary.leaksPrevented).toBe(
      lines.filter((it) => it.includes('"shared":true,"reason":"source_unreadable"')).length,
    )
    expect(sum(summary.refusedSources, (it) => it.refusals)).toBe(summary.leaksPrevented)
    expect(new Set(summary.refusedSources.flatMap(({ ids }) => ids))).toEqual(new Set(['salary-bands']))
  })

  test.each([
    [['--tenant', 'marrowby'], ({ tenantId }) => tenantId === 'marrowby'],
    [['--since', '2027-01-06', '--until', '2027-01-06'], ({ time }) => new Date(time).getUTCDate() === 6],
    [['--until', ' 2027-01-05t12:00+02:00'], ({ time }) => time < Date.parse('2027-01-05T10:00Z')],
  ])('are narrowed by %j', (args, fits) => expect(figures(log, ...args)).toMatchObject([counted(given.filter(fits))]))

  test('count a request once, though a second decision follows it', () => {
    const followUps = [
      { stored: false, notStored: 'receipt_late' },
      { followUp: true, outcome: 'blocked', reason: 'source_unreadable' },
    ]
    const input = [lines[0], ...followUps.map((change) => changed(lines[0], change))].join('\n')
    expect(figures(input)).toMatchObject([{ requests: 1, blocked: 0, refusedFreshAnswers: 1 }])
  })

  test('of a shadow run say what would have been saved, apart from any others', async () => {
    const shadow = (await playDecisions(500, { mode: 'shadow' })).lines.join('\n')
    const { given } = await playDecisions(500)
    expect(figures(log + shadow)).toMatchObject([{ requests: 3000 }, { shadow: true, ...counted(given) }])
    expect(report([], shadow).stdout).toMatch(
      /^What the cache would have saved.*Tokens that would have been saved: [\d,]+/s,
    )
  })

  test('of 0.1.0 have no time or saving, which is said and not taken for 0', () => {
    const old = lines.map((line) => changed(line, { time: undefined, saved: undefined, sourceVersions: undefined }))
    const { hits } = counted(given)
    expect(figures(old.join('\n'))).toMatchObject([
      { hits, savedMs: null, savedInputTokens: null, hitsOfUnknownTokens: hits },
    ])
    expect(report([], old.join('\n')).stdout).toMatch(/have no time.*Time saved: unknown.*Tokens saved: unknown/s)
    expect(report(['--since', '2027-01-01'], old.join('\n')).stderr).toContain('3,000 decisions have no time')
    expect(figures(`2027-01-04T09:00:00.123456789Z ${old[0]}`)[0].first).toBe(Date.parse('2027-01-04T09:00:00.123Z'))
  })
})

test('the text has the figures, and each cause with its remedy, on Node 20 too', () => {
  const { stdout, stderr, status } = report([], gzipSync(log), part('node20'))
  expect([status, stderr]).toEqual([0, ''])
  expect(stdout).toContain(`${counted(given).hits.toLocaleString('en')} hits in 3,000 requests`)
  expect(stdout).toMatch(/that the server holds \(server_history\): \d+ .*\n.*"threadId" names a conversation/)
})

describe('a log gives the same figures', () => {
  const each = (write) => lines.map(write).join('\n')
  test.each([
    ['with CRLF and a BOM', () => `\ufeff${log.replaceAll('\n', '\r\n')}`],
    ['in gzip, in two members', () => Buffer.concat([gzipSync(log.slice(0, 1001)), gzipSync(log.slice(1001))])],
    [
      "among other programs' lines",
      () => each((line) => `GET / 200\n{"outcome":"hit"}\n{"event":"purge"}\n\n\0\ufffd{\n${line}`),
    ],
    ['after the prefix of docker compose', () => each((line) => `\u001b[36mproxy-1  | \u001b[0m${line}`)],
    ['after that of kubectl', () => each((line) => `[pod/{rag}-7d9/proxy] 2030-01-01T00:00:00Z ${line}`)],
    ["inside Docker's own log", () => each((line) => JSON.stringify({ log: `${line}\n`, stream: 'stdout' }))],
    ["inside a logger's field", () => each((line) => `{"level":30,"decision":${line},"msg":"cache"}`)],
    ['out of order', () => lines.toReversed().join('\n')],
    ['with a last line that is cut short', () => log + lines[0].slice(0, -9)],
    ['after a line of 40 MB', () => `${'{"outcome'.repeat(4_500_000)}\n${log}`],
  ])('%s', (_, write) => expect(figures(write())).toEqual(figures(log)))

  test('from several files, one of them gzip and one standard input', () => {
    const [one, two, three] = [0, 1, 2].map((replica) => lines.filter((_, n) => n % 3 === replica).join('\n'))
    writeFileSync(join(project.folder, 'one.log'), one)
    writeFileSync(join(project.folder, 'two.log.1'), gzipSync(two))
    expect(figures(three, 'one.log', '-', 'two.log.1')).toEqual(figures(log))
  })

  test('as far as a gzip file that is still being written goes', () => {
    expect(figures(gzipSync(log).subarray(0, -2000))[0].requests).toBeGreaterThan(2500)
  })
})

test.each([
  [[], 'GET / 200\n', 'none of the 1 lines holds a decision'],
  [[], '', 'none of the 0 lines holds a decision'],
  [[], Buffer.from('\ufeff{}', 'utf16le'), 'UTF-16'],
  [['missing.log'], '', '"missing.log" cannot be read (ENOENT)'],
  [['--since', '4 January'], undefined, '--since must be a day or a time'],
  [['--tenants', 'a'], undefined, "Unknown option '--tenants'"],
  [['--html', 'no/such/folder.html'], undefined, 'cannot be written (ENOENT)'],
])('%j with a wrong input ends in a message that names the cause', (args, input, words) => {
  expect(report(args, input)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(words) })
})

describe('who was given what', () => {
  const listed = (input, ...args) =>
    report(['--json', ...args], input)
      .stdout.trim()
      .split('\n')
      .map(JSON.parse)
  const rowOf = ({ time, tenantId, principalId, hit, entryId, ids, version }) => ({
    ...{
      time: new Date(time).toISOString(),
      tenantId,
      principalId,
      given: hit ? 'cached' : 'fresh',
      entryId,
      route: 'ask',
    },
    sources: ids.map((id) => ({ id, version: `${version}` })),
  })

  test('from a source is listed in order of time, with its version, and not those it was withheld from', () => {
    const expected = given.filter(({ ids }) => ids.includes('salary-bands')).map(rowOf)
    const rows = listed(lines.toReversed().join('\n'), '--source', 'salary-bands')
    expect(rows.filter((row) => row.given !== 'refused')).toEqual(expected)
    expect(new Set(expected.map(({ sources }) => sources[0].version)).size).toBeGreaterThan(1)
  })

  test('to a person of one tenant is listed, also as text', () => {
    const args = ['--person', 'p1', '--tenant', 'marrowby']
    const expected = given.filter((it) => it.principalId === 'p1' && it.tenantId === 'marrowby').map(rowOf)
    expect(listed(log, ...args)).toEqual(expected)
    const [, first, ...rest] = report(args).stdout.trim().split('\n')
    expect([first.split('\t').slice(0, 4), rest.length]).toEqual([
      [expected[0].time, 'marrowby', 'p1', expected[0].given],
      expected.length - 1,
    ])
  })

  test('by nobody is said to be so', () => {
    expect(report(['--person', 'P1'])).toMatchObject({
      status: 0,
      stdout: '',
      stderr: expect.stringContaining('none of the 3,000'),
    })
  })
})

const hostileLog = () => {
  const sources = [{ id: HOSTILE, role: 'used', verdict: 'unreadable' }]
  const named = {
    tenantId: HOSTILE,
    principalId: HOSTILE,
    route: HOSTILE,
    requestId: HOSTILE,
    sourceIds: [HOSTILE, 'a'],
  }
  const missed = { ...named, outcome: 'miss', checks: [{ reason: 'source_unreadable', sources }] }
  const others = [
    { ...missed, reason: HOSTILE },
    { ...missed, reason: 'tool_ran', detail: `"${HOSTILE}"` },
    { ...named, saved: HOSTILE, time: 1e99 },
  ]
  return log + others.map((change) => `${changed(aHit(), change)}\n`.repeat(400)).join('')
}

test.each([[[]], [['--source', 'a']], [['--json']]])('names from a log stay text on a terminal, with %j', (args) => {
  const { stdout } = report(args, hostileLog())
  expect([stdout.includes('onerror'), stdout.match(/[^\t\n -~]/g)]).toEqual([true, null])
})

describe('the page', () => {
  let browser
  beforeAll(async () => {
    browser = await launchChromium()
    expect(report(['--html', 'report.html'], hostileLog()).status).toBe(0)
  })
  afterAll(() => browser.close())

  test.each([
    ['light', 1200, 'screen', 16],
    ['dark', 1200, 'screen', 16],
    ['light', 360, 'screen', 16],
    ['light', 320, 'screen', 32],
    ['dark', 700, 'print', 16],
  ])(
    'in %s at %i px on %s with text of %i px loads nothing, fits, keeps names as text and passes axe',
    async (colorScheme, width, media, fontSize) => {
      const [page, requests] = [await browser.newPage({ viewport: { width, height: 800 }, bypassCSP: true }), []]
      onTestFinished(() => page.close())
      page.on('request', (request) => requests.push(request.url()))
      await page.emulateMedia({ colorScheme, media })
      await page.goto(pathToFileURL(join(project.folder, 'report.html')).href)

      await page.addStyleTag({ content: `html { font-size: ${fontSize}px }` })
      expect(await page.locator('h2').allTextContents()).toEqual([
        'Why requests did not hit',
        'The highest hit rate that other settings could have given',
        'Hits over time',
        'Leaks prevented',
        'Tenants',
        'What these figures lack',
      ])
      expect([
        requests.length,
        await page.locator('img, script').count(),
        await page.locator('svg:visible').count(),
      ]).toEqual([1, 0, 1])
      expect(await page.locator('main').innerText()).toContain('<img src=x onerror=alert(1)>')
      expect(await page.locator('main').innerText()).not.toMatch(/\b(TTL|origin)\b/)
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width)
      await page.evaluate(axe.source)
      const { violations } = await page.evaluate(() => window.axe.run())
      expect(violations.map(({ id, nodes }) => [id, nodes[0].html])).toEqual([])
    },
  )
})

test('a table of refusals that is cut says so, and still adds up', () => {
  const refusing = (id) => ({
    checks: [{ reason: 'source_unreadable', sources: [{ id, role: 'used', verdict: 'unreadable' }] }],
  })
  const input = Array.from({ length: 14 }, (_, n) => changed(aHit(), refusing(`doc ${n}`))).join('\n')
  const [{ leaksPrevented, refusedSources }] = figures(input)
  expect([leaksPrevented, refusedSources.length, refusedSources.at(-1)]).toEqual([
    14,
    11,
    { tenantId: null, ids: null, refusals: 4 },
  ])
})

test('a log of one minute is drawn by the second', () => {
  const input = lines.slice(0, 60).map((line, n) => changed(line, { time: 1e12 + 1000 * n }))
  expect(figures(input.join('\n'))[0].overTime).toHaveLength(60)
})

test('--html replaces a page, and never a log', () => {
  writeFileSync(join(project.folder, 'kept.log'), log)
  for (const args of [
    ['kept.log', '--html', 'kept.log'],
    ['--html', 'kept.log'],
  ]) {
    expect(report(args)).toMatchObject({ status: 1, stderr: expect.stringContaining('no web page') })
  }
  expect(report(['kept.log']).stdout).toBe(report([]).stdout)
  expect([1, 2].map(() => report(['--html', 'twice.html']).status)).toEqual([0, 0])
})

test.each(['=1+1', ' +1', '@SUM(1)', '"open'])("a client's %j stays text in the audit", (requestId) => {
  const { stdout } = report(['--person', JSON.parse(aHit()).principalId], changed(aHit(), { requestId }))
  expect(stdout.split('\n')[1].split('\t')).toContain(`'${requestId}`)
})
