import { describe, expect, test } from 'vitest'
import { ann, bob, deferred, fail, mapStore, never, SECRET, until, world } from '../../support/world.js'

describe.each([
  ['memory', () => ({})],
  ['a sealed store', () => ({ store: mapStore(), secret: SECRET })],
])('in %s', (_, storage) => {
  test('a repeat is a hit with the same bytes, checked again', async () => {
    const w = world(storage())
    const miss = await w.ask()
    w.asked.length = 0
    const hit = await w.ask()
    expect([miss.cache, hit.cache, hit.text, w.calls]).toEqual(['fwd=miss', 'hit', miss.text, 1])
    expect(w.asked).toEqual([['a', 'b']])
  })

  test('two principals who send the same long question both reach the origin', async () => {
    const w = world(storage())
    const body = JSON.stringify({ question: 'why? '.repeat(20_000) })
    const hits = []
    for (const who of [ann, bob, { ...ann, tenantId: 'other' }, ann]) hits.push((await w.ask(who, { body })).hit)
    expect(hits).toEqual([false, false, false, true])
  })

  test('revoking one source of several ends the answer, with the clock stopped', async () => {
    const w = world(storage())
    await w.ask()
    w.grants.ann = ['a']
    expect(JSON.parse((await w.ask()).text)).toEqual({ number: 2, sources: ['a'] })
    expect(w.last.reason).toBe('source_unreadable')
  })

  test('a new grant ends the poorer answer', async () => {
    const w = world(storage())
    w.grants.ann = ['a']
    expect(await w.hits(ann, ann)).toEqual([false, true])
    w.grants.ann = ['a', 'b']
    expect(JSON.parse((await w.ask()).text).sources).toEqual(['a', 'b'])
    expect(w.last.reason).toBe('withheld_readable')
  })

  test('the TTL runs from the call to the origin, ends exactly, and no hit extends it', async () => {
    const w = world({ ...storage(), ttlSeconds: 10 })
    const start = w.time
    w.answerWith(() => {
      w.time += 4000
      return new Response('slow')
    })
    await w.ask()
    w.time = start + 9999
    expect((await w.ask()).hit).toBe(true)
    w.time = start + 10_000
    expect([(await w.ask()).hit, w.last.reason]).toEqual([false, 'expired'])
  })
})

test.each(['principal', 'groups', 'tenant'])(
  "with share '%s', a denied caller who repeats an allowed one's request gets no cached byte",
  async (share) => {
    const w = world({ share })
    w.grants.bob = []
    await w.ask({ ...ann, groups: [] })
    w.asked.length = 0
    expect(JSON.parse((await w.ask({ ...bob, groups: [] })).text)).toEqual({ number: 2, sources: [] })
    expect(w.asked.length).toBeGreaterThan(0)
  },
)

test('asking with a group and then without it misses', async () => {
  const w = world()
  const groups = [['admin', 'staff'], ['staff'], [], undefined, ['staff', 'admin', 'staff']]
  expect(await w.hits(...groups.map((groups) => ({ ...ann, groups })))).toEqual([false, false, false, false, true])
})

test('attributes are in the key, in any order', async () => {
  const w = world()
  const all = [{ a: 1, b: { c: 1, d: 2 } }, { a: '1', b: { c: 1, d: 2 } }, undefined, { b: { d: 2, c: 1 }, a: 1 }]
  expect(await w.hits(...all.map((attributes) => ({ ...ann, attributes })))).toEqual([false, false, false, true])
})

test('no split of the same characters between tenant and principal shares a key', async () => {
  const people = [
    ['ab', 'c'],
    ['a', 'bc'],
    ['a:b', 'c'],
    ['a', 'b:c'],
  ]
  expect(await world().hits(...people.map(([tenantId, principalId]) => ({ tenantId, principalId })))).not.toContain(
    true,
  )
})

test('an entry that expires while the authorizer is asked is not released', async () => {
  const w = world({ ttlSeconds: 10 })
  await w.ask()
  w.authorize = async (_, ids) => {
    w.time += 10_000
    return ids
  }
  expect([(await w.ask()).hit, w.last.reason]).toEqual([false, 'expired'])
})

test.each([
  ['NaN', () => Number.NaN],
  ['text', () => '1000000'],
  ['an error', fail],
])('a clock that gives %s releases and stores nothing', async (_, broken) => {
  let now = () => 1_000_000
  const w = world({ now: () => now() })
  await w.ask()
  now = broken
  expect((await w.ask()).status).toBe(200)
  expect(w.last).toMatchObject({ outcome: 'miss', reason: 'clock_failed', notStored: 'clock_failed' })
})

test('a TTL of zero stores nothing: zero is not unset', async () => {
  const store = mapStore()
  const w = world({ ttlSeconds: 0, store, secret: SECRET })
  expect(await w.hits(ann, ann)).toEqual([false, false])
  expect([store.map.size, w.last.notStored]).toEqual([0, 'ttl_zero'])
})

test('an answer that outlasts its TTL in the making is not stored', async () => {
  const w = world({ ttlSeconds: 1 })
  w.answerWith(() => {
    w.time += 1000
    return new Response('late')
  })
  await w.ask()
  expect(w.last.notStored).toBe('expired')
})

