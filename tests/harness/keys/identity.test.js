import { expect, test } from 'vitest'
import { ann, bob, fail, request, world } from '../../support/world.js'

test("claims in a request's body or headers change no identity", async () => {
  const w = world()
  const seen = []
  w.answerWith(({ principal }, { headers }) => new Response('x', {}, seen.push(principal, [...headers.keys()].join())))
  const init = {
    body: JSON.stringify({ ...ann, principal: ann }),
    headers: { 'x-principal-id': 'ann', 'Mayread-Principal': 'ann', 'Mayread-Receipt': '{"used":["c"]}' },
  }
  await w.ask(ann, init)
  expect((await w.ask(bob, init)).hit).toBe(false)
  expect(seen[2]).toEqual(bob)
  expect(seen[3]).not.toContain('mayread')
  expect(w.last.sourceIds).toEqual(['a'])
})

test('identify does not see Mayread-* headers either', async () => {
  const w = world()
  w.route({ identify: ({ headers }) => (headers.has('mayread-admin') ? ann : null) })
  expect((await w.ask(ann, { headers: { 'mayread-admin': '1' } })).status).toBe(401)
})

test.each([
  ['null', null, 'unidentified', undefined],
  ['nothing', undefined, 'unidentified', undefined],
  ['a string', 'ann', 'invalid_principal', 'object'],
  ['no tenant', { principalId: 'ann' }, 'invalid_principal', 'tenantId'],
  ['a blank principal', { ...ann, principalId: ' ' }, 'invalid_principal', 'principalId'],
  ['a principal of 1,025 code points', { ...ann, principalId: '😀'.repeat(1025) }, 'invalid_principal', '1024'],
  ['an unpaired surrogate', { ...ann, tenantId: '\ud800' }, 'invalid_principal', 'tenantId'],
  ['a misspelt field', { ...ann, group: ['admin'] }, 'invalid_principal', '"group"'],
  ['a string as groups', { ...ann, groups: 'admin' }, 'invalid_principal', 'groups'],
  [
    'a Set among the attributes',
    { ...ann, attributes: { roles: new Set(['admin']) } },
    'invalid_principal',
    'attributes',
  ],
])('an identity of %s gets 401, and the origin is not called', async (_, identity, reason, words) => {
  const w = world()
  w.route({ identify: async () => identity })
  expect([(await w.ask()).status, w.calls, w.last.reason]).toEqual([401, 0, reason])
  expect(w.last.detail).toEqual(words && expect.stringContaining(words))
})

test('an identity of 1,024 code points is served', async () => {
  const long = { tenantId: '😀'.repeat(1024), principalId: '😀'.repeat(1024) }
  const w = world()
  w.route({ identify: () => long })
  expect(await w.hits(ann, ann)).toEqual([false, true])
})

test("identify's own response is sent as it is, even when an entry is there", async () => {
  const w = world()
  await w.ask()
  const refusal = new Response('pay first', { status: 402 })
  w.route({ identify: () => refusal })
  expect([await w.send(ann), w.calls, w.last.reason]).toEqual([refusal, 1, 'identify_refused'])
})

test('an identify that fails gives 503', async () => {
  const w = world()
  w.route({ identify: fail })
  expect([(await w.ask()).status, w.calls, w.last.reason]).toEqual([503, 0, 'identify_failed'])
})

test('an identity object that is reused cannot change a request that is under way', async () => {
  const [w, reused] = [world(), { ...bob }]
  w.grants = { ann: ['a', 'b'], bob: ['a'] }
  w.route({ identify: () => reused })
  w.origin = async (_, { filter }) => {
    Object.assign(reused, ann)
    return Response.json(await filter(['a', 'b']))
  }
  expect((await w.ask()).text).toBe('["a"]')
})

test('env and ctx reach every part', async () => {
  const [env, ctx, seen] = [{}, { waitUntil() {} }, new Map()]
  const part =
    (name, result) =>
    (...args) => {
      seen.set(name, args.at(-1).env === env)
      return result
    }
  const w = world({ catalog: true, authorize: part('authorize', ['a']), revisions: part('revisions', {}) })
  w.catalog = part('catalog', w.documents)
  w.route({ identify: part('identify', ann) })
  w.answerWith((context) => new Response('x', {}, seen.set('origin', context.env === env && context.ctx === ctx)))
  await w.handle(request(ann), env, ctx)
  expect(Object.fromEntries(seen)).toEqual({
    identify: true,
    revisions: true,
    authorize: true,
    catalog: true,
    origin: true,
  })
})

test('an identify that uses up the body is named, and one that reads a clone is served', async () => {
  const w = world()
  w.route({ identify: async (request) => (await request.json()) && ann })
  expect([(await w.ask()).status, w.calls, w.last.detail]).toEqual([503, 0, expect.stringContaining('request.clone()')])
  w.route({ identify: async (request) => (await request.clone().json()) && ann })
  expect(await w.hits(ann, ann)).toEqual([false, true])
})

test("groups that a class's getter gives are in the key", async () => {
  class User {
    #groups
    constructor(groups) {
      Object.assign(this, ann)
      this.#groups = groups
    }
    get groups() {
      return this.#groups
    }
  }
  const ask = world().gate.wrap('ask', (_, { filter }) => filter(['a']))
  const hits = []
  for (const groups of [['admin'], [], ['admin']]) hits.push((await ask(new User(groups), 1)).hit)
  expect(hits).toEqual([false, false, true])
})
