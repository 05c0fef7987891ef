import { describe, expect, test } from 'vitest'
import {
  ann,
  bob,
  cat,
  deferred,
  fail,
  mapStore,
  never,
  openBody,
  SECRET,
  sleep,
  until,
  world,
} from '../../support/world.js'

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n))

/** The first call to the origin waits for `w.lead`. The later ones wait until `together` of them are there. */
function led(options, together = 1) {
  let lookups = 0
  const revisions = () => {
    lookups++
    return w.revisions ?? {}
  }
  const w = world({ timeoutMs: 600_000, revisions, ...options })
  const all = deferred()
  w.lead = deferred()
  w.origin = async (_, { filter }) => {
    const number = ++w.calls
    const sources = await filter(['a', 'b'])
    if (number === 1) return (await w.lead.promise)?.() ?? Response.json({ number, sources })
    if (number > together) all.resolve()
    await all.promise
    return Response.json({ number, sources })
  }
  /** Starts the leader, then the others, and resolves when those have missed and are waiting. */
  w.gather = async (leader, others, init) => {
    const first = w.ask(leader, init)
    first.catch(() => {})
    await until(() => w.asked.length === 1)
    lookups = 0
    const waiting = Promise.all(others.map((who) => w.ask(who)))
    await until(() => lookups >= others.length)
    await new Promise((resolve) => setTimeout(resolve))
    return { first, waiting }
  }
  return w
}

describe.each([
  ['memory', () => ({})],
  ['a sealed store', () => ({ store: mapStore(), secret: SECRET })],
])('in %s', (_, storage) => {
  test('100 requests at once make one origin call, and each is checked', async () => {
    const w = world({ ...storage(), timeoutMs: 600_000 })
    const responses = await Promise.all(times(100, () => w.send(ann)))
    const texts = await Promise.all(responses.map((response) => response.text()))
    expect([w.calls, new Set(texts).size, w.events.length]).toEqual([1, 1, 100])
    // The leader's filter and checkFresh, and one for each of the others.
    expect(w.asked).toHaveLength(2 + 99)
  })

  test('100 people who share make one origin call', async () => {
    const w = world({ ...storage(), share: 'tenant', timeoutMs: 600_000 })
    await Promise.all(times(100, (n) => w.ask({ ...ann, principalId: `${n}` })))
    expect(w.calls).toBe(1)
  })

  test('different questions at once, on a cold cache, are all kept', async () => {
    const w = world({ ...storage(), timeoutMs: 600_000 })
    const round = () => Promise.all(times(20, async (n) => (await w.ask(ann, { body: `${n}` })).hit))
    expect([await round(), await round()]).toEqual([Array(20).fill(false), Array(20).fill(true)])
  })
})

test('a request whose store read outlasts the leader does not call the origin again', async () => {
  const [store, slow] = [mapStore(), deferred()]
  const w = world({ store, secret: SECRET, timeoutMs: 600_000 })
  const { get } = store
  store.get = async (keys) => {
    store.get = get
    const stale = await get(keys)
    return slow.promise.then(() => stale)
  }
  const late = w.ask()
  await until(() => store.gets === 1)
  await w.ask()
  slow.resolve()
  expect([(await late).hit, w.calls]).toEqual([true, 1])
})

test('people who do not share do not wait for each other', async () => {
  const w = led()
  const { waiting } = await w.gather(ann, [bob])
  expect(JSON.parse((await waiting)[0].text).number).toBe(2)
  w.lead.resolve()
})

test('a waiter who lost access meanwhile does not get that answer', async () => {
  const w = led({ share: 'tenant' })
  const { waiting } = await w.gather(ann, [bob, cat])
  w.grants.bob = ['a']
  w.lead.resolve()
  expect((await waiting).map(({ text }) => JSON.parse(text))).toEqual([
    { number: 2, sources: ['a'] },
    { number: 1, sources: ['a', 'b'] },
  ])
  expect(
    w.events
      .filter((event) => event.coalesced)
      .map(({ reason }) => reason)
      .sort(),
  ).toEqual(['released', 'source_unreadable'])
})

