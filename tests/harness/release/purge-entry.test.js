// `gate.purge({ tenantId, entryId })`, and the ids that clients are given for it.
import { similar } from 'mayread/similar'
import { describe, expect, test } from 'vitest'
import { ann, bob, cat, coded, deferred, fail, mapStore, SECRET, world } from '../../support/world.js'

const asking = (question) => ({ body: JSON.stringify({ question }) })
const idOf = ({ headers }) => headers.get('mayread-entry')
const purge = (w, entryId, tenantId = 'acme') => w.gate.purge({ tenantId, entryId })
const stranger = { ...ann, tenantId: 'bolt' }

describe.each([
  ['in memory', () => ({})],
  ['in a store', () => ({ store: mapStore(), secret: SECRET, timeoutMs: 60_000 })],
])('%s, a purge by entry', (_, options) => {
  test.each(['principal', 'tenant'])(
    'ends its question for everyone in the tenant, and nothing else, with share %s',
    async (share) => {
      const w = world({ ...options(), share })
      w.grants.bob = ['a']
      const hits = async () => [...(await w.hits(ann, bob, stranger)), (await w.ask(ann, asking('other'))).hit]
      await hits()
      await purge(w, idOf(await w.ask(ann)))
      expect([await hits(), await hits()]).toEqual([[false, false, true, true], Array(4).fill(true)])
    },
  )

  test('ends an answer that is still being made, by the id in its headers, and keeps newcomers from waiting for it', async () => {
    const [w, cue] = [world(options()), deferred()]
    const pull = (controller) =>
      cue.promise.then(() => controller.close(controller.enqueue(new TextEncoder().encode('"bad"'))))
    w.answerWith(() => new Response(new ReadableStream({ pull }), { headers: { 'content-type': 'application/json' } }))
    const response = await w.send(ann)
    await purge(w, idOf(response))
    w.answerWith(({ noStore }) => Response.json('good', noStore()))
    expect((await w.ask()).text).toBe('"good"')
    cue.resolve()
    await response.text()
    expect([w.last.stored, (await w.ask()).text]).toEqual([true, '"good"'])
  })

  test('by the id that a rephrasing got ends both wordings', async () => {
    const w = world(options())
    w.route({ match: similar({ embed: () => [1], confirm: () => true }) })
    await w.ask(ann, asking('how do I book leave'))
    const rephrased = await w.ask(ann, asking('how can I reserve leave'))
    await purge(w, idOf(rephrased))
    w.answerWith(({ noStore }) => Response.json('new', noStore()))
    const after = [await w.ask(ann, asking('how can I reserve leave')), await w.ask(ann, asking('how do I book leave'))]
    expect([rephrased, ...after].map(({ cache }) => cache)).toEqual(['detail=similar', 'fwd=miss', 'fwd=miss'])
  })

  test('works with the id of a cached function, from another gate, and long after that entry has gone', async () => {
    const given = options()
    const [w, other] = [world(given), world(given)]
    const ask = w.gate.wrap('ask', (_, { filter }) => filter(['a']))
    const { entryId } = await ask(ann, 'q')
    await w.gate.purge({ tenantId: 'acme' })
    await ask(bob, 'q')
    await purge(other, entryId)
    expect((await ask(bob, 'q')).hit).toBe(false)
  })

  test("rejects an id that is mistyped or another tenant's, and ends nothing", async () => {
    const w = world(options())
    const id = idOf(await w.ask())
    for (const wrong of [id.slice(1), ` ${id}`, id.toUpperCase(), '', 7])
      await expect(purge(w, wrong)).rejects.toEqual(coded('unknown_entry'))
    await expect(purge(w, id, 'bolt')).rejects.toEqual(coded('unknown_entry'))
    await expect(w.gate.purge({ ...ann, entryId: id })).rejects.toEqual(coded('invalid_option', 'not both'))
    expect(await w.hits(ann)).toEqual([true])
  })
})

test('the id of an answer that had none does not end the whole tenant', async () => {
  const w = world()
  await w.ask()
  for (const none of [undefined, null]) await expect(purge(w, none)).rejects.toEqual(coded('unknown_entry'))
  expect(await w.hits(ann)).toEqual([true])
})

