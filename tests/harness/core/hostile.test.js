import { authorizeIds, cacheKey, getAuthorized, put, queryDigest } from 'mayread/core'
import { expect, test } from 'vitest'
import { HOSTILE } from '../../support/hostile.js'
import { ann, world } from '../../support/world.js'

const scope = { ...ann, policyRevision: 'p', corpusRevision: 'c', retrievalProfile: 'r' }
const refusal = expect.objectContaining({ name: 'MayreadError' })

function warm(sources = ['a']) {
  const store = new Map()
  put(store, scope, 'q', 'yes', sources, 0, 10)
  return store
}

test.each(Object.keys(HOSTILE))('%s is refused in every argument of the core, which stays usable', (name) => {
  const [value, store] = [HOSTILE[name](), warm()]
  const inEach = (...args) => args.map((_, position) => args.with(position, value))
  expect(() => queryDigest(value)).toThrow(refusal)
  for (const args of inEach(scope, 'q')) expect(() => cacheKey(...args)).toThrow(refusal)
  for (const args of inEach(store, scope, 'q', 'no', ['a'], 0, 10)) expect(() => put(...args)).toThrow(refusal)
  for (const args of inEach(store, scope, 'q', ['a'], 0)) expect(getAuthorized(...args)).toBeNull()

  const access = {
    auth: ann,
    catalog: new Map([['a', { documentId: 'a', tenantId: 'acme' }]]),
    policy: new Map([['acme', new Map([['ann', new Set(['a'])]])]]),
  }
  for (const args of inEach(['a'], access)) expect(authorizeIds(...args)).toEqual([])
  for (const part of Object.keys(access)) expect(authorizeIds(['a'], { ...access, [part]: value })).toEqual([])
  expect(authorizeIds([value, 'a'], access)).toEqual(['a'])
  expect(getAuthorized(store, scope, 'q', ['a'], 0)).toBe('yes')
})

test.each(Object.keys(HOSTILE))('%s from a caller or a part of the gate releases nothing', async (name) => {
  const [value, w] = [HOSTILE[name](), world({ catalog: true })]
  const ask = w.gate.wrap('ask', (_, { filter }) => filter(['a']))
  await ask(ann, 1)
  await expect(ask(value, 1)).rejects.toEqual(refusal)
  await expect(w.gate.filter(ann, value)).rejects.toEqual(refusal)
  await expect(w.gate.purge(value)).rejects.toEqual(refusal)
  for (const part of ['authorize', 'catalog']) {
    const sound = w[part]
    w[part] = () => value
    await expect(ask(ann, 1)).rejects.toEqual(refusal)
    w[part] = sound
  }
  expect(await ask(ann, 1)).toMatchObject({ value: ['a'], hit: true })
})

test('a getter that calls the module again, and makes its memory grow, disturbs neither call', () => {
  const store = warm(['a', 'b'])
  const groups = Array.from({ length: 1024 }, (_, n) => `${n}`.padEnd(256, 'ก'))
  const keys = new Set()
  const reentrant = {
    ...scope,
    get principalId() {
      keys.add(cacheKey({ ...scope, groups }, 'q'))
      return 'ann'
    },
  }
  expect(getAuthorized(store, reentrant, 'q', ['a', 'b'], 0)).toBe('yes')
  expect(getAuthorized(store, reentrant, 'q', ['a'], 0)).toBeNull()
  expect([...keys]).toEqual([cacheKey({ ...scope, groups }, 'q')])
})

test('text of any length and script reaches the rules as it is', async () => {
  for (const letter of ['a', '\x7f', '\x80', 'ก', '\u{1f600}', '\ufeff']) {
    for (const length of [0, 1, 77, 78, 79, 80, 500]) {
      const text = `${'a'.repeat(length)}${letter}`
      const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)))
      expect(queryDigest(text)).toBe(Array.from(hash, (byte) => byte.toString(16).padStart(2, '0')).join(''))
      const id = `${letter}${text}`
      const w = world()
      w.grants.ann = [id]
      expect(await w.gate.filter(ann, [text, id])).toEqual([id])
    }
  }
})