test.each([
  ['a purge', (w) => w.gate.purge({ tenantId: 'acme' })],
  ['a new revision', (w) => Object.assign(w, { revisions: { policyRevision: '2' } })],
  ['the end of the TTL', (w) => Object.assign(w, { time: w.time + 300_000 })],
])('%s while a request waits denies it that answer', async (_, change) => {
  const w = led()
  const { waiting } = await w.gather(ann, [ann])
  await change(w)
  w.lead.resolve()
  expect(JSON.parse((await waiting)[0].text).number).toBe(2)
})

test("a leader's private answer goes to its own waiters alone", async () => {
  const w = led({ share: 'tenant' })
  const { waiting } = await w.gather(ann, [ann, bob])
  w.lead.resolve(() => new Response('for ann', { headers: { 'cache-control': 'private' } }))
  expect((await waiting).map(({ text }) => text === 'for ann')).toEqual([true, false])
})

// Each waiter's origin call ends when all five have begun, so waiters in a queue would hang.
describe('waiters go to the origin side by side', () => {
  const fresh = async (waiting) => (await waiting).map(({ text }) => JSON.parse(text).number).sort()

  test.each([
    ['fails', fail],
    ['answers 500', () => new Response('no', { status: 500 })],
    ['is cut short', () => Response.json({ finish_reason: 'length' })],
    ['is blocked', () => new Response('x', { headers: { 'mayread-receipt': '{"used":["c"]}' } })],
    [
      'streams on with an answer that cannot be stored',
      () => new Response(openBody().stream, { headers: { vary: '*' } }),
    ],
  ])('after a leader that %s', async (_, reply) => {
    const w = led({}, 5)
    const { waiting } = await w.gather(ann, Array(5).fill(ann))
    w.lead.resolve(reply)
    expect(await fresh(waiting)).toEqual([2, 3, 4, 5, 6])
  })
})

describe('one of 1,000 waiters leads', () => {
  const numbers = async (waiting) => new Set((await waiting).map(({ text }) => JSON.parse(text).number))

  test('after the first caller hangs up; and once the TTL passes, the next call is fresh', async () => {
    const [w, client] = [led(), new AbortController()]
    const { waiting } = await w.gather(ann, Array(1000).fill(ann), { signal: client.signal })
    client.abort()
    expect([await numbers(waiting), w.calls]).toEqual([new Set([2]), 2])
    w.time += 300_000
    expect(JSON.parse((await w.ask()).text).number).toBe(3)
    w.lead.resolve()
  })

  test('each time that the reader of a stream presses Stop', async () => {
    const w = world({ timeoutMs: 600_000 })
    const ask = w.gate.stream('ask', async function* (_, { filter, complete }) {
      const number = ++w.calls
      yield* await filter(['a'])
      if (number < 3) await never()
      complete()
    })
    async function read() {
      const { chunks, hit } = await ask(ann, 'q')
      const reader = chunks.getReader()
      await reader.read()
      if (!hit && w.calls < 3) await sleep(50).then(() => reader.cancel())
      return hit
    }
    const hits = await Promise.all(Array.from({ length: 1000 }, read))
    expect([hits.filter(Boolean).length, w.calls]).toEqual([997, 3])
  })
})

test.each([
  ['keepPrivate', (context) => context.keepPrivate(), {}],
  ['an unknown withheld', (context) => context.used(['a']), {}],
  ['a private receipt', () => {}, { 'mayread-receipt': '{"used":[],"withheld":[],"private":true}' }],
  ['Cache-Control: private', () => {}, { 'cache-control': 'private' }],
])("after %s, others do not wait for an answer, and the asker's requests still do", async (_, mark, headers) => {
  const [w, body] = [world({ share: 'tenant', timeoutMs: 600_000 }), openBody()]
  w.answerWith((context) => {
    mark(context)
    context.complete()
    return new Response(w.calls === 1 ? body.stream : 'own', { headers })
  })
  const first = await w.send(ann)
  const again = w.ask(ann)
  expect((await w.ask(bob)).text).toBe('own')
  expect(w.last).toMatchObject({ principalId: 'bob', coalesced: false })
  body.write('slow')
  body.close()
  expect([await first.text(), (await again).text, w.calls]).toEqual(['slow', 'slow', 2])
})

test('after noStore, nobody waits for an answer', async () => {
  const w = world({ timeoutMs: 600_000 })
  w.answerWith(({ noStore }) => (w.calls === 1 ? (noStore() ?? never()) : new Response('own')))
  w.send(ann)
  await until(() => w.asked.length === 1)
  expect((await w.ask()).text).toBe('own')
})
