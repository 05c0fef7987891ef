import { authorizeIds, cacheKey, getAuthorized, put } from 'mayread/core'
import { expect, test } from 'vitest'
import vectors from '../../fixtures/core-vectors.json'

const bytes = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16))
const numbered = (cases) => cases.map((it, number) => [number, it])

test('the vectors are all there', () => {
  expect([vectors.keys.length, vectors.cache.length, vectors.filter.length]).toEqual([59, 50, 50])
})

test.each(numbered(vectors.keys))('cacheKey matches vector %i', (_, { scope, query, queryHex, key }) => {
  const call = () => cacheKey(scope, query ?? bytes(queryHex))
  if (key === null) expect(call).toThrow(expect.objectContaining({ name: 'MayreadError' }))
  else expect(call()).toBe(key)
})

test.each(numbered(vectors.cache))('put and getAuthorized match vector %i', (_, { put: given, key, gets }) => {
  const store = new Map()
  const { scope, query, answer, sourceIds, now, ttlSeconds } = given
  const call = () => put(store, scope, query, answer, sourceIds, now, ttlSeconds)
  if (key === null) expect(call).toThrow(expect.objectContaining({ name: 'MayreadError' }))
  else expect(call()).toBe(key)
  expect([...store.keys()]).toEqual(key === null ? [] : [key])
  for (const { change, answer: expected } of gets) {
    const get = { scope, query, now, allowedIds: sourceIds, ...change }
    for (const allowed of [get.allowedIds, get.allowedIds && new Set(get.allowedIds)]) {
      expect(getAuthorized(store, get.scope, get.query, allowed, get.now)).toBe(expected)
    }
  }
})

test.each(numbered(vectors.filter))('authorizeIds matches vector %i', (_, { candidateIds, auth, ...given }) => {
  const policy = new Map()
  for (const [tenant, principal, ids] of given.policy) {
    policy.set(tenant, (policy.get(tenant) ?? new Map()).set(principal, new Set(ids)))
  }
  expect(authorizeIds(candidateIds, { auth, catalog: new Map(given.catalog), policy })).toEqual(given.allowed)
})
