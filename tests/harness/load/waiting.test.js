// The gate's timers and clock move only when a test moves them, so a slow machine changes nothing.
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { ann, bob, fail, mapStore, never, openBody, SECRET, sleep, world } from '../../support/world.js'

beforeEach(
  () => void vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] }),
)
afterEach(() => void vi.useRealTimers())

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n))
const person = (n) => ({ ...ann, principalId: `p${n}` })
const pass = (ms) => vi.advanceTimersByTimeAsync(ms)

async function turnsUntil(condition) {
  while (!condition()) await pass(0)
}

/** A gate whose origin filters, and then takes 15 s. `w.crowd` resolves once those people have missed. */
function slowWorld(options) {
  let lookups = 0
  const w = world({ revisions: () => ++lookups && {}, ...options })
  w.origin = async (_, { filter }) => {
    w.calls++
    const sources = await filter(w.candidates)
    await sleep(15_000)
    return Response.json(sources.length > 0 ? sources : 'nothing found')
  }
  w.crowd = async (people, init) => {
    const before = lookups
    const replies = Promise.all(people.map((who) => w.ask(who, init)))
    await turnsUntil(() => lookups >= before + people.length)
    await pass(0)
    return { replies }
  }
  return w
}

const hits = (replies) => replies.filter(({ hit }) => hit).length

test('100 identical requests wait for an origin that is silent for 15 s', async () => {
  const w = slowWorld()
  const { replies } = await w.crowd(times(100, () => ann))
  await pass(15_000)
  expect([hits(await replies), w.calls]).toEqual([99, 1])
})

test.each([
  ['named its sources', {}, ({ filter }) => filter(['a'])],
  ['may yet run a tool', { tools: ['search'] }, () => {}],
])('and for a stream of 35 s that has %s', async (_, route, begin) => {
  const [w, body] = [slowWorld(), openBody()]
  w.route(route)
  w.origin = async (_, context) => {
    Object.assign(w, { context }).calls++
    await begin(context)
    context.complete()
    return new Response(body.stream)
  }
  const { replies } = await w.crowd(times(100, () => ann))
  body.write(route.tools ? 'data: {"type":"tool_call","name":"search"}\n\ndata: {"text":"Yes"}\n\n' : 'text')
  await pass(35_000)
  await w.context.filter(['a'])
  body.close()
  expect([hits(await replies), w.calls]).toEqual([99, 1])
})

test.each([
  [{}, 60_000],
  [{ timeoutMs: 3000 }, 90_000],
  [{ limits: { waitMs: 500 } }, 500],
])('with %j they give up on a leader that hangs after %i ms, and go side by side', async (options, ms) => {
  const w = slowWorld(options)
  w.origin = () => ++w.calls && never()
  await w.crowd(times(6, () => ann))
  await pass(ms - 1)
  expect(w.calls).toBe(1)
  await pass(1)
  await turnsUntil(() => w.calls === 6)
})

test.each([
  ['has sent text', {}, 'text'],
  ['answers a GET', { method: 'GET' }, undefined],
])('nobody waits past twice timeoutMs for a stream that %s and names no source', async (_, init, text) => {
  const [w, body] = [slowWorld(), openBody()]
  w.origin = () => new Response(++w.calls === 1 ? body.stream : 'own')
  if (text) body.write(text)
  await w.send(ann, init)
  const { replies } = await w.crowd([ann], init)
  await pass(1999)
  expect(w.calls).toBe(1)
  await pass(1)
  expect((await replies)[0].text).toBe('own')
})

test('waiters that hang up leave at once, and call nothing', async () => {
  const [w, clients] = [slowWorld(), new AbortController()]
  const leader = await w.crowd([ann])
  const { replies } = await w.crowd(
    times(9, () => ann),
    { signal: clients.signal },
  )
  await pass(2000)
  clients.abort()
  await replies
  expect(w.events).toMatchObject(times(9, () => ({ outcome: 'blocked', reason: 'aborted', coalesced: true })))
  await pass(120_000)
  expect([(await leader.replies)[0].status, w.calls, w.asked.length]).toEqual([200, 1, 2])
})

