// Every source that the gate is told of guards the answer. `tests/system/sdks/queues.test.js` has the shared queues.
import { Hono } from 'hono'
import { mayread } from 'mayread/hono'
import { describe, expect, test } from 'vitest'
import { events, lines, NDJSON, SSE, streamed } from '../../support/streams.js'
import { ann, bob, cat, deferred, drain, mapStore, SECRET, sleep, until, world } from '../../support/world.js'

const person = (principalId) => ({ tenantId: 'acme', principalId })
const receipt = ({ sources }) => sources && { used: sources.map(({ id }) => id) }

describe('middleware ahead of the gate that calls gate.filter', () => {
  function app({ ahead = ['b'], own = ['a'], ...options } = {}) {
    const w = world()
    w.handle = new Hono()
      .use(async (c, next) => {
        c.set('profile', await w.gate.filter(ann, ahead))
        await next()
      })
      .use(mayread(w.gate, { identify: () => ann, ...options }))
      .post('/ask', async (c) => {
        const found = own ? await c.var.mayread.filter(own) : []
        return c.json({ answer: `from ${[...c.var.profile, ...found]}` })
      }).fetch
    return w
  }

  test('guards the answer that follows', async () => {
    const w = app()
    expect(await w.hits(ann, ann)).toEqual([false, true])
    w.grants.ann = ['a']
    expect(await w.ask()).toMatchObject({ hit: false, text: '{"answer":"from a"}' })
  })

  test('satisfies no requireReceipt', async () => {
    expect((await app({ own: null, requireReceipt: true }).ask()).status).toBe(502)
  })

  test("blocks no answer, and guards nobody else's", async () => {
    const w = world()
    w.candidates = ['a']
    await w.gate.filter(ann, ['b'])
    w.grants = { ann: ['a'], bob: ['a'] }
    expect((await w.ask(ann)).status).toBe(200)
    expect(await w.hits(bob, bob)).toEqual([false, true])
  })
})

describe('on a slow store', () => {
  /** Each call takes effect some time after it was made. */
  function slowStore() {
    const store = mapStore()
    const { get, set } = store
    return Object.assign(store, {
      get: (...args) => sleep(20).then(() => get(...args)),
      set: (...args) => sleep(20).then(() => set(...args)),
      setNow: set,
    })
  }

  test.each([
    ['one gate', false],
    ['two gates', true],
  ])('an entry that is taken back while another view is added stays gone, with %s', async (_, hasTwo) => {
    const store = slowStore()
    const options = { store, secret: SECRET, share: 'tenant', timeoutMs: 60_000 }
    const first = world(options)
    const second = hasTwo ? world(options) : first
    let tellLate
    for (const w of [first, second]) {
      w.grants = { ann: ['a', 'b', 'secret'], bob: ['a'], cat: ['a', 'b'] }
      w.origin = async (_, { filter, used, principal }) => {
        tellLate ??= () => used(['secret'])
        await filter(['a', 'b'])
        return Response.json({ answer: `for ${principal.principalId}` })
      }
    }
    await first.ask(ann)
    const recordKey = store.sets.at(-1).key

    // Bob's view has been merged with Ann's, and that write lands after all that taking hers back writes.
    const [merged, lands, slowSet] = [deferred(), deferred(), store.set]
    store.set = (key, ...rest) => {
      if (key !== recordKey) return slowSet(key, ...rest)
      store.set = slowSet
      merged.resolve()
      return lands.promise.then(() => store.setNow(key, ...rest))
    }
    const bobs = second.ask(bob)
    await merged.promise
    tellLate()
    await until(() => first.events.some(({ notStored }) => notStored === 'receipt_late'))
    lands.resolve()
    await bobs

    expect(await second.ask(cat)).toMatchObject({ hit: false, text: '{"answer":"for cat"}' })
    expect(await first.ask(cat)).toMatchObject({ hit: true, text: '{"answer":"for cat"}' })
  })

  test('six views of one question that are stored at once all hit', async () => {
    const w = world({ store: slowStore(), secret: SECRET, share: 'tenant', timeoutMs: 60_000, limits: { waitMs: 0 } })
    w.candidates = ['1', '2', '3', '4', '5', '6']
    const people = w.candidates.map(person)
    w.authorize = ({ principalId }, ids) => ids.filter((id) => id === principalId)
    const allAsked = deferred()
    w.origin = async (_, { filter }) => {
      const sources = await filter(w.candidates)
      if (++w.calls === people.length) allAsked.resolve()
      await allAsked.promise
      return Response.json({ answer: `from ${sources}` })
    }
    const askAll = () => Promise.all(people.map((it) => w.ask(it)))
    await askAll()
    expect(await askAll()).toMatchObject(w.candidates.map((id) => ({ hit: true, text: `{"answer":"from ${id}"}` })))
  })
})

