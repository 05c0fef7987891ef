// What a person has lately been allowed guards their answers. `tests/system/sdks/queues.test.js` has the real queues.
import { describe, expect, test } from 'vitest'
import { ann, bob, cat, deferred, mapStore, SECRET, sleep, TRACKED, until, world } from '../../support/world.js'

const ids = (count, name = 'd') => Array.from({ length: count }, (_, n) => `${name}${n}`)

/** `retrieve` finds `b` and `c`. `answer` finds `a`, and adds whatever it is handed as `env`. */
function app(options) {
  const w = world({ timeoutMs: 600_000, ...options })
  w.retrieve = w.gate.wrap('retrieve', async (_, context) => {
    const found = await context.filter(['b', 'c'])
    await w.inRetrieve?.(context)
    return found
  })
  w.answer = w.gate.wrap('answer', async (_, { filter, env }) => [...(await filter(['a'])), ...((await env) ?? [])])
  w.route = (user = ann, question = 'q') =>
    w.answer(user, question, { env: w.retrieve(user, question).then(({ value }) => value) })
  w.decisionOn = (route) => w.events.findLast((it) => it.route === route)
  return w
}

describe.each([
  ['in memory', () => ({})],
  ['in a store', () => ({ store: mapStore(), secret: SECRET })],
])('%s, a search that the route began', (_, storage) => {
  test.each(['misses', 'hits'])('and that %s guards the answer, apart from its sources', async (how) => {
    const w = app(storage())
    if (how === 'hits') await w.retrieve(ann, 'q')
    w.time += 60_000
    for (const hit of [false, true]) {
      expect(await w.route()).toMatchObject({ value: ['a', 'b'], hit })
      expect(w.decisionOn('answer')).toMatchObject({ sourceIds: ['a'], guardIds: ['b'], withheldIds: ['c'] })
    }
    w.grants.ann = ['a']
    expect(await w.route()).toMatchObject({ value: ['a'], hit: false })
    expect(w.decisionOn('answer').checks[0].sources).toContainEqual({ id: 'b', role: 'guard', verdict: 'unreadable' })
  })
})

test('a colleague is given a guarded answer if their view of the guards is the same', async () => {
  const w = app({ share: 'tenant' })
  w.grants = { bob: ['a', 'b', 'c'], dan: ['a'] }
  await w.route()
  expect(await w.route(cat)).toMatchObject({ value: ['a', 'b'], hit: true })
  expect(await w.route(bob)).toMatchObject({ value: ['a', 'b', 'c'], hit: false })
  expect(await w.route({ ...ann, principalId: 'dan' })).toMatchObject({ value: ['a'], hit: false })
})

test('a guard passes on its privacy and its version', async () => {
  const w = app({ share: 'tenant', catalog: true })
  w.inRetrieve = ({ keepPrivate }) => keepPrivate()
  await w.route()
  expect([(await w.route()).hit, (await w.route(cat)).hit]).toEqual([true, false])
  w.documents.get('b').version = '2'
  expect([(await w.route()).hit, w.decisionOn('answer').reason]).toEqual([false, 'source_changed'])
})

test.each([
  [10_000, ['b']],
  [10_001, []],
])('a search that ended %i ms before the answer began leaves the guards %j', async (ms, guardIds) => {
  const w = app()
  w.inRetrieve = () => Object.assign(w, { time: w.time + 60_000 })
  await w.retrieve(ann, 'q')
  w.time += ms
  await w.answer(ann, 'q')
  expect(w.last).toMatchObject({ stored: true, guardIds })
})

test('a search at the start of a long answer guards it', async () => {
  const w = app()
  await w.answer(ann, 'q', {
    env: w.gate.filter(ann, ['b']).then(() => sleep(5).then(() => void Object.assign(w, { time: w.time + 200_000 }))),
  })
  expect(w.last).toMatchObject({ stored: true, guardIds: ['b'] })
})

test('a guard is not listed again, though an answer that is built on its entry keeps it', async () => {
  const w = app()
  await w.route()
  w.time += 60_000
  const later = w.gate.wrap('later', (_, { filter }) => filter(['a']))
  const outer = w.gate.wrap('outer', async (_, { principal }) => (await w.answer(principal, 'q')).value)
  await outer(ann, 'q')
  expect(w.last).toMatchObject({ sourceIds: ['a'], guardIds: ['b'] })
  await later(ann, 'q')
  expect(w.last).toMatchObject({ guardIds: [], withheldIds: [] })
})

