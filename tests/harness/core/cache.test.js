import { cacheKey, getAuthorized, put, queryDigest } from 'mayread/core'
import { describe, expect, test } from 'vitest'
import { coded } from '../../support/world.js'

const scope = {
  tenantId: 'acme',
  principalId: 'ann',
  policyRevision: 'p1',
  corpusRevision: 'c1',
  retrievalProfile: 'r1',
  promptVersion: 'v1',
  groups: ['staff', 'admin'],
}

function warm(own = scope) {
  const store = new Map()
  const key = put(store, own, 'question', 'answer', ['doc-1', 'doc-2'], 100, 30)
  const get = (change = {}) => {
    const it = { scope: own, query: 'question', allowed: ['doc-1', 'doc-2'], now: 100, ...change }
    return getAuthorized(store, it.scope, it.query, it.allowed, it.now)
  }
  expect(get()).toBe('answer')
  return { store, key, get }
}

async function sha256(text) {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)))
  return [...digest].map((byte) => byte.toString(16).padStart(2, '0')).join('')
}

describe('keys', () => {
  test('another language can compute a key from sorted, compact JSON', async () => {
    const odd = { ...scope, tenantId: 'a"\\\b\f\n\r\t\u001f\u007f\u2028😀', groups: ['😀', '\uff5e', 'a', 'a'] }
    const json = {
      corpus_revision: 'c1',
      // By code point. JavaScript's own order would put the emoji before U+FF5E.
      groups: ['a', '\uff5e', '😀'],
      policy_revision: 'p1',
      principal_id: 'ann',
      prompt_version: 'v1',
      query_sha256: await sha256('สิทธิ์'),
      retrieval_profile: 'r1',
      tenant_id: odd.tenantId,
      v: 1,
    }
    expect(queryDigest('สิทธิ์')).toBe(json.query_sha256)
    expect(cacheKey(odd, 'สิทธิ์')).toBe(await sha256(JSON.stringify(json)))
    const shared = JSON.stringify({ ...json, principal_id: undefined })
    expect(cacheKey({ ...odd, share: 'groups' }, new TextEncoder().encode('สิทธิ์'))).toBe(await sha256(shared))
  })

  test('keys differ by policy revision, prompt version and groups, but not by the order of groups', () => {
    const changes = [
      {},
      { policyRevision: 'p2' },
      { promptVersion: 'v2' },
      { promptVersion: undefined },
      { groups: ['staff'] },
      { groups: ['staff,admin'] },
      { groups: [] },
      { groups: undefined },
    ]
    expect(new Set(changes.map((change) => cacheKey({ ...scope, ...change }, 'q'))).size).toBe(changes.length)
    expect(cacheKey({ ...scope, groups: ['admin', 'staff', 'admin'] }, 'q')).toBe(cacheKey(scope, 'q'))
    expect(cacheKey({ ...scope, share: 'principal' }, 'q')).toBe(cacheKey(scope, 'q'))
  })

  test.each([
    ['a misspelt field', { group: ['admin'] }, '"group"'],
    ['a missing field', { corpusRevision: undefined }, 'scope.corpusRevision'],
    ['a number', { tenantId: 7 }, 'scope.tenantId'],
    ['a blank principal', { principalId: ' \t' }, 'scope.principalId'],
    ['a NUL', { policyRevision: 'a\0' }, 'scope.policyRevision'],
    ['an unpaired surrogate', { tenantId: 'a\ud800' }, 'scope.tenantId'],
    ['257 code points', { retrievalProfile: '😀'.repeat(257) }, 'scope.retrievalProfile'],
    ['null for an optional field', { promptVersion: null }, 'scope.promptVersion'],
    ['a string for groups', { groups: 'admin' }, 'scope.groups'],
    ['an empty group', { groups: [''] }, 'scope.groups'],
    ['sharing by groups without them', { share: 'groups', groups: undefined }, 'scope.groups'],
    ['sharing by tenant', { share: 'tenant' }, 'scope.share'],
  ])('%s in a scope is an error that names the field', (_, change, field) => {
    expect(() => cacheKey({ ...scope, ...change }, 'q')).toThrow(coded('invalid_scope', field))
  })

  test.each([
    ['invalid UTF-8', Uint8Array.of(0xc0, 0xaf)],
    ['an unpaired surrogate', '\udc00'],
    ['nothing', ''],
    ['16,385 bytes', `${'é'.repeat(8192)}a`],
    ['an array', [97]],
    ['undefined', undefined],
  ])('%s as a query is an error', (_, query) => {
    expect(() => queryDigest(query)).toThrow(coded('invalid_query', 'query'))
  })
})

