import { afterEach, describe, expect, test, vi } from 'vitest'
import { ann, bob, deferred, fail, mapStore, never, SECRET, until, world } from '../../support/world.js'

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n))
const skip = (ms) => vi.setSystemTime(Date.now() + ms)

afterEach(() => void vi.useRealTimers())

describe('a store that keeps failing', () => {
  function failing(how, options) {
    vi.useFakeTimers({ toFake: ['Date'] })
    const store = mapStore()
    const state = { isDown: true, reads: 0 }
    const get = async (keys) => ++state.reads && (state.isDown ? how() : store.get(keys))
    return [world({ store: { ...store, get }, secret: SECRET, ...options }), state, store]
  }

  test('is left alone, probed now and then, and used again once it answers', async () => {
    const [w, state] = failing(fail)
    expect(await w.hits(...times(100, () => ann))).not.toContain(true)
    expect([state.reads, w.last]).toMatchObject([8, { status: 200, reason: 'store_failed', notStored: 'store_failed' }])
    skip(1000)
    await w.hits(ann, ann, ann)
    expect(state.reads).toBe(9)
    state.isDown = false
    skip(1100)
    expect(await w.hits(ann, ann)).toEqual([false, true])
  })

  test('has a bounded number of reads pending, however many requests come at once', async () => {
    const [w, state] = failing(never, { timeoutMs: 200 })
    const ask = w.gate.wrap('ask', (n) => n)
    const replies = await Promise.all(times(2000, (n) => ask(ann, n)))
    expect(replies.map(({ value }) => value)).toEqual(times(2000, (n) => n))
    expect(state.reads).toBeLessThan(256 + 8)
  })

  test('is still tried by a purge', async () => {
    const [w, state] = failing(fail)
    state.isDown = false
    await w.ask()
    state.isDown = true
    await w.hits(...times(10, () => ann))
    await w.gate.purge({ tenantId: 'acme' })
    state.isDown = false
    skip(1000)
    expect([(await w.ask()).hit, w.last.reason]).toEqual([false, 'purged'])
  })

  test('to write is still read', async () => {
    const store = mapStore()
    const w = world({ store, secret: SECRET, timeoutMs: 60_000 })
    await w.ask()
    store.set = async () => fail()
    await Promise.all(times(20, (n) => w.ask(ann, { body: `${n}` })))
    expect((await w.ask()).hit).toBe(true)
  })
})

test('a healthy store loses no hit to the bound on pending calls', async () => {
  const w = world({ store: mapStore(), secret: SECRET, timeoutMs: 60_000 })
  const ask = w.gate.wrap('ask', (_, { filter }) => filter(['a']))
  await ask(ann, 'q')
  expect((await Promise.all(times(1000, () => ask(ann, 'q')))).filter(({ hit }) => !hit)).toEqual([])
})

describe('while the authorizer is down', () => {
  function withReceipts(options) {
    const w = world({ timeoutMs: 20, ...options })
    w.origin = ({ url }) =>
      new Response(`${++w.calls}`, url.endsWith('/ask') ? { headers: { 'mayread-receipt': '{"used":["a"]}' } } : {})
    let asked = 0
    w.statuses = async (count, who = ann, init = {}) => {
      const all = []
      while (all.length < count) all.push((await w.ask(who, { body: `${asked++}`, ...init })).status)
      return [...new Set(all)]
    }
    return w
  }

  test.each([never, fail])('no answer leaves unchecked, and the next request after it is served', async (down) => {
    const w = withReceipts()
    const { authorize } = w
    w.authorize = down
    expect([await w.statuses(5), w.last]).toMatchObject([[503], { outcome: 'blocked', reason: 'authorizer_failed' }])
    w.authorize = authorize
    expect(await w.statuses(1)).toEqual([200])
  })

  test('a stored question gets the same refusal as a new one', async () => {
    const w = withReceipts()
    await w.ask()
    w.authorize = fail
    await w.statuses(3)
    const [stored, cold] = [await w.ask(), await w.ask(ann, { body: 'new' })]
    expect([stored.status, [...stored.headers], stored.text]).toEqual([503, [...cold.headers], cold.text])
  })

  test.each([
    ['a route that names no source', {}, { url: 'https://rag.test/health' }],
    ['shadow mode', { mode: 'shadow' }, {}],
    ['a gate without checkFresh', { checkFresh: false }, {}],
  ])('%s is served', async (_, options, init) => {
    const w = withReceipts(options)
    await w.ask()
    w.authorize = fail
    await w.hits(ann, ann, ann, ann)
    expect(await w.statuses(5, ann, init)).toEqual([200])
  })

  test('for one person, nobody else is refused', async () => {
    const w = withReceipts()
    w.authorize = ({ principalId }, ids) => (principalId === 'bob' ? fail() : ids)
    expect([await w.statuses(10, bob), await w.statuses(2, ann)]).toEqual([[503], [200]])
  })

  test('for one id, other answers are served', async () => {
    const w = withReceipts()
    w.authorize = (_, ids) => (ids.includes('a') ? fail() : ids)
    await w.statuses(5)
    w.origin = () => new Response('other', { headers: { 'mayread-receipt': '{"used":["b"]}' } })
    expect(await w.statuses(3)).toEqual([200])
  })
})