test('a list page guards the next answer, needs no versions, and is not said to have been given', async () => {
  const w = app({ authorize: (_, all) => all.map((id) => ({ id, version: 1 })) })
  await w.gate.filter(
    ann,
    ids(50).map((id) => ({ id })),
    { id: (it) => it.id },
  )
  await w.answer(ann, 'q')
  expect([(await w.answer(ann, 'q')).hit, w.last.sourceIds, w.last.guardIds]).toEqual([true, ['a'], ids(50)])
})

test('a guard blocks no fresh answer, and stands in for no source', async () => {
  const w = app()
  await w.gate.filter(ann, ['b'])
  w.grants.ann = ['a']
  expect((await w.answer(ann, 'q')).value).toEqual(['a'])
  await w.gate.wrap('sourceless', () => 'text')(ann, 'q')
  expect(w.last.notStored).toBe('no_sources')
})

test('calls of one function stay apart, with all that runs inside them', async () => {
  const w = world()
  const search = w.gate.wrap('search', (id, { filter }) => filter([id]))
  const ask = w.gate.wrap('ask', async (id, { principal }) => (await search(principal, id)).value)
  for (const id of ['a', 'b']) await ask(ann, id)
  w.grants.ann = ['b']
  expect([(await ask(ann, 'b')).hit, w.last.guardIds]).toEqual([true, []])
})

test(`what a handler sends ${TRACKED ? 'guards no later answer' : 'is listed, as it may have run for an answer'}`, async () => {
  const w = app()
  await w.hits(ann, ann)
  await w.answer(ann, 'q')
  expect(w.last.guardIds).toEqual(TRACKED ? [] : ['b'])
})

test("a step is guarded by what its answer's other steps found", async () => {
  const w = app()
  const outer = w.gate.wrap('outer', async (_, { principal }) => {
    const { value } = await w.retrieve(principal, 'q')
    return (await w.answer(principal, 'q', { env: value })).value
  })
  await outer(ann, 'q')
  w.grants.ann = ['a']
  expect(await w.answer(ann, 'q')).toMatchObject({ value: ['a'], hit: false })
})

test('a search that fails keeps out the answers that were open, and no later one', async () => {
  const [w, failing] = [app(), deferred()]
  w.inRetrieve = () => failing.promise
  const answering = w.answer(ann, 'q', { env: w.retrieve(ann, 'q').catch(() => ['fallback']) })
  await until(() => w.asked.length === 2)
  failing.reject(new Error('down'))
  expect([(await answering).value, w.last.notStored]).toEqual([['a', 'fallback'], 'nested_failed'])
  await w.answer(ann, 'q')
  expect(w.last.stored).toBe(true)
})

describe('when there is no room', () => {
  const allowing = { authorize: (_, all) => all }

  test("one person's list keeps their own answers out, for ten seconds", async () => {
    const w = app(allowing)
    for (let page = 0; page < 30; page++) await w.gate.filter(ann, ids(50, `${page}-`))
    const reasons = async () => [
      (await w.answer(ann, 'q')) && w.last.notStored,
      (await w.answer(bob, 'q')) && w.last.notStored,
    ]
    expect(await reasons()).toEqual(['too_many_guards', undefined])
    w.time += 10_001
    expect(await reasons()).toEqual([undefined, undefined])
  })

  test("a tenant's flood keeps no other tenant's answer out, and loses none of its guards", async () => {
    const [w, zoe] = [app(allowing), { tenantId: 'other', principalId: 'zoe' }]
    for (const user of [zoe, ann]) await w.gate.filter(user, ['b'])
    for (let n = 0; n < 2000; n++) await w.gate.filter({ ...ann, principalId: `${n}` }, ids(50))
    await w.answer(zoe, 'q')
    expect(w.last).toMatchObject({ stored: true, guardIds: ['b'] })
    await w.answer(ann, 'q')
    expect(w.last.notStored).toBe('too_many_guards')
  })

  test("a function's own calls are still stored, however many there are", async () => {
    const w = world(allowing)
    const ask = w.gate.wrap('ask', (name, { filter }) => filter(ids(50, name)))
    for (let n = 0; n < 1500; n++) await ask({ ...ann, principalId: `${n % 100}` }, `${n}-`)
    expect(w.events.filter(({ stored }) => !stored)).toEqual([])
  })
})
