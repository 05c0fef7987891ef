import { expect, test } from 'vitest'
import { mapStore, SECRET, world } from '../../support/world.js'

/** People who each have a view of their own: person `n` may read document `n` alone. A twin has the same view. */
function crowd(size, options) {
  const store = mapStore()
  const w = world({ share: 'tenant', store, secret: SECRET, ...options })
  const numbers = Array.from({ length: size }, (_, n) => `${n}`)
  w.candidates = numbers
  w.authorize = ({ principalId }, ids) =>
    ids.filter((id) => id === (w.grants[principalId] ?? principalId.replace('twin', '')))
  const named = (start) => numbers.map((n) => ({ tenantId: 'acme', principalId: start + n }))
  return Object.assign(w, { store, people: named(''), twins: named('twin') })
}

test('no view pushes out another, and each person gets their own', async () => {
  const w = crowd(30)
  await w.hits(...w.people)
  for (const twin of w.twins) {
    const { hit, text } = await w.ask(twin)
    expect([hit, JSON.parse(text).sources]).toEqual([true, [twin.principalId.replace('twin', '')]])
  }
})

test('a repeat, and a hit on one of the first views, takes one read and one call to the authorizer', async () => {
  const w = crowd(30)
  await w.hits(...w.people)
  const askers = [...w.people, ...w.twins.slice(0, 8)]
  const before = [w.store.gets, w.asked.length]
  expect(await w.hits(...askers)).not.toContain(false)
  expect([w.store.gets - before[0], w.asked.length - before[1]]).toEqual([askers.length, askers.length])
})

test('a view in the directory faces the release rule, a purge and its expiry', async () => {
  const w = crowd(12)
  const twin = w.twins[11]
  await w.hits(...w.people)
  const { get } = w.store
  w.store.get = (keys) => {
    // The read of the view itself, after the directory has chosen it.
    if (keys.length === 3) w.grants.twin11 = 'none'
    return get(keys)
  }
  expect(await w.hits(twin)).toEqual([false])
  w.store.get = get
  w.grants = {}
  expect(await w.hits(twin)).toEqual([true])
  await w.gate.purge({ tenantId: 'acme' })
  expect(await w.hits(twin, ...w.people.slice(0, 11))).not.toContain(true)
  w.time += 300_000
  expect(await w.hits(w.twins[10])).toEqual([false])
})

test('a view in the directory outlives the first ones', async () => {
  const w = crowd(9)
  await w.hits(...w.people.slice(0, 8))
  w.time += 200_000
  await w.hits(w.people[8])
  expect(w.store.sets.slice(-4).map(({ ttlSeconds }) => ttlSeconds)).toEqual([300, 300, 300, 300])
  w.time += 200_000
  expect(await w.hits(w.twins[8], w.twins[0])).toEqual([true, false])
})

test('past all limits, sharing still hits whenever private entries would', async () => {
  const w = crowd(30)
  // Each view has a hundred ids of its own.
  w.authorize = ({ principalId }, ids) => ids.filter((id) => id.startsWith(`${principalId}/`))
  w.origin = async (_, { principal: { principalId }, filter }) =>
    Response.json(await filter(Array.from({ length: 100 }, (_, n) => `${principalId}/${n}`)))
  await w.hits(...w.people)
  expect(w.last).toMatchObject({ stored: true, shared: false, notShared: 'too_many_views' })
  expect(await w.hits(...w.people)).not.toContain(false)
})

test("a late note takes back both copies of a view, and the question's other views", async () => {
  const w = crowd(9)
  await w.hits(...w.people.slice(0, 8))
  const { origin } = w
  w.origin = (request, context) => origin(request, Object.assign(w, { context }).context)
  await w.hits(w.people[8])
  const sets = w.store.sets.length
  w.context.noStore()
  await expect.poll(() => w.store.sets.length).toBe(sets + 1)
  w.origin = () => Response.json('not stored')
  expect(await w.hits(w.people[8], w.twins[8], w.twins[0])).toEqual([false, false, false])
})