describe('revisions', () => {
  test.each(['policyRevision', 'corpusRevision', 'retrievalProfile', 'promptVersion'])(
    'a new %s misses',
    async (name) => {
      let revision = '1'
      const w = world({ revisions: async () => ({ [name]: revision }) })
      expect(await w.hits(ann, ann)).toEqual([false, true])
      revision = '2'
      expect(await w.hits(ann, ann)).toEqual([false, true])
    },
  )

  test('a change during generation costs a miss, and stores nothing under the new revision', async () => {
    let corpusRevision = '1'
    const w = world({ revisions: () => ({ corpusRevision }) })
    w.answerWith(() => {
      corpusRevision = '2'
      return new Response('from the old corpus')
    })
    expect(await w.hits(ann, ann)).toEqual([false, false])
  })

  test.each([
    ['fail', fail],
    ['hang', never],
    ['are missing', () => undefined],
    ['are misspelt', () => ({ policyRevison: '2' })],
  ])('revisions that %s release and store nothing', async (_, broken) => {
    let revisions = () => ({})
    const w = world({ revisions: () => revisions(), timeoutMs: 20 })
    await w.ask()
    revisions = broken
    expect((await w.ask()).cache).toBe('fwd=miss')
    expect(w.last).toMatchObject({
      reason: 'revisions_failed',
      stored: false,
      detail: expect.stringContaining('revisions'),
    })
  })
})

describe('the authorizer', () => {
  test.each([
    ['throws', fail],
    ['rejects', async () => fail()],
    ['hangs', never],
    ['gives a string that holds the ids', () => 'ab'],
    ['gives true', () => true],
    ['gives nothing', () => {}],
    ['gives booleans', () => [true, true]],
    ['gives an object', () => ({ a: true, b: true })],
    [
      'gives a Map',
      () =>
        new Map([
          ['a', false],
          ['b', false],
        ]),
    ],
    ['gives a Set that answers later', () => Object.assign(new Set(), { has: async () => false })],
  ])('one that %s releases nothing', async (_, broken) => {
    const w = world({ timeoutMs: 20 })
    await w.ask()
    const working = w.authorize
    w.authorize = () => {
      w.authorize = working
      return broken()
    }
    expect([(await w.ask()).cache, w.calls, w.last.reason]).toEqual(['fwd=miss', 2, 'authorizer_failed'])
    w.authorize = broken
    expect((await w.ask()).status).toBe(503)
  })

  test('its signal aborts when it times out, and when the request does', async () => {
    const signals = []
    const hang = (_principal, _ids, { signal }) => never(signals.push(signal))
    await expect(world({ timeoutMs: 5, authorize: hang }).gate.filter(ann, ['a'])).rejects.toThrow('50 ms')
    const client = new AbortController()
    const w = world({ timeoutMs: 200, authorize: hang })
    const asking = w.ask(ann, { signal: client.signal })
    await until(() => signals.length === 2)
    client.abort('gone')
    await asking
    expect(signals.map((signal) => signal.reason.code ?? signal.reason)).toEqual(['authorizer_failed', 'gone'])
  })

  test('one that empties its list of ids does not empty the check', async () => {
    const w = world()
    await w.ask()
    w.authorize = (_, ids) => ids.splice(0).slice(0, 1)
    expect((await w.ask()).hit).toBe(false)
  })

  test("ids such as 'constructor' are allowed by nothing but a grant", async () => {
    const w = world()
    w.grants.ann = ['__proto__', 'doc-17']
    w.candidates = ['constructor', '__proto__', 'toString', 'doc-1']
    expect(JSON.parse((await w.ask()).text).sources).toEqual(['__proto__'])
    w.grants.ann = []
    expect((await w.ask()).hit).toBe(false)
  })

  test('a revocation while the store is read holds for that request', async () => {
    const store = mapStore()
    const w = world({ store, secret: SECRET })
    await w.ask()
    const [{ get }, reading, slow] = [{ ...store }, deferred(), deferred()]
    store.get = (keys) => {
      reading.resolve()
      return slow.promise.then(() => get(keys))
    }
    const asking = w.ask()
    await reading.promise
    w.grants.ann = ['a']
    slow.resolve()
    expect((await asking).hit).toBe(false)
  })
})

test('to the client, a refused hit has the status and headers of a cold miss', async () => {
  const [warm, cold] = [world(), world()]
  await warm.ask()
  warm.grants.ann = cold.grants.ann = ['a']
  const [refused, missed] = [await warm.ask(), await cold.ask()]
  expect([warm.last.reason, cold.last.reason]).toEqual(['source_unreadable', 'no_entry'])
  // Each answer has a random id of its own.
  const shown = ({ status, headers }) => [status, [...headers].join().replace(/[0-9a-f]{40}/, 'id')]
  expect(shown(refused)).toEqual(shown(missed))
})

test('the memory store drops the least recently used entries', async () => {
  const w = world({ limits: { memoryBytes: 35_000 } })
  w.answerWith(() => new Response('x'.repeat(10_000)))
  const hits = []
  for (const body of ['1', '2', '3', '1', '4', '1', '2']) hits.push((await w.ask(ann, { body })).hit)
  expect(hits).toEqual([false, false, false, true, false, true, false])
  w.answerWith(() => new Response('x'.repeat(40_000)))
  await w.ask()
  expect(w.last).toMatchObject({ stored: false, detail: expect.stringContaining('memoryBytes') })
})

test.each([
  ['a Map', () => new Map([['policyRevision', '1']])],
  ['a response', () => Response.json({ policyRevision: '1' })],
])('%s does not pass for an absence of revisions', async (_, make) => {
  const w = world({ revisions: make })
  expect([await w.hits(ann, ann), w.last.reason]).toEqual([[false, false], 'revisions_failed'])
  for (const revisions of [make(), Promise.resolve({})]) expect(() => world({ revisions })).toThrow('revisions')
})
