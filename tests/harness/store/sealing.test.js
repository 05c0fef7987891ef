import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { checkedWorld, PEOPLE } from '../../support/load.js'
import { ann, bob, cat, coded, deferred, fail, mapStore, never, SECRET, until, world } from '../../support/world.js'

const patient = { secret: SECRET, timeoutMs: 60_000 }

/** A store with one entry of Ann's. `keys` are those of what the entry depends on, its own last. */
async function warm(options) {
  const store = mapStore()
  const w = world({ store, ...patient, ...options })
  const { text } = await w.ask(ann)
  expect(await w.hits(ann)).toEqual([true])
  const saved = new Map(store.map)
  const restore = () => {
    store.map = new Map(saved)
  }
  return { w, store, saved, restore, text, keys: [...saved.keys()] }
}

describe('changed bytes', () => {
  const DAMAGE = {
    'a flipped bit': (value) => Array.from(value, (byte, n) => value.with(n, byte ^ (1 << (n % 8)))),
    'a cut end': (value) => Array.from(value, (_, n) => value.slice(0, n)),
    'a cut start': (value) => [1, 13, value.length - 16].map((n) => value.slice(n)),
    'added bytes': (value) => [Uint8Array.of(...value, 0), Uint8Array.of(...value, ...value)],
    'random bytes': (value) =>
      [1, 16, 29, 45, value.length, 60_000].map((length) => crypto.getRandomValues(new Uint8Array(length)).with(0, 1)),
  }

  test.each(Object.keys(DAMAGE))('%s, anywhere in an entry or a generation, is a miss that mends it', async (kind) => {
    const { w, store, saved, restore, keys } = await warm()
    expect(keys.length).toBe(4)
    for (const [key, value] of saved) {
      for (const damaged of DAMAGE[kind](value)) {
        restore()
        store.map.set(key, damaged)
        const { status, hit } = await w.ask(ann)
        expect([status, hit, w.last.reason]).toEqual([200, false, key === keys[3] ? 'corrupt_entry' : 'purged'])
      }
      expect(await w.hits(ann)).toEqual([true])
    }
  })

  test('a change in place, in a buffer that was read before, is a miss', async () => {
    for (const position of [0, 1, 2]) {
      const { w, store, keys } = await warm()
      store.map.get(keys[position])[20] ^= 1
      expect(await w.hits(ann)).toEqual([false])
    }
  })

  test.each(['principal', 'tenant'])('with share %s, no record can stand in for another', async (share) => {
    const store = mapStore()
    const w = checkedWorld(store, { share, ...patient })
    const asks = [PEOPLE[0], PEOPLE[2], PEOPLE[3]].flatMap((person) => ['one', 'two'].map((it) => [person, it]))
    for (const ask of asks) await w.check(...ask)
    const saved = new Map(store.map)
    /** Each is asked of the store as `change` leaves it. */
    async function hits(change) {
      const found = []
      for (const ask of asks) {
        store.map = new Map(saved)
        change(store.map)
        found.push((await w.check(...ask)).hit)
      }
      return found
    }
    expect(await hits(() => {})).not.toContain(false)
    for (const key of saved.keys()) {
      const without = await hits((map) => map.delete(key))
      for (const [other, value] of saved) {
        if (other !== key) expect(await hits((map) => map.set(key, value))).toEqual(without)
      }
    }
  })

  test('records of another secret do not open, even under the right names', async () => {
    const ours = await warm()
    const theirs = await warm({ secret: `${SECRET}!` })
    expect(ours.keys.filter((key) => theirs.saved.has(key))).toEqual([])
    for (const [n, key] of ours.keys.entries()) ours.store.map.set(key, theirs.saved.get(theirs.keys[n]))
    expect([await ours.w.hits(ann), ours.w.last.reason]).toEqual([[false], 'corrupt_entry'])
  })
})