describe('put', () => {
  test.each([
    ['a TTL that overflows', { now: 1e308, ttl: 1e308 }, 'invalid_time', 'ttlSeconds'],
    ['a TTL too small to count', { now: 1e18, ttl: 1 }, 'invalid_time', 'ttlSeconds'],
    ['a TTL of zero', { ttl: 0 }, 'invalid_time', 'ttlSeconds'],
    ['a TTL as text', { ttl: '30' }, 'invalid_time', 'ttlSeconds'],
    ['NaN as the time', { now: Number.NaN }, 'invalid_time', 'now'],
    ['an empty answer', { answer: '' }, 'invalid_answer', 'answer'],
    ['an answer of 65,537 code points', { answer: '😀'.repeat(65_537) }, 'invalid_answer', 'answer'],
    ['no sources', { sources: [] }, 'invalid_sources', 'sourceIds'],
    ['a string as sources', { sources: 'doc-1' }, 'invalid_sources', 'sourceIds'],
    ['a source twice', { sources: ['a', 'a'] }, 'invalid_sources', 'twice'],
    ['129 sources', { sources: Array.from({ length: 129 }, (_, n) => `${n}`) }, 'invalid_sources', '128'],
  ])('%s is an error, and nothing is stored', (_, change, code, field) => {
    const { answer, sources, now, ttl } = { answer: 'a', sources: ['s'], now: 1, ttl: 1, ...change }
    const store = new Map()
    expect(() => put(store, scope, 'q', answer, sources, now, ttl)).toThrow(coded(code, field))
    expect(store.size).toBe(0)
  })

  test('a store that is no Map is an error', () => {
    expect(() => put({}, scope, 'q', 'a', ['s'], 1, 1)).toThrow(coded('invalid_store', 'Map'))
  })

  test('limits count code points, not UTF-16 units', () => {
    const [store, id, answer] = [new Map(), '😀'.repeat(256), '😀'.repeat(65_536)]
    put(store, { ...scope, tenantId: id }, 'q', answer, [id], 1, 1)
    expect(getAuthorized(store, { ...scope, tenantId: id }, 'q', [id], 1)).toBe(answer)
  })

  test("an entry is plain data, apart from the caller's objects", () => {
    const [store, own, sources] = [new Map(), structuredClone(scope), ['s']]
    const key = put(store, own, 'q', 'a', sources, 1, 2)
    sources.pop()
    own.groups.pop()
    const entry = { scope, queryDigest: queryDigest('q'), answer: 'a', sourceIds: ['s'], expiresAt: 3 }
    expect(store.get(key)).toStrictEqual(entry)
    expect(getAuthorized(new Map(JSON.parse(JSON.stringify([...store]))), scope, 'q', ['s'], 1)).toBe('a')
  })
})

describe('getAuthorized', () => {
  const otherScopes = Object.keys(scope).map((field) => [field, { ...scope, [field]: field === 'groups' ? [] : 'x' }])

  test.each(otherScopes)('a change to %s misses', (_, other) => {
    expect(warm().get({ scope: other })).toBeNull()
  })

  test('a change to any one query byte misses', () => {
    const { get } = warm()
    for (let position = 0; position < 'question'.length; position++) {
      const query = new TextEncoder().encode('question')
      query[position] ^= 0x20
      expect(get({ query })).toBeNull()
    }
    for (const query of ['question ', '\ufeffquestion']) expect(get({ query })).toBeNull()
  })

  test.each([
    ['a revoked source', ['doc-1']],
    ['an empty allowed set', new Set()],
    ['an absent allowed set', undefined],
    ['ids that merely contain the sources', ['doc-17', 'doc-27']],
    ['a string that contains the sources', 'doc-1 doc-2'],
    ['an object that says yes to all', { has: () => true, includes: () => true }],
    [
      'a Map',
      new Map([
        ['doc-1', false],
        ['doc-2', false],
      ]),
    ],
  ])('%s misses', (_, allowed) => {
    expect(warm().get({ allowed })).toBeNull()
  })

  test('the exact expiry instant misses', () => {
    const { get } = warm()
    expect([129.999, 130].map((now) => get({ now }))).toEqual(['answer', null])
  })

  test.each([Number.NaN, -1, Number.NEGATIVE_INFINITY, '100', null, undefined])('%s as the time misses', (now) => {
    expect(warm().get({ now })).toBeNull()
  })

  test.each([
    ...otherScopes.map(([field, other]) => [`another ${field}`, { scope: other }]),
    ['a scope that is shared', { scope: { ...scope, share: 'groups' } }],
    ['another digest', { queryDigest: queryDigest('other') }],
    ['empty sources', { sourceIds: [] }],
    ['no sources', { sourceIds: undefined }],
    ['a string as sources', { sourceIds: 'doc-1' }],
    ['a malformed source', { sourceIds: ['doc-1', null] }],
    ['a source twice', { sourceIds: ['doc-1', 'doc-1'] }],
    ['an empty answer', { answer: '' }],
    ['an answer that is no string', { answer: ['answer'] }],
    ['no end', { expiresAt: Number.POSITIVE_INFINITY }],
    ['an expiry as text', { expiresAt: '130' }],
  ])('an entry with %s is refused even under the right key', (_, change) => {
    const { store, key, get } = warm()
    store.set(key, { ...store.get(key), ...change })
    expect(get()).toBeNull()
  })

  test('people with the same groups share an entry, and each needs its sources', () => {
    const shared = { ...scope, share: 'groups' }
    const { get } = warm(shared)
    const colleague = { ...shared, principalId: 'bob' }
    expect(get({ scope: colleague })).toBe('answer')
    expect(get({ scope: colleague, allowed: ['doc-1'] })).toBeNull()
    expect(get({ scope: { ...colleague, tenantId: 'other' } })).toBeNull()
  })

  test('an unpaired surrogate does not stand in for U+FFFD', () => {
    const store = new Map()
    put(store, { ...scope, tenantId: '\ufffd' }, 'q', 'a', ['\ufffd'], 1, 1)
    expect(getAuthorized(store, { ...scope, tenantId: '\ufffd' }, 'q', ['\ufffd'], 1)).toBe('a')
    expect(getAuthorized(store, { ...scope, tenantId: '\ufffd' }, 'q', ['\ud800'], 1)).toBeNull()
    expect(getAuthorized(store, { ...scope, tenantId: '\ud800' }, 'q', ['\ufffd'], 1)).toBeNull()
  })
})
