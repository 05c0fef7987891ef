import { expect, test } from 'vitest'
import { ann, bob, coded, deferred, fail, never, until, world } from '../../support/world.js'

const entryId = expect.any(String)

function wrapped(make = (input) => ({ echo: input }), options = {}) {
  const w = world(options)
  w.answer = w.gate.wrap('answer', async (input, context) => {
    w.calls++
    await context.filter(['a'])
    return make(input, context)
  })
  return w
}

test('a repeat hits, for the same person, input and name alone, and while access lasts', async () => {
  const w = wrapped()
  expect(await w.answer(ann, { q: 1 })).toEqual({ value: { echo: { q: 1 } }, hit: false, entryId })
  expect(await w.answer(ann, { q: 1 })).toEqual({ value: { echo: { q: 1 } }, hit: true, entryId })
  const others = [w.answer(bob, { q: 1 }), w.answer(ann, { q: '1' }), w.gate.wrap('other', () => 1)(ann, { q: 1 })]
  expect((await Promise.all(others)).map(({ hit }) => hit)).toEqual([false, false, false])
  w.grants.ann = []
  expect((await w.answer(ann, { q: 1 })).hit).toBe(false)
})

test.each([[false], [0], ['\ud800\0'], [[null]], [JSON.parse('{"__proto__":{"a":1}}')]])(
  '%j comes back whole',
  async (value) => {
    const w = wrapped((input) => input)
    await w.answer(ann, value)
    expect(await w.answer(ann, value)).toEqual({ value, hit: true, entryId })
  },
)

test('each caller gets a copy of its own', async () => {
  const made = { list: [1] }
  const w = wrapped(() => made)
  for (const { value } of await Promise.all([w.answer(ann, 'q'), w.answer(ann, 'q')])) value.list.push(2)
  made.list.push(3)
  expect(await w.answer(ann, 'q')).toEqual({ value: { list: [1] }, hit: true, entryId })
})

test('input that changes after the call does not change what is computed under its key', async () => {
  const [w, input] = [wrapped(), { q: 'first' }]
  const answering = w.answer(ann, input)
  input.q = 'second'
  expect((await answering).value).toEqual({ echo: { q: 'first' } })
})

const cycle = {}
cycle.self = cycle
test.each([
  ['a Set', new Set(['a'])],
  ['a Map inside', { filters: new Map() }],
  ['a Date', new Date(0)],
  ['an instance', new (class Query {})()],
  ['toJSON', { toJSON: () => 1 }],
  ['NaN', [Number.NaN]],
  ['a bigint', 1n],
  ['a function', { f() {} }],
  ['undefined', undefined],
  ['undefined in an array', [undefined]],
  ['a cycle', cycle],
])('%s is delivered as it is and not cached, as input and as a value', async (_, bad) => {
  const w = wrapped((input) => (input === 'q' ? bad : Object.is(input, bad)))
  for (const _ of ['once', 'again']) {
    expect(await w.answer(ann, bad)).toMatchObject({ value: true, hit: false })
    expect(w.last).toMatchObject({ outcome: 'bypass', reason: 'invalid_json', stored: false })
    expect((await w.answer(ann, 'q')).value).toBe(bad)
    expect(w.last).toMatchObject({ outcome: 'miss', notStored: 'invalid_json' })
  }
})

test('advice names the field that is not JSON, in whichever row it is', async () => {
  const w = wrapped((count) => ({ rows: [...Array(count).fill({}), { createdAt: new Date() }] }))
  for (const count of [0, 1, 2]) await w.answer(ann, count)
  expect(w.advice).toEqual([expect.stringContaining('invalid_json: "value.rows[].createdAt" is not JSON')])
})

test('a second function under one name bypasses the cache, and the same function again does not', async () => {
  const w = world()
  const using =
    (model) =>
    async (_, { filter }) =>
      `${model} from ${await filter(['a'])}`
  const small = using('small')
  const [one, other, again] = [small, using('large'), small].map((compute) => w.gate.wrap('ask', compute))
  await one(ann, 'q')
  expect(await again(ann, 'q')).toMatchObject({ value: 'small from a', hit: true })
  for (const _ of [1, 2, 3]) expect(await other(ann, 'q')).toMatchObject({ value: 'large from a', hit: false })
  expect(w.advice).toEqual([expect.stringContaining('a second function "ask" has never hit. duplicate_name')])
  expect(await one(ann, 'q')).toMatchObject({ value: 'small from a', hit: true })
})

test.each([
  ['an unreadable source', (_, { used }) => [used(['c']) ?? 1], {}, 'source_unreadable'],
  ['a malformed receipt', (_, { used }) => [used([7]) ?? 1], {}, 'invalid_receipt'],
  ['a failing authorizer', () => 1, { authorize: fail }, 'authorizer_failed'],
])('%s rejects', async (_, make, options, code) => {
  await expect(wrapped(make, options).answer(ann, 'q')).rejects.toEqual(coded(code))
})