describe('a dump', () => {
  test.each(['principal', 'groups', 'tenant'])('with share %s holds no question, answer, name or id', async (share) => {
    const store = mapStore()
    const w = world({ store, share, catalog: true, revisions: { promptVersion: 'canary' }, ...patient })
    const person = { tenantId: 'canary-t', principalId: 'canary-p', groups: ['canary-g'], attributes: { a: 'canary' } }
    w.candidates = ['canary-used', 'canary-withheld']
    w.documents = new Map(w.candidates.map((id) => [id, { tenantId: 'canary-t', version: 'canary' }]))
    w.grants['canary-p'] = ['canary-used']
    const init = { url: 'https://canary.test/canary', body: 'canary' }
    const wrapped = w.gate.wrap('canary', (_, { filter }) => filter(w.candidates))
    for (const hit of [false, true]) {
      expect([(await w.ask(person, init)).hit, (await wrapped(person, 'canary')).hit]).toEqual([hit, hit])
    }
    expect(store.map.size).toBe(6)
    for (const [key, value] of store.map) {
      expect(key).toMatch(/^mayread:[0-9a-f]{64}$/)
      expect(String.fromCharCode(...value)).not.toMatch(/canary|content-type|[0-9a-f]{16}/)
    }
  })

  test('never shows one nonce twice', async () => {
    const { w, store, keys } = await warm()
    const nonces = new Set()
    for (let n = 0; n < 20; n++) {
      await w.ask(ann, { headers: { 'cache-control': 'no-cache' } })
      nonces.add(store.map.get(keys[3]).slice(1, 13).join())
    }
    expect(nonces.size).toBe(20)
  })
})

describe('a store that misbehaves', () => {
  const answered = (response) => [response.status, response.cache, JSON.parse(response.text).sources]
  const FRESH = [200, 'fwd=miss', ['a', 'b']]

  test.each([
    ['throws', fail],
    ['rejects', async () => fail()],
    ['gives nothing', async () => {}],
    ['gives too few', async (values) => values.slice(1)],
    ['gives too many', async (values) => [...values, ...values]],
    ['gives a Map', async (values) => new Map(values.entries())],
    ['gives strings', async (values) => values.map(String)],
    ['gives ArrayBuffers', async (values) => values.map((value) => value.buffer)],
    ['gives arrays', async (values) => values.map((value) => [...value])],
    ['gives false', async (values) => values.map(() => false)],
  ])('a get that %s costs a miss, and no entry or generation', async (_, broken) => {
    const { w, store, saved, text } = await warm()
    const { get } = store
    store.get = (keys) => broken(keys.map((key) => saved.get(key)))
    expect(answered(await w.ask())).toEqual(FRESH)
    expect(w.last).toMatchObject({
      reason: 'store_failed',
      stored: false,
      detail: expect.stringContaining('the store'),
    })
    store.get = get
    expect(await w.ask()).toMatchObject({ hit: true, text })
  })

  test('null is a missing value, and a view into a larger buffer is a value', async () => {
    const store = mapStore()
    const viewOf = (value) => (value ? Uint8Array.of(7, ...value, 7).subarray(1, -1) : null)
    store.get = async (keys) => keys.map((key) => viewOf(store.map.get(key)))
    expect(await world({ store, ...patient }).hits(ann, ann)).toEqual([false, true])
  })

  test('values in the wrong order are a miss', async () => {
    const { w, store } = await warm()
    store.get = async (keys) => keys.reverse().map((key) => store.map.get(key))
    expect(answered(await w.ask())).toEqual(FRESH)
  })

  test.each([
    ['get', 'hangs', never],
    ['set', 'hangs', never],
    ['set', 'throws', fail],
    ['set', 'rejects', async () => fail()],
  ])('a %s that %s fails no request, with generations in place or without', async (method, _, broken) => {
    for (const share of ['principal', 'tenant']) {
      const { store } = await warm({ share })
      const w = world({ store, share, secret: SECRET, timeoutMs: 50 })
      store[method] = broken
      for (const person of [ann, { ...bob, tenantId: 'other' }]) {
        expect(answered(await w.ask(person, { body: 'another question' }))).toEqual(FRESH)
        expect(w.last).toMatchObject({ stored: false, notStored: 'store_failed' })
      }
      if (method === 'set') await expect(w.gate.purge(ann)).rejects.toEqual(coded('store_failed'))
    }
  })

  test('a store that keeps records for ever does not stretch a TTL', async () => {
    const { w, store } = await warm({ ttlSeconds: 1.5 })
    expect(store.sets.at(-1).ttlSeconds).toBe(2)
    w.time += 1500
    expect([await w.hits(ann), w.last.reason]).toEqual([[false], 'expired'])
  })
})

