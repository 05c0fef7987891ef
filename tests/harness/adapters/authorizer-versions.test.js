import { expect, test } from 'vitest'
import { ann, bob, coded, world } from '../../support/world.js'

/** The authorizer gives each of `w.versions`, and so does the catalog's job. */
function versioned(options) {
  const w = Object.assign(world({ share: 'tenant', ...options }), { versions: { a: 1, b: '1' } })
  w.authorize = (_, ids) => ids.flatMap((id) => (id in w.versions ? [{ id, version: w.versions[id] }] : []))
  return w
}

test('an edit or a deletion ends an answer, with no catalog and one call for a hit', async () => {
  const w = versioned()
  await w.ask()
  w.asked.length = 0
  expect([await w.hits(bob), w.asked.length]).toEqual([[true], 1])
  w.versions.b = '2'
  expect([await w.hits(ann), w.last.reason, await w.hits(ann)]).toEqual([[false], 'source_changed', [true]])
  delete w.versions.a
  expect((await w.ask()).text).toContain('["b"]')
})

test.each([
  ['an edit while it is made', (w) => Object.assign(w.versions, { a: 2 }), 'source_changed'],
  ['a copy at another version', (_, { used }) => used([{ id: 'b', version: 0 }]), 'source_changed'],
  ['a source with no version', (_, { used }) => used(['b']), 'version_unknown'],
])('an answer is delivered and not stored after %s', async (_, during, notStored) => {
  const w = versioned()
  w.answerWith((context) => new Response('text', during(w, context) && {}))
  expect([(await w.ask()).text, w.last.notStored]).toEqual(['text', notStored])
})

test('a receipt with versions hits without checkFresh too', async () => {
  const w = versioned({ checkFresh: false })
  w.origin = () => new Response('text', { headers: { 'mayread-receipt': '{"used":[{"id":"a","version":"1"}]}' } })
  expect((await w.hits(ann, ann, ann)).at(-1)).toBe(true)
})

test('a catalog still has to agree, on the tenant and on the version', async () => {
  const w = versioned({ catalog: true })
  expect(await w.hits(ann, ann)).toEqual([false, true])
  w.documents.set('a', { tenantId: 'acme', version: '2' })
  expect([await w.hits(ann, ann), w.last.notStored]).toEqual([[false, false], 'source_changed'])
  w.documents.set('a', { tenantId: 'other', version: '1' })
  expect((await w.ask()).text).toContain('["b"]')
})

test('ids and items may be mixed, and a document at two versions is at none', async () => {
  const w = world()
  w.authorize = () => ['a', { id: 'b', version: null }, { id: 'b', version: 1 }]
  expect(await w.hits(ann, ann)).toEqual([false, true])
  w.authorize = () => ['a', { id: 'b', version: 1 }, { id: 'b', version: 2 }]
  expect([await w.hits(ann, ann), w.last.notStored]).toEqual([[false, false], 'source_changed'])
})

test.each([
  [[{ id: 'a', allowed: false }]],
  [[{ id: 'a', version: 1, decision: 'deny' }]],
  [[{ id: 1, version: 1 }]],
  [[{ id: 'a', version: new Date() }]],
  [[{}]],
  [new Set([{ id: 'a' }])],
])('%o is a failure, and the error says what to give', async (reply) => {
  const w = Object.assign(world(), { authorize: () => reply })
  await expect(w.gate.filter(ann, ['a'])).rejects.toEqual(coded('authorizer_failed', '{ id, version }'))
})