test.each([
  ['has another view', (w) => Object.assign(w.grants, { bob: ['a'] }), () => {}, 30_000],
  ['may read nothing', (w) => Object.assign(w.grants, { bob: [] }), () => {}, 30_000],
  ['is purged while they wait', () => {}, (w) => w.gate.purge({ tenantId: 'acme' }), 30_000],
])('if the leader %s, 100 waiters with one view make one more call', async (_, before, during, ms) => {
  const w = slowWorld({ share: 'tenant' })
  before(w)
  await w.crowd([bob])
  const { replies } = await w.crowd(times(100, person))
  await during(w)
  await pass(ms)
  expect([hits(await replies), w.calls]).toEqual([99, 2])
  expect(new Set((await replies).map(({ text }) => text))).toEqual(new Set(['["a","b"]']))
})

test('nobody waits for a leader that began before a purge', async () => {
  const w = slowWorld()
  await w.crowd([ann])
  await w.gate.purge({ tenantId: 'acme' })
  const { replies } = await w.crowd(times(100, () => ann))
  expect(w.calls).toBe(2)
  await pass(15_000)
  expect([hits(await replies), w.calls]).toEqual([99, 2])
})

test('the groups of several views run side by side, and nobody waits a third time', async () => {
  const w = slowWorld({ share: 'tenant' })
  // Those who read `c` look like those who do not by the first leader's ids, as its search stopped before it.
  const views = [['a'], ['b'], ['c'], ['d']]
  w.candidates = ['a', 'b', 'c', 'd']
  w.authorize = ({ principalId }, ids) =>
    ids.filter((id) => (views[principalId.slice(1) % 4] ?? ['a', 'b']).includes(id))
  const { origin } = w
  w.origin = (request, context) => origin(request, { filter: (ids) => context.filter(ids, { limit: 2 }) })
  await w.crowd([bob])
  const { replies } = await w.crowd(times(12, person))
  await pass(15_000)
  expect(w.calls).toBe(1 + 3)
  await pass(15_000)
  expect(w.calls).toBe(1 + 3 + 3)
  await pass(15_000)
  expect((await replies).map(({ text }) => JSON.parse(text))).toEqual(times(12, (n) => views[n % 4]))
})

test('400 waiters are each checked by an authorizer that takes 200 calls a second', async () => {
  const w = slowWorld({ share: 'tenant' })
  let freeAt = 0
  w.authorize = async (_, ids) => {
    freeAt = Math.max(freeAt, Date.now()) + 5
    return sleep(freeAt - Date.now()).then(() => ids)
  }
  await w.crowd([bob])
  const { replies } = await w.crowd(times(400, person))
  await pass(15_000 + 2100)
  expect([hits(await replies), w.calls, w.asked.length]).toEqual([400, 1, 402])
})

test('an authorizer that is far away and not busy gets more of them at once', async () => {
  const w = slowWorld({ share: 'tenant' })
  w.authorize = (_, ids) => sleep(300).then(() => ids)
  await w.crowd([bob])
  const { replies } = await w.crowd(times(400, person))
  await pass(15_000 + 600 + 6 * 300)
  expect([w.events.length, hits(await replies)]).toEqual([401, 400])
})

test('if the authorizer hangs as they wake, they do not sit through its timeouts in turn', async () => {
  const w = slowWorld({ share: 'tenant' })
  await w.crowd([bob])
  const { replies } = await w.crowd(times(200, person))
  w.authorize = ({ principalId }, ids) => (principalId === 'bob' ? ids : never())
  // The answer, three rounds of lookups, and then the longer wait of each one's own filter.
  await pass(15_000 + 3000 + 10_000)
  expect([w.events.length, new Set((await replies).map(({ status }) => status))]).toEqual([201, new Set([503])])
})

test.each(['get', 'set'])(
  "while the store's %s fails, nobody is handed an answer that no purge could end",
  async (part) => {
    const w = slowWorld({ store: { ...mapStore(), [part]: async () => fail() }, secret: SECRET, onError() {} })
    let replies
    ;(await w.crowd(times(50, () => ann))).replies.then((all) => (replies = all))
    while (!replies) await pass(100)
    expect([hits(replies), new Set(replies.map(({ status }) => status)), w.calls]).toEqual([0, new Set([200]), 50])
  },
)