describe('lost and restored records', () => {
  const TARGETS = [[{ tenantId: 'acme' }], [ann]]

  test.each(TARGETS)('after a purge of %j, no loss brings the entry back', async (target) => {
    const { w, store, keys } = await warm()
    await w.gate.purge(target)
    const purged = new Map(store.map)
    for (const lost of [[keys[0]], [keys[1]], [keys[0], keys[1]]]) {
      store.map = new Map(purged)
      for (const key of lost) store.map.delete(key)
      // Another question makes the generations anew.
      await w.ask(ann, { body: 'another question' })
      expect([await w.hits(ann), w.last.reason]).toEqual([[false], 'purged'])
    }
  })

  test.each(TARGETS)('after a purge of %j, a restored entry stays purged', async (target) => {
    const { w, store, saved, keys } = await warm()
    await w.gate.purge(target)
    await w.ask(ann)
    store.map.set(keys[3], saved.get(keys[3]))
    expect([await w.hits(ann), w.last.reason]).toEqual([[false], 'purged'])
  })

  test('a restored backup can undo a purge, but not a revocation, an edit or an expiry', async () => {
    const { w, restore } = await warm({ catalog: true })
    await w.gate.purge({ tenantId: 'acme' })
    const reason = async () => {
      restore()
      await w.ask(ann)
      return w.last.reason
    }
    expect(await reason()).toBe('released')
    w.grants.ann = ['a']
    expect(await reason()).toBe('source_unreadable')
    w.grants.ann = ['a', 'b']
    w.documents.get('b').version = '2'
    expect(await reason()).toBe('source_changed')
    w.time += 300_000
    expect(await reason()).toBe('expired')
  })

  test('a generation that is written after its timeout undoes no purge', async () => {
    const [store, late] = [mapStore(), deferred()]
    const writes = []
    const slowStore = {
      get: store.get,
      set(...args) {
        writes.push(late.promise.then(() => store.set(...args)))
        return writes.at(-1)
      },
    }
    const [slow, other] = [world({ store: slowStore, secret: SECRET, timeoutMs: 50 }), world({ store, ...patient })]
    await until(async () => (await slow.ask(ann)) && writes.length >= 2)
    expect(await other.hits(ann, ann)).toEqual([false, true])
    await other.gate.purge({ tenantId: 'acme' })
    late.resolve()
    await Promise.all(writes)
    expect(await other.hits(ann)).toEqual([false])
  })

  test('in any order of questions, purges and losses in two processes, no hit is older than a purge', async () => {
    const step = fc.record({
      action: fc.constantFrom('ask', 'ask', 'ask', 'ask', 'purge tenant', 'purge person', 'lose'),
      process: fc.nat(1),
      person: fc.constantFrom(ann, bob, cat),
      record: fc.nat(),
    })
    let hits = 0
    const run = async (share, steps) => {
      const store = mapStore()
      const lists = [
        [SECRET, `${SECRET}!`],
        [`${SECRET}!`, SECRET],
      ]
      const gates = lists.map((secret) => checkedWorld(store, { ...patient, share, secret }))
      const purgedAt = { ann: 0, bob: 0, cat: 0 }
      for (const { action, process, person, record } of steps) {
        for (const w of gates) w.time++
        const w = gates[process]
        if (action === 'ask') {
          const { hit, madeAt } = await w.check(person, 'q')
          expect(madeAt).toBeGreaterThan(purgedAt[person.principalId])
          hits += hit
        } else if (action === 'lose') {
          store.map.delete([...store.map.keys()][record % store.map.size])
        } else if (action === 'purge tenant') {
          await w.gate.purge({ tenantId: 'acme' })
          Object.assign(purgedAt, { ann: w.time, bob: w.time, cat: w.time })
        } else {
          await w.gate.purge(person)
          if (share === 'principal') purgedAt[person.principalId] = w.time
        }
      }
    }
    const steps = fc.array(step, { minLength: 30, maxLength: 40 })
    await fc.assert(fc.asyncProperty(fc.constantFrom('principal', 'tenant'), steps, run), { numRuns: 40 })
    expect(hits).toBeGreaterThan(40)
  })
})