describe('with no onError', () => {
  afterEach(() => void vi.restoreAllMocks())
  const secretly = () => {
    throw Object.assign(new TypeError('the pay of Ben'), { code: 'ECONNREFUSED' })
  }

  test.each([
    ['authorize', 'TypeError ECONNREFUSED', { authorize: secretly }, {}],
    ['authorize', 'MayreadError authorizer_failed', { authorize: () => {} }, {}],
    ['identify', 'TypeError ECONNREFUSED', {}, { identify: secretly }],
    ['identify', 'MayreadError invalid_principal', {}, { identify: () => ({ tenant: 'acme' }) }],
    ['store', 'TypeError ECONNREFUSED', { store: { get: secretly, set: secretly }, secret: SECRET }, {}],
  ])('a failure of %s is printed once a minute, as %s and with no message', async (part, code, options, route) => {
    vi.useFakeTimers({ toFake: ['Date'] })
    const [w, print] = [world(options), vi.spyOn(console, 'error').mockImplementation(() => {})]
    w.route(route)
    await w.hits(ann, ann, ann)
    expect(print.mock.calls).toEqual([
      [`mayread: ${part} failed with ${code}. Give createGate an onError to see the error.`],
    ])
    skip(60_000)
    await w.ask()
    expect(print).toHaveBeenCalledTimes(2)
  })
})

describe('generations', () => {
  test.each([1, 300])('live for ten times a TTL of %i s', async (ttlSeconds) => {
    const store = mapStore()
    const w = world({ store, secret: SECRET, ttlSeconds, timeoutMs: 60_000 })
    await w.ask()
    await w.gate.purge({ tenantId: 'acme', only: 'answers' })
    expect(store.sets.map((it) => it.ttlSeconds / ttlSeconds)).toEqual([10, 10, 10, 1, 10])
    await w.gate.purge({ tenantId: 'acme' })
    expect(store.sets.slice(5).map((it) => it.ttlSeconds)).toEqual([10 * 86_400, 10 * ttlSeconds])
  })

  /** Two processes on one store, of which the second has read that it is empty, and goes on when it is told to. */
  async function racing() {
    const [store, late] = [mapStore(), deferred()]
    store.setIfAbsent = async (key, value) => !store.map.has(key) && Boolean(store.map.set(key, value))
    const slow = { ...store, get: (keys) => store.get(keys).then((values) => late.promise.then(() => values)) }
    const [one, other] = [store, slow].map((it) => world({ store: it, secret: SECRET, timeoutMs: 60_000 }))
    const asking = other.ask(ann, { body: 'other' })
    await until(() => store.gets === 1)
    return { one, store, goOn: () => late.resolve() ?? asking }
  }

  test("of processes that start together do not end each other's entries", async () => {
    const { one, goOn } = await racing()
    await one.ask()
    await goOn()
    expect([(await one.ask()).hit, (await one.ask(ann, { body: 'other' })).hit]).toEqual([true, true])
  })

  test('that are written late undo no purge', async () => {
    const { one, goOn } = await racing()
    await one.ask()
    await one.gate.purge({ tenantId: 'acme' })
    await goOn()
    expect([(await one.ask()).hit, one.last.reason]).toEqual([false, 'purged'])
  })

  test('that are damaged are replaced, also where the store writes only what is absent', async () => {
    const { one, store, goOn } = await racing()
    await goOn()
    for (const key of store.map.keys()) store.map.set(key, new Uint8Array(45))
    expect(await one.hits(ann, ann)).toEqual([false, true])
  })
})

test("an entry lives no longer than the reading gate's TTL", async () => {
  const store = mapStore()
  const [writer, reader] = [86_400, 60].map((ttlSeconds) =>
    world({ store, secret: SECRET, ttlSeconds, timeoutMs: 60_000 }),
  )
  await writer.ask()
  reader.answerWith(() => new Response('not stored', { status: 500 }))
  const hitsAt = async (seconds) => {
    reader.time = writer.time + 1000 * seconds
    return (await reader.ask()).hit
  }
  expect([await hitsAt(59), await hitsAt(60), await hitsAt(86_399), reader.last.reason]).toEqual([
    true,
    false,
    false,
    'expired',
  ])
})