test("a bad principal or option rejects, and compute's own error passes through", async () => {
  const w = wrapped(fail)
  await expect(w.answer({ tenantId: 'acme' }, 'q')).rejects.toEqual(coded('invalid_principal', 'principalId'))
  await expect(w.answer(ann, 'q', { singal: 1 })).rejects.toEqual(coded('invalid_option', 'singal'))
  await expect(w.answer(ann, 'q')).rejects.toThrow('down')
  expect(w.last.notStored).toBe('origin_failed')
})

test('input or a value past its limit is delivered uncached', async () => {
  const w = wrapped((input) => input.repeat(2), { limits: { requestBytes: 20, answerBytes: 20 } })
  expect([(await w.answer(ann, 'x'.repeat(19))).value.length, w.last.reason]).toEqual([38, 'request_too_large'])
  expect([(await w.answer(ann, 'x'.repeat(10))).value.length, w.last.notStored]).toEqual([20, 'answer_too_large'])
})

test('an abort rejects at once, stores nothing, and frees those who waited', async () => {
  const [slow, client] = [deferred(), new AbortController()]
  const w = wrapped(() => (w.calls === 1 ? slow.promise : 'second'), { timeoutMs: 600_000 })
  const first = w.answer(ann, 'q', { signal: client.signal })
  await until(() => w.calls === 1)
  const second = w.answer(ann, 'q')
  client.abort()
  await expect(first).rejects.toEqual(coded('aborted'))
  expect((await second).value).toBe('second')
  slow.resolve('first')
  await until(() => w.events.length === 2)
  expect([w.last.notStored, (await w.answer(ann, 'q')).value]).toEqual(['aborted', 'second'])
})

test('a call that is aborted already does not compute', async () => {
  const w = wrapped(never)
  await expect(w.answer(ann, 'q', { signal: AbortSignal.abort() })).rejects.toEqual(coded('aborted'))
  await until(() => w.events.length === 1)
  expect(w.calls).toBe(0)
})

class Document {
  pageContent = 'text'
}
const tree = { rows: [] }
tree.rows.push({ parent: tree })

test.each([
  [{ rows: [{ id: 1 }, { id: 2, createdAt: new Date() }] }, 'value.rows[1].createdAt is an instance of Date'],
  [[new Document()], 'value[0] is an instance of Document'],
  [{ done: { a: 1 }, 'a b': { score: Number.NaN } }, 'value["a b"].score is NaN'],
  [{ total: 1n }, 'value.total is a bigint'],
  [undefined, 'value is undefined'],
  [tree, 'value.rows[0].parent holds a cycle'],
])('a value that is not JSON is named by its path (%#)', async (value, words) => {
  const w = world()
  await w.gate.wrap('ask', () => value)(ann, 'q')
  expect(w.last.detail).toContain(words)
})

test("a value that hands out a conversation's id is not stored, or with `ignore` is kept for its asker", async () => {
  const { gate } = world({ share: 'tenant' })
  const compute = async (_, { filter, principal }) => ({
    sources: await filter(['a']),
    chat_session_id: principal.principalId,
  })
  const [plain, ask] = [gate.wrap('ask', compute), gate.wrap('ask', compute, { ignore: ['chat_session_id'] })]
  await plain(ann, 'q')
  expect((await plain(ann, 'q')).hit).toBe(false)
  await ask(ann, 'q')
  expect([(await ask(ann, 'q')).hit, (await ask(bob, 'q')).value.chat_session_id]).toEqual([true, 'bob'])
})

test('entryId names the entry that was stored or released, and no other answer has one', async () => {
  const w = wrapped((input, { noStore }) => (input === 'once' ? (noStore() ?? input) : input))
  const ids = [await w.answer(ann, 'q'), await w.answer(ann, 'q'), await w.answer(ann, 'once')].map((it) => it.entryId)
  expect(ids).toEqual([entryId, ids[0], undefined])
  expect(w.events.map((it) => it.entryId)).toEqual(ids)
})

test("the context's signal follows the caller's, and what is made after an abort is not stored", async () => {
  const caller = new AbortController()
  const w = wrapped((input, { signal }) => {
    if (input === 'abort') caller.abort()
    w.wasAborted = signal.aborted
    return 'text'
  })
  await w.answer(ann, 'q')
  expect(w.wasAborted).toBe(false)
  await expect(w.answer(ann, 'abort', { signal: caller.signal })).rejects.toEqual(coded('aborted'))
  await until(() => w.last.notStored === 'aborted')
  expect(w.wasAborted).toBe(true)
})