describe('ids that 300 records repeat are put to the authorizer once', () => {
  const records = Array.from({ length: 300 }, () => ({ token: 'word ', sources: [{ id: 'a' }, { id: 'b' }] }))
  const part = { mayread_receipt: { used: ['a', 'b'] } }

  test.each([
    ['with receipt', { receipt }, () => records.map((it) => lines(it))],
    ['with parts that follow', {}, () => records.map((it) => lines(part, it)), { 'mayread-receipt': 'follows' }],
    [
      'with context.used',
      {},
      function* ({ used }) {
        for (const record of records) yield used(['a', 'b']) ?? lines(record)
      },
    ],
  ])('%s', async (_, options, chunksOf, headers) => {
    const w = world()
    w.route(options)
    w.origin = (_, context) => {
      const chunks = chunksOf(context)[Symbol.iterator]()
      function pull(controller) {
        const { done, value = lines({ done: true }) } = chunks.next()
        controller.enqueue(new TextEncoder().encode(value))
        if (done) controller.close()
      }
      return new Response(new ReadableStream({ pull }), { headers: { 'content-type': NDJSON, ...headers } })
    }
    await w.ask()
    expect(w.asked).toEqual([['a', 'b']])
    expect((await w.ask()).hit).toBe(true)
  })
})

describe.each([201, 302, 404, 422, 500])('a reply with status %i', (status) => {
  function replying(body, headers) {
    const w = world()
    w.route({ receipt, requireReceipt: status !== 201 })
    w.origin = () => Response.json(body, { status, headers })
    return w.ask()
  }

  test.each([
    ['its body', { text: 'Pay is 90,000', sources: [{ id: 'secret' }] }],
    ['its header', { text: 'Pay is 90,000' }, { 'mayread-receipt': '{"used":["secret"]}' }],
  ])('is refused if %s names an unreadable source', async (_, body, headers) => {
    expect(await replying(body, headers)).toMatchObject({ status: 403, text: expect.not.stringContaining('90,000') })
  })

  test.each([{ text: '25 days', sources: [{ id: 'a' }] }, { error: 'no such index' }])(
    'is delivered: %j',
    async (body) => {
      expect(await replying(body)).toMatchObject({ status, text: JSON.stringify(body) })
    },
  )
})

describe('a receipt is read as it was written', () => {
  const FOLLOWS = { 'mayread-receipt': 'follows' }
  const TWICE = '{"used":["secret"],"used":["a"]}'
  const WITHHELD = { used: ['a'], withheld: ['secret'] }

  test('with every digit of an id', async () => {
    const w = world()
    w.route({ receipt: ({ sources }) => ({ used: sources.map(({ id }) => String(id)) }) })
    w.grants.ann = ['9007199254740992']
    w.origin = () => streamed('application/json', '{"answer":"yes","sources":[{"id":9007199254740993}]}')
    expect((await w.ask()).status).toBe(403)
    expect(w.asked).toEqual([['9007199254740993']])
  })

  test.each([
    ['a name twice in the header', 'text/plain', 'secret text', { 'mayread-receipt': TWICE }],
    ['a name twice, once escaped', 'text/plain', 'secret', { 'mayread-receipt': TWICE.replace('used', '\\u0075sed') }],
    ['a name twice in a comment', SSE, `: mayread-receipt ${TWICE}\n\n${events('secret text')}`, FOLLOWS],
    ['a name twice in a line', NDJSON, lines(`{"mayread_receipt":${TWICE}}`, { token: 'secret text' }), FOLLOWS],
    ['a name twice in the body', 'application/json', '{"sources":[{"id":"secret"}],"sources":[{"id":"a"}]}', {}],
    ['a name twice in a source', 'application/json', '{"sources":[{"id":"secret","id":"a"}]}', {}],
    ['a part sent as data', SSE, events({ mayread_receipt: WITHHELD }, 'text', '[DONE]'), FOLLOWS],
    ['a comment sent as data', SSE, events(`: mayread-receipt ${JSON.stringify(WITHHELD)}`, '[DONE]'), FOLLOWS],
    ['a part sent as an event', SSE, `event: mayread-receipt\n${events(WITHHELD, '[DONE]')}`, FOLLOWS],
    ['the same, with its name last', SSE, `data: ${JSON.stringify(WITHHELD)}\nevent: mayread-receipt\n\n`, FOLLOWS],
    ['a part inside another record', NDJSON, lines({ data: { mayread_receipt: WITHHELD } }, { done: true }), FOLLOWS],
  ])('so with %s it is malformed, and no id reaches the client', async (_, type, text, headers) => {
    const w = world()
    w.route('mayread-receipt' in headers ? {} : { receipt })
    w.origin = () => streamed(type, text, headers)
    expect((await drain(await w.send(ann))).text).not.toContain('secret')
    await until(() => w.last)
    expect(w.last).toMatchObject({ outcome: 'blocked', reason: 'invalid_receipt', stored: false })
  })

  test("and a model's text about one is content", async () => {
    const w = world()
    const text = events({ token: 'Send {"mayread_receipt":{"used":[]}} last.' }, '[DONE]')
    w.origin = () => streamed(SSE, `: mayread-receipt {"used":["a"]}\n\n${text}`, FOLLOWS)
    await w.ask()
    expect(await w.ask()).toMatchObject({ hit: true, text })
  })
})