describe('in a store', () => {
  const sealed = (store, secret = SECRET) => world({ store, secret, timeoutMs: 60_000 })

  test('no set of lost records undoes a purge, and a hit is still one read', async () => {
    const store = mapStore()
    const w = sealed(store)
    await w.hits(ann, bob)
    const before = store.gets
    await purge(w, idOf(await w.ask(ann)))
    expect(store.gets - before).toBe(1)
    const purged = [...store.map]
    for (let lost = 0; lost < 2 ** purged.length; lost++) {
      store.map = new Map(purged.filter((_, position) => !((lost >> position) & 1)))
      // Cat's miss makes the lost generations anew.
      expect(await w.hits(cat, ann, bob)).toEqual([false, false, false])
    }
  })

  test('a purge that the store refuses rejects', async () => {
    const store = mapStore()
    const w = sealed(store)
    const id = idOf(await w.ask())
    store.set = fail
    await expect(purge(w, id)).rejects.toEqual(coded('store_failed'))
  })

  test('an id works through a rotation of secrets, and in no other application', async () => {
    const [store, newer] = [mapStore(), `newer ${SECRET}`]
    const old = sealed(store)
    const id = idOf(await old.ask())
    await expect(purge(sealed(store, newer), id)).rejects.toEqual(coded('unknown_entry'))
    await purge(sealed(store, [newer, SECRET]), id)
    expect(await old.hits(ann)).toEqual([false])
  })
})

describe('Mayread-Entry', () => {
  test("is the same on a miss and its hits, and is the decision's id", async () => {
    const w = world()
    const ids = [idOf(await w.ask()), idOf(await w.ask())]
    expect(ids).toEqual(w.events.map(({ entryId }) => entryId))
    expect(ids).toEqual([expect.stringMatching(/^[0-9a-f]{40}$/), ids[0]])
  })

  test.each([
    ['a bypass', {}, { method: 'PUT' }, () => Response.json('text')],
    ['an error', {}, {}, () => new Response('down', { status: 500 })],
    ['noStore()', {}, {}, ({ noStore }) => Response.json('text', noStore())],
    ['shadow mode', { mode: 'shadow' }, {}, () => Response.json('text')],
  ])('is absent after %s', async (_, options, init, reply) => {
    const w = world(options)
    w.answerWith(reply)
    expect([idOf(await w.ask(ann, init)), idOf(await w.ask(ann, init))]).toEqual([null, null])
  })

  test('shows nobody that two people or tenants asked one question', async () => {
    const w = world()
    const ids = []
    for (const who of [ann, bob, stranger]) ids.push(idOf(await w.ask(who)))
    const pieces = ids.flatMap((id) => id.match(/.{8}/g))
    expect(new Set(pieces).size).toBe(15)
  })
})

describe("a purge of Ann's entry ends Ben's answer to that question, though he has", () => {
  const withText = (question, more) => ({ body: JSON.stringify({ question, ...more }) })
  const own = ({ principalId }) => principalId

  test.each([
    ['his own cookie', {}, {}, (who) => ({ headers: { cookie: `session=${own(who)}` } })],
    ['his own header', {}, {}, (who) => ({ headers: { 'accept-language': own(who) } })],
    ['his own host', {}, {}, (who) => ({ url: `https://${own(who)}.rag.test/ask` })],
    ['his own revisions', { revisions: (who) => ({ policyRevision: own(who) }) }, {}, () => ({})],
    ['another role', {}, {}, (who) => withText('q', { role: own(who) })],
    [
      'another role in his query',
      {},
      {},
      (who) => ({ method: 'GET', url: `https://rag.test/ask?q=pay&role=${own(who)}` }),
    ],
    [
      'another role and wording',
      {},
      { match: 'wording' },
      (who) => withText(who === ann ? 'Pay?' : 'pay', { role: own(who) }),
    ],
    [
      'earlier turns',
      {},
      {},
      (who) => ({
        body: JSON.stringify({ messages: [own(who), 'Pay?'].map((content) => ({ role: 'user', content })) }),
      }),
    ],
  ])('%s', async (_, gateOptions, route, requestOf) => {
    const w = world(gateOptions)
    w.route(route)
    const others = [withText('other'), { url: 'https://rag.test/elsewhere' }]
    for (const init of [requestOf(bob), ...others]) await w.ask(bob, init)
    await purge(w, idOf(await w.ask(ann, requestOf(ann))))
    expect([(await w.ask(bob, requestOf(bob))).hit, w.last.reason]).toEqual([false, 'purged'])
    for (const init of others) expect((await w.ask(bob, init)).hit).toBe(true)
  })

  test.each(['exact', 'wording'])('another role as an argument, with match %s', async (match) => {
    const w = world()
    const ask = w.gate.wrap('ask', (_, { filter }) => filter(['a']), { match })
    await ask(bob, { question: 'Pay?', role: 'clerk' })
    await purge(w, (await ask(ann, { question: 'Pay?', role: 'manager' })).entryId)
    expect((await ask(bob, { question: 'Pay?', role: 'clerk' })).hit).toBe(false)
  })
})

test('a text that is ignored does not keep one entry from hitting', async () => {
  const w = world()
  w.route({ ignore: ['message'] })
  const ask = (message) => w.ask(ann, { body: JSON.stringify({ question: 'q', message }) })
  expect([(await ask('one')).hit, (await ask('two')).hit]).toEqual([false, true])
})
