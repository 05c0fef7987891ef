import { describe, expect, test } from 'vitest'
import { ann, bob, cat, coded, deferred, fail, mapStore, never, SECRET, until, world } from '../../support/world.js'

const person = (n) => ({ tenantId: 'acme', principalId: `p${n}` })
const sources = async (w, who) => JSON.parse((await w.ask(who)).text).sources

describe("share: 'tenant'", () => {
  test('people with the same view share an answer, whatever their groups, and never across a tenant', async () => {
    const w = world({ share: 'tenant' })
    const colleague = { ...bob, groups: ['x'] }
    expect(await w.hits(ann, colleague, { ...ann, tenantId: 'other' })).toEqual([false, true, false])
  })

  test.each([[[ann, bob]], [[bob, ann]]])(
    'neither the richer nor the poorer answer goes to the other view (%#)',
    async (order) => {
      const w = world({ share: 'tenant' })
      w.grants = { ann: ['a', 'b'], bob: ['a'], cat: ['a', 'd'] }
      expect(await w.hits(...order)).toEqual([false, false])
      w.asked.length = 0
      expect([await sources(w, ann), await sources(w, bob), await sources(w, cat)]).toEqual([['a', 'b'], ['a'], ['a']])
      expect([w.calls, w.asked.length]).toEqual([2, 3])
    },
  )

  function manyViews(count, { idsEach = 1, bytes = 1, ...options } = {}) {
    const w = world({ share: 'tenant', ...options })
    const own = ({ principalId }) => Array.from({ length: idsEach }, (_, n) => `${principalId}/${n}`)
    w.authorize = ({ principalId }, ids) => ids.filter((id) => id.startsWith(`${principalId}/`))
    w.origin = async (_, { principal, filter }) => new Response((await filter(own(principal)))[0].padEnd(bytes))
    return [w, Array.from({ length: count }, (_, n) => person(n))]
  }

  test.each([
    ['8 views', 9, {}],
    ['1,024 ids', 5, { idsEach: 256 }],
    ['2 MiB', 3, { bytes: 1_000_000 }],
    ['8 views in a sealed store', 9, { store: mapStore(), secret: SECRET }],
  ])('a question holds %s, checked in one call, and a further view pushes none out', async (_, count, options) => {
    const [w, people] = manyViews(count, options)
    await w.hits(...people)
    w.asked.length = 0
    for (const who of people) {
      const { hit, text } = await w.ask(who)
      expect([hit, text.trim()]).toEqual([true, `${who.principalId}/0`])
    }
    expect(w.asked).toHaveLength(people.length)
  })

  test('a new view does not extend the life of an older one', async () => {
    const [w, [first, second]] = manyViews(2, { ttlSeconds: 10 })
    await w.ask(first)
    w.time += 6000
    await w.ask(second)
    w.time += 4000
    expect(await w.hits(second, first)).toEqual([true, false])
  })

  test.each([
    ['used', ({ used }) => used(['b']), {}],
    [
      'keepPrivate',
      ({ keepPrivate }) => keepPrivate(),
      { 'mayread-receipt': '{"used":[],"withheld":[],"private":false}' },
    ],
    ['a header with no withheld', () => {}, { 'mayread-receipt': '{"used":["a"]}' }],
    ['a header with a null withheld', () => {}, { 'mayread-receipt': '{"used":["a"],"withheld":null}' }],
    ['a private header', () => {}, { 'mayread-receipt': '{"used":["a"],"withheld":[],"private":true}' }],
    ['Cache-Control: private', () => {}, { 'cache-control': 'max-age=60, Private' }],
  ])('an answer with %s is kept for the asker alone', async (_, note, headers) => {
    const w = world({ share: 'tenant' })
    w.answerWith((context) => new Response('x', { headers }, note(context)))
    expect(await w.hits(ann, ann, bob)).toEqual([false, true, false])
  })

  test('a header with an empty withheld is shared', async () => {
    const w = world({ share: 'tenant' })
    w.origin = () => new Response('x', { headers: { 'mayread-receipt': '{"used":["a"],"withheld":[]}' } })
    expect(await w.hits(ann, bob)).toEqual([false, true])
  })
})

describe("share: 'groups'", () => {
  test('needs the same tenant, set of groups and attributes, and no withheld list', async () => {
    const w = world({ share: 'groups' })
    w.origin = (_, { used }) => new Response('x', {}, used(['a']))
    const groups = ['x', 'y']
    const others = [
      { groups: ['y', 'x'] },
      { groups: ['x'] },
      { groups, attributes: { z: 1 } },
      { groups, tenantId: 'other' },
    ]
    expect(await w.hits({ ...ann, groups }, ...others.map((it) => ({ ...bob, ...it })))).toEqual([
      false,
      true,
      false,
      false,
      false,
    ])
  })

  test('unknown groups are not the empty set: such a person has private entries', async () => {
    const w = world({ share: 'groups' })
    const people = [ann, ann, bob, { ...bob, groups: [] }, { ...cat, groups: [] }, cat]
    expect(await w.hits(...people)).toEqual([false, true, false, false, true, false])
  })
})

