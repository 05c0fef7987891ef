// Why requests missed, and what other settings could have saved, from the log alone.
import { createHash } from 'node:crypto'
import { createGate } from 'mayread'
import { describe, expect, test } from 'vitest'
import { asking, modelWorld } from '../../support/model-calls.js'
import { plantedWeek, playPlanted } from '../../support/planted.js'
import { causesIn, runReport, summariesOf } from '../../support/report.js'
import { ann, bob, SECRET, world } from '../../support/world.js'

const WEEK = plantedWeek(1500)
const PLANTED = {}
for (const { cause } of WEEK) if (cause !== 'hit') PLANTED[cause] = (PLANTED[cause] ?? 0) + 1

const logOf = ({ events }) => events.map((decision) => JSON.stringify(decision)).join('\n')
const json = (fields) => ({ body: JSON.stringify({ question: 'How much leave?', ...fields }) })
const person = (n) => ({ tenantId: 'acme', principalId: `p${n}` })

describe('a week with planted causes', () => {
  test.each([
    ['in memory', {}],
    ['in a store that forgets what has expired', { forgets: true }],
    ['in shadow mode', { mode: 'shadow' }],
  ])('has those very counts, %s', async (_, options) => {
    const { log } = await playPlanted(WEEK, options)
    expect(causesIn(summariesOf(log)[0])).toEqual(PLANTED)
    expect(summariesOf(log.split('\n').reverse().join('\n'))).toEqual(summariesOf(log))
  })

  test('hits under each setting of the table as often as its bound says, but for the purges', async () => {
    const [{ bounds }] = summariesOf((await playPlanted(WEEK)).log)
    expect(new Set(bounds.map(({ hits }) => hits)).size).toBe(6)
    for (const { hits, ...settings } of bounds) {
      const real = await playPlanted(WEEK, settings)
      expect(real.hits).toBe(hits - PLANTED.purged)
      // The log of those settings gives the same table.
      expect(summariesOf(real.log)[0].bounds).toEqual(bounds)
    }
  })

  test('is told of the lifetime and of sharing, and not of sharing once that is on', async () => {
    const { stdout } = runReport((await playPlanted(WEEK)).log)
    expect(stdout).toMatch(/kept for 5 minutes, by the setting ttlSeconds/)
    expect(stdout).toMatch(/The setting share decides.*Kept for 1 day, shared within the tenant: at most.*upper bound/s)
    expect(runReport((await playPlanted(WEEK, { share: 'tenant', explain: true })).log).stdout).not.toMatch(
      /The setting share|explain/,
    )
  })

  test('as 0.2.0 logged it still reads, and the report says what it lacks', async () => {
    const old = (await playPlanted(WEEK)).log.split('\n').map((line) => {
      const { level, digests, settings, expiresAt, hasReceipt, guardIds, ...decision } = JSON.parse(line)
      return JSON.stringify(decision)
    })
    const [summary] = summariesOf(old.join('\n'))
    const { first_ask, colleague_asked, other_inputs, ...others } = PLANTED
    expect(causesIn(summary)).toEqual({ ...others, no_entry: first_ask + colleague_asked + other_inputs })
    expect(summary.bounds).toEqual([])
    expect(runReport(old.join('\n')).stdout).toContain('lacked the digests')
  })

  test('many times over is sampled, which is said, and gives nearly the same shares', async () => {
    const { log } = await playPlanted(WEEK)
    const copyOf = (n) =>
      log.replace(/(?<="(?:question|inputs|own)":")\w+/g, (digest) =>
        createHash('md5').update(`${n} ${digest}`).digest('hex').slice(0, 12),
      )
    const COPIES = 50
    const long = Array.from({ length: COPIES }, (_, n) => copyOf(n)).join('\n')
    const [[whole], [sampled]] = [summariesOf(log), summariesOf(long)]
    expect([whole.sample, sampled.sample < 1]).toEqual([undefined, true])
    for (const [cause, count] of Object.entries(PLANTED))
      expect(causesIn(sampled)[cause] / COPIES / count).toBeCloseTo(1, 1)
    for (const [at, { hits }] of whole.bounds.entries())
      expect(sampled.bounds[at].hits / COPIES / hits).toBeCloseTo(1, 1)
    expect(runReport(long).stdout).toContain('are estimates, from a sample')
  })
})

test.each([
  ['a known place', (n) => json({ sentAt: n })],
  ['a place of its own', (n) => ({ body: JSON.stringify({ frage: 'Urlaub?', sentAt: n }) })],
])(
  'one question in %s with a changing field is no new question, and what is on is not recommended',
  async (_, request) => {
    const w = world({ mode: 'shadow', share: 'tenant' })
    w.route({ match: 'wording' })
    for (let n = 0; n < 300; n++) await w.ask(n % 2 ? ann : bob, request(n))
    const [summary] = summariesOf(logOf(w))
    expect(causesIn(summary)).toEqual({ first_ask: 1, other_inputs: 299 })
    expect(summary.causes[0]).toMatchObject({
      fields: [{ name: 'body.sentAt', requests: 299 }],
      advice: [expect.stringContaining('add ignore: ["sentAt"]')],
    })
    expect(runReport(logOf(w)).stdout).not.toMatch(/wording|The setting share|explain/)
  },
)

test('a field that may shape the answer is named, with no line to paste', async () => {
  const w = world({ explain: true })
  for (let n = 0; n < 20; n++) await w.ask(ann, json({ persona: `p${n}` }))
  const { stdout } = runReport(logOf(w))
  expect([stdout.includes('19 differed in the field "persona"'), stdout.includes('ignore')]).toEqual([true, false])
})

test('without explain, another wording is still a repeat, and the report says how to learn more', async () => {
  const w = world()
  for (const question of ['How much leave?', 'how much leave', 'How much pay?']) await w.ask(ann, json({ question }))
  expect(causesIn(summariesOf(logOf(w))[0])).toEqual({ first_ask: 2, other_inputs: 1 })
  expect(runReport(logOf(w)).stdout).toContain('explain: true')
})

test("a colleague's repeat that sharing could not serve gets that reason, and no bound counts it", async () => {
  for (const share of ['tenant', 'principal']) {
    const w = world({ share })
    w.authorize = (_, ids) => ids
    w.origin = (_, { used }) => used(['a']) ?? Response.json('yes')
    for (let n = 0; n < 4; n++) await w.ask(person(n))
    const [{ causes, bounds }] = summariesOf(logOf(w))
    expect([causes[0].reason, bounds.at(-1).hits]).toEqual(['colleague_asked', 0])
    if (share === 'tenant') expect(causes[0].advice).toEqual([expect.stringContaining('must list what was withheld')])
  }
})

test('a route that names no source is told so, and one whose search found nothing is not', async () => {
  const w = world()
  w.origin = async ({ url }, { filter }) => {
    if (url.endsWith('found')) await filter(['a'])
    return Response.json('yes')
  }
  for (const path of ['silent', 'ask?found', 'ask?nothing']) await w.ask(ann, { url: `https://rag.test/${path}` })
  const [summary] = summariesOf(logOf(w))
  expect(causesIn(summary)).toEqual({ first_ask: 1, no_match: 1, no_sources: 1 })
  expect(summary.causes.flatMap(({ advice }) => advice)).toEqual([
    expect.stringMatching(/^On the route "\/silent", .*context\.filter/),
  ])
})

test("an answer's own max-age is named as the cause, and bounds the table", async () => {
  const w = world({ ttlSeconds: 3600 })
  w.answerWith(() => Response.json('yes', { headers: { 'cache-control': 'max-age=60' } }))
  for (let n = 0; n < 10; n++, w.time += 120_000) await w.ask()
  const [summary] = summariesOf(logOf(w))
  expect([causesIn(summary), summary.bounds.at(-1).hits]).toEqual([{ first_ask: 1, max_age_passed: 9 }, 0])
})

test('requests from before --since still explain those after it', async () => {
  const w = world()
  for (let n = 0; n < 5; n++, w.time += 400_000) await w.ask(person(n))
  const [summary] = summariesOf(logOf(w), '--since', w.events[2].time)
  expect([causesIn(summary), summary.bounds.at(-1).hits]).toEqual([{ colleague_asked: 3 }, 3])
})

test('in shadow mode, requests at the same moment are not blamed on the store', async () => {
  const w = world({ mode: 'shadow' })
  await Promise.all([w.ask(), w.ask(), w.ask()])
  expect(causesIn(summariesOf(logOf(w))[0])).toEqual({ first_ask: 1, being_made: 2 })
})

test('a cause that has been mended gets no remedy, and a log that is given twice a warning', async () => {
  const w = world({ explain: true })
  for (let n = 0; n < 130; n++, w.time += 1000) {
    if (n === 30) w.route({ ignore: ['sentAt'] })
    await w.ask(ann, json({ sentAt: n }))
  }
  expect(runReport(logOf(w))).toMatchObject({ stdout: expect.not.stringContaining('ignore'), stderr: '' })
  expect(runReport(`${logOf(w)}\n${logOf(w)}`).stderr).toContain('overlap')
})

describe('model calls', () => {
  const withSystem = (content, ...more) => ({
    body: { model: 'm', messages: [{ role: 'system', content }, ...asking().messages, ...more] },
  })

  test('that never repeat are told which message differs', async () => {
    const w = modelWorld({ explain: true })
    for (let n = 0; n < 6; n++) await w.call(ann, withSystem(`It is 09:0${n}.`))
    expect(runReport(logOf(w)).stdout).toMatch(
      /5 differed in message 1 \(system\) of the prompt\.\n.*a time or a person's name/,
    )
    expect(w.advice).toEqual([expect.stringContaining('body.messages.0 (system).content')])
    expect(w.advice[0] + logOf(w)).not.toMatch(/09:0\d\.|ignore/)
  })

  test('with other documents are no fault', async () => {
    const w = modelWorld({ explain: true })
    w.authorize = (_, ids) => ids
    for (let n = 0; n < 6; n++) await w.call(ann, { ...withSystem(`Document ${n}`), sources: [`${n}`] })
    const [{ causes }] = summariesOf(logOf(w))
    expect([w.advice, causes[0].advice, causes[0].fields]).toEqual([[], [], [{ name: 'sources', requests: 5 }]])
  })

  test('have causes of their own, and a further step of a tool loop is a new question', async () => {
    const w = modelWorld()
    const own = { share: 'principal', ...withSystem('Hello') }
    await w.hits([ann, own], [ann, withSystem('Hello', { role: 'tool', content: '25' })], [bob, own])
    w.time += 86_400_000
    await w.call(ann, own)
    const [summary] = summariesOf(logOf(w))
    expect([summary.level, causesIn(summary)]).toEqual(['model', { first_ask: 2, colleague_asked: 1, expired: 1 }])
    expect(summary.bounds.map(({ hits }) => hits)).toEqual([0, 1, 0, 1, 1, 2])
  })
})

describe('digests', () => {
  async function digestsOf(secret, tenantId, principalId = 'ann') {
    let digests
    const gate = createGate({
      authorize: (_, ids) => ids,
      secret,
      share: 'tenant',
      onDecision: (it) => ({ digests } = it),
    })
    await gate.wrap('ask', (_, { filter }) => filter(['a']))({ tenantId, principalId }, 'How much leave?')
    return Object.values(digests)
  }

  test('are the same on another server with that secret', async () => {
    expect(await digestsOf(SECRET, 'acme')).toEqual(await digestsOf(SECRET, 'acme'))
  })

  test('have nothing in common across tenants or secrets', async () => {
    const all = [
      await digestsOf(SECRET, 'acme'),
      await digestsOf(SECRET, 'bolt'),
      await digestsOf(`${SECRET}2`, 'acme'),
    ]
    expect(new Set(all.flat()).size).toBe(15)
  })

  test('from several secrets are said to hide repeats', async () => {
    const worlds = [world({ secret: SECRET }), world({ secret: `${SECRET}2` })]
    for (const w of worlds) await w.ask()
    expect(runReport(worlds.map(logOf).join('\n')).stdout).toContain('several secrets')
  })
})