describe('a catalog', () => {
  function cataloged() {
    const w = world({ catalog: true, share: 'tenant', timeoutMs: 50 })
    w.origin = async (request, { filter }) => Response.json(await filter(await request.json()))
    w.about = async (...ids) => (await w.ask(ann, { body: JSON.stringify(ids) })).hit
    return w
  }

  test.each([
    ['an edit', (documents) => documents.set('a', { tenantId: 'acme', version: '2' }), 'source_changed'],
    ['the loss of its version', (documents) => documents.set('a', { tenantId: 'acme' }), 'source_changed'],
    ['a deletion', (documents) => documents.delete('a'), 'source_unreadable'],
    [
      'a move to another tenant',
      (documents) => documents.set('a', { tenantId: 'other', version: '1' }),
      'source_unreadable',
    ],
    [
      'the loss of its tenant',
      (documents) => documents.set('a', { tenantId: null, version: '1' }),
      'source_unreadable',
    ],
  ])('%s ends the answers built on that document, and no others', async (_, change, reason) => {
    const w = cataloged()
    await w.about('a', 'b')
    await w.about('b')
    change(w.documents)
    expect([await w.about('a', 'b'), w.last.reason, await w.about('b')]).toEqual([false, reason, true])
  })

  test('an edit to a withheld document ends nothing, and its arrival in the tenant does', async () => {
    const w = cataloged()
    w.documents.delete('b')
    await w.about('a', 'b', 'c')
    w.documents.get('c').version = '2'
    expect(await w.about('a', 'b', 'c')).toBe(true)
    w.documents.set('b', { tenantId: 'acme' })
    expect([await w.about('a', 'b', 'c'), w.last.reason]).toEqual([false, 'withheld_readable'])
  })

  test.each([
    ['the current version', [{ version: '1' }], undefined],
    ['the current version as a number', [{ version: 1 }], undefined],
    ['an older version', [{ version: '0' }], 'source_changed'],
    ['an older and the current version', [{ version: '1' }, { version: '0' }], 'source_changed'],
    ['no version', [{}], 'version_unknown'],
  ])('chunks at %s are delivered, with %s as the reason not to store', async (_, chunks, reason) => {
    const w = cataloged()
    w.origin = async (_, { filter }) =>
      Response.json(await filter(chunks, { id: () => 'a', version: (it) => it.version }))
    expect([JSON.parse((await w.ask()).text), w.last.notStored]).toEqual([chunks, reason])
  })

  test("objects without version, and bare ids in used, do not take the catalog's", async () => {
    for (const note of [({ filter }) => filter([{}], { id: () => 'a' }), ({ used }) => used(['a'])]) {
      const w = cataloged()
      w.origin = async (_, context) => new Response('x', {}, await note(context))
      expect([(await w.ask()).status, w.last.notStored]).toEqual([200, 'version_unknown'])
    }
  })

  test('an edit during generation is delivered and not stored; a deletion is not delivered', async () => {
    const w = cataloged()
    w.answerWith(() => new Response('old text', {}, w.documents.set('a', { tenantId: 'acme', version: '2' })))
    expect([(await w.ask()).text, w.last.notStored]).toEqual(['old text', 'source_changed'])
    w.answerWith(() => new Response('old text', {}, w.documents.delete('a')))
    expect((await w.ask()).status).toBe(403)
  })

  test.each([
    ['throws', fail],
    ['hangs', never],
    ['gives nothing', () => {}],
    ['gives a plain object', () => ({ a: { tenantId: 'acme', version: '1' } })],
    ['gives a row that is no object', () => new Map([['a', 'acme']])],
    ['gives a Date as a version', () => new Map([['a', { tenantId: 'acme', version: new Date() }]])],
  ])('one that %s releases nothing', async (_, broken) => {
    const w = cataloged()
    await w.about('a')
    w.catalog = broken
    expect((await w.ask(ann, { body: '["a"]' })).status).toBe(503)
    await expect(w.gate.filter(ann, ['a'])).rejects.toEqual(coded('catalog_failed'))
  })
})

describe.each([
  ['memory', () => ({})],
  ['a sealed store', () => ({ store: mapStore(), secret: SECRET })],
])('purge in %s', (_, storage) => {
  const outsider = { ...ann, tenantId: 'other' }

  test.each(['principal', 'tenant'])(
    "ends a tenant's entries with share '%s', and no other tenant's",
    async (share) => {
      const w = world({ ...storage(), share })
      await w.hits(ann, outsider)
      await w.gate.purge({ tenantId: 'acme' })
      expect([await w.hits(ann), w.last.reason]).toEqual([[false], 'purged'])
      expect(await w.hits(ann, outsider)).toEqual([true, true])
    },
  )

  test("ends one person's private entries, and no one else's", async () => {
    const w = world(storage())
    await w.hits(ann, bob, outsider)
    await w.gate.purge(ann)
    expect(await w.hits(ann, bob, outsider)).toEqual([false, true, true])
  })

  test('of a person leaves shared entries, which do not record who asked', async () => {
    const w = world({ ...storage(), share: 'tenant' })
    await w.ask()
    await w.gate.purge(ann)
    expect(await w.hits(bob, ann)).toEqual([true, true])
  })

  test.each([[{ tenantId: 'acme' }], [ann]])('of %j ends an answer that is still being generated', async (target) => {
    const [w, slow] = [world(storage()), deferred()]
    w.answerWith(() => slow.promise.then(() => new Response('old')))
    const asking = w.ask()
    await until(() => w.calls === 1)
    await w.gate.purge(target)
    slow.resolve()
    await asking
    expect((await w.ask()).hit).toBe(false)
  })
})

test.each([
  [{}, 'tenantId'],
  [{ tenantId: 'acme', principalId: '' }, 'principalId'],
  [{ tenantId: 'acme', principalId: null }, 'principalId'],
  [{ tenantId: 'acme', principal: 'ann' }, '"principal"'],
])('purge of %j is an error, not a wider purge', async (target, words) => {
  await expect(world().gate.purge(target)).rejects.toEqual(coded('invalid_principal', words))
})
