// `gate.stream`. What it shares with `wrap` and `handler` is also held by the reference model.
import { describe, expect, test } from 'vitest'
import {
  ann,
  bob,
  cat,
  coded,
  deferred,
  fail,
  mapStore,
  never,
  SECRET,
  sleep,
  streamOf,
  TRACKED,
  until,
  world,
} from '../../support/world.js'

/** `w.stream` checks `a`, and then yields what `make` gives. `w.read` gives all that a caller gets of it. */
function streamed(make = () => ['one', 'two'], gateOptions = {}, options = {}) {
  const w = world({ timeoutMs: 600_000, ...gateOptions })
  async function* compute(input, context) {
    w.calls++
    w.context = context
    try {
      await context.filter(['a'])
      yield* make(context, input)
      context.complete()
    } finally {
      w.closed = true
    }
  }
  w.stream = w.gate.stream('ask', compute, options)
  w.read = (principal = ann, input = 'q', call = {}) => collect(w.stream(principal, input, call))
  return w
}

async function collect(calling) {
  const { chunks: stream, ...result } = await calling
  const chunks = []
  try {
    for await (const chunk of stream) chunks.push(chunk)
    return { ...result, chunks }
  } catch (error) {
    return { ...result, chunks, error }
  }
}

/** Yields `one`, and `two` once `cue` has resolved. */
const paused = (cue, between = () => {}) =>
  async function* (context) {
    yield 'one'
    await cue
    await between(context)
    yield 'two'
  }

describe('a hit', () => {
  test.each([
    ['strings', ['You get ', '', '25\ndays\u2028', '\ud83c', '\udf34 สิทธิ์']],
    ['values', [{ text: 'a' }, null, 0, false, [], ['b'], 'c', JSON.parse('{"__proto__":1}')]],
    ['a long answer', ['ก'.repeat(100_000), 'b', 'c'.repeat(70_000)]],
  ])('gives the same chunks in the same order: %s', async (_, chunks) => {
    const w = streamed(() => chunks, { store: mapStore(), secret: SECRET })
    const [miss, hit] = [await w.read(), await w.read()]
    expect([miss, hit]).toEqual([false, true].map((hit) => ({ chunks, hit, entryId: w.last.entryId })))
    expect([w.calls, w.last.route, typeof hit.entryId]).toEqual([1, 'ask', 'string'])
  })

  test('is for the same person, input, name and kind alone, and lasts as long as access does', async () => {
    const w = streamed()
    await w.read()
    const others = [
      w.read(bob),
      w.read(ann, 'Q'),
      w.gate.stream('other', streamOf)(ann, 'q'),
      w.gate.wrap('ask', () => 1)(ann, 'q'),
    ]
    expect((await Promise.all(others)).map(({ hit }) => hit)).toEqual([false, false, false, false])
    w.grants.ann = []
    expect([(await w.read()).hit, w.last.reason]).toEqual([false, 'source_unreadable'])
  })

  test('has each chunk as it was when it was yielded, whatever anyone does to it', async () => {
    const w = streamed(function* () {
      const chunk = { text: 'a' }
      yield chunk
      yield Object.assign(chunk, { text: 'b' })
    })
    for (const chunk of (await w.read()).chunks) chunk.text = 'changed'
    expect((await w.read()).chunks).toEqual([{ text: 'a' }, { text: 'b' }])
  })

  test('follows match, question and ignore', async () => {
    const w = streamed(undefined, {}, { match: 'wording', question: 'asked', ignore: ['tab'] })
    await w.read(ann, { asked: 'How much leave?', language: 'en', tab: 1 })
    const hit = async (language) => (await w.read(ann, { asked: 'how much leave', language, tab: 2 })).hit
    expect([await hit('en'), await hit('EN')]).toEqual([true, false])
  })

  test('is shared with those who have the same view, unless the answer is personal', async () => {
    const personal = ({ keepPrivate }, input) => (input === 'mine' ? [keepPrivate() ?? 'mine'] : ['all'])
    const w = streamed(personal, { share: 'tenant' })
    w.grants.bob = []
    for (const input of ['q', 'mine']) await w.read(ann, input)
    expect([await w.read(cat), await w.read(bob), await w.read(cat, 'mine')].map(({ hit }) => hit)).toEqual([
      true,
      false,
      false,
    ])
  })
})

test.each([
  ['a ReadableStream', () => streamOf('a', 'b')],
  ['a promise of one', async () => streamOf('a', 'b')],
])('compute may give %s', async (_, give) => {
  const ask = world().gate.stream('ask', (_, { used, complete }) => give(used(['a']), complete()))
  const results = [await collect(ask(ann, 'q')), await collect(ask(ann, 'q'))]
  expect(results).toMatchObject([false, true].map((hit) => ({ hit, chunks: ['a', 'b'] })))
})

test('a miss passes each chunk on as it comes', async () => {
  const cue = deferred()
  const reader = (await streamed(paused(cue.promise)).stream(ann, 'q')).chunks.getReader()
  expect((await reader.read()).value).toBe('one')
  cue.resolve()
  expect([(await reader.read()).value, (await reader.read()).done]).toEqual(['two', true])
})

describe('an error comes out of chunks, after those before it, and nothing is stored:', () => {
  const error = new Error('the model is down')

  test.each([
    ['a generator throws', () => paused(undefined, () => Promise.reject(error))(), ['one'], error],
    ['compute throws', fail, [], new Error('down')],
    ['a stream breaks', () => new ReadableStream({ pull: (it) => it.error(error) }), [], error],
    ['compute gives a string', () => 'text', [], coded('invalid_option', 'an async iterable')],
  ])('%s', async (_, give, chunks, expected) => {
    const errors = []
    const w = world({ onError: (error, { part }) => errors.push([error, part]) })
    const ask = w.gate.stream('ask', (_, { used }) => give(used(['a'])))
    for (const _ of [1, 2]) expect(await collect(ask(ann, 'q'))).toMatchObject({ hit: false, chunks, error: expected })
    expect([w.events.length, w.last.notStored, errors]).toEqual([
      2,
      'origin_failed',
      Array(2).fill([expected, 'origin']),
    ])
  })

  test('the authorizer is down', async () => {
    const w = Object.assign(streamed(), { authorize: fail })
    expect(await w.read()).toMatchObject({ chunks: [], error: coded('authorizer_failed') })
    expect(w.events).toMatchObject([{ outcome: 'blocked', reason: 'filter_failed', stored: false }])
  })
})

test.each(['enforce', 'shadow'])('chunks that are not JSON are delivered as they are, in order (%s)', async (mode) => {
  const sent = ['one', new Date(0), undefined, { at: new Uint8Array(1) }, 'two', ...Array(100).fill(1n)]
  const w = streamed(() => sent, { mode })
  for (const _ of [1, 2]) {
    const { chunks, hit } = await w.read()
    expect([hit, chunks.length, chunks.every((it, at) => it === sent[at])]).toEqual([false, sent.length, true])
    expect(w.last).toMatchObject({ notStored: 'invalid_json', detail: expect.stringContaining('instance of Date') })
  }
})

test('a chunk that is not JSON still waits for the check of its source', async () => {
  const w = streamed(async function* ({ used }) {
    used(['secret'])
    yield new Date(0)
  })
  expect(await w.read()).toMatchObject({ chunks: [], error: coded('source_unreadable') })
})

test.each([
  ['only returns', () => {}, 'end_unknown'],
  ['calls complete()', ({ complete }) => complete(), undefined],
])('a generator that %s', async (_, end, notStored) => {
  const w = world()
  const ask = w.gate.stream('ask', async function* (_, context) {
    yield* await context.filter(['a'])
    end(context)
  })
  expect([(await collect(ask(ann, 'q'))).chunks, w.last.notStored]).toEqual([['a'], notStored])
})

test('a malformed principal rejects the call itself', async () => {
  const w = streamed()
  await expect(w.stream({ tenantId: 'acme' }, 'q')).rejects.toEqual(coded('invalid_principal'))
  expect(() => w.gate.stream('ask', streamOf, { vary: [] })).toThrow(coded('invalid_option', 'stream'))
})

test.each([
  ['no chunk', [], 'empty_answer'],
  ['white space', [' ', '\n'], 'empty_answer'],
  ['reasoning alone', ['<thi', 'nk>hm</think>'], 'empty_answer'],
  ['a stated failure', [{ text: 'You get' }, { error: 'timeout' }], 'answer_error'],
  ['a failure in events that it framed itself', ['data: You get\n\n', 'event: error\n', '\n'], 'answer_error'],
  ['a token limit', ['You get', { finishReason: 'length' }], 'stopped_early'],
  ["a model's chunks with no last one", [{ choices: [{ index: 0, delta: { content: 'You' } }] }], 'unfinished'],
  ['a tool that is not listed', [{ type: 'tool_call', name: 'book' }, { text: 'Booked' }], 'tool_ran'],
  ['the id of a conversation', [{ conversationId: 'c' }, { text: 'Hello' }], 'server_history'],
])('an answer with %s is delivered and not stored', async (_, chunks, reason) => {
  const w = streamed(() => chunks, {}, { tools: ['search'] })
  expect([await w.read(), await w.read()]).toMatchObject(Array(2).fill({ chunks, hit: false }))
  expect(w.last.notStored).toBe(reason)
})

describe('a caller who stops early', () => {
  test.each([
    ['cancels', (reader) => reader.cancel()],
    ['aborts', (reader, caller) => expect(reader.read(caller.abort())).rejects.toEqual(coded('aborted'))],
  ])('and %s aborts the signal, closes the generator, and has nothing stored', async (_, stop) => {
    const [cue, caller, errors] = [deferred(), new AbortController(), []]
    const w = streamed(paused(cue.promise), { onError: (error) => errors.push(error) })
    const reader = (await w.stream(ann, 'q', { signal: caller.signal })).chunks.getReader()
    await reader.read()
    expect(w.context.signal.aborted).toBe(false)
    await stop(reader, caller)
    await until(() => w.last)
    expect([w.context.signal.aborted, w.last.notStored]).toEqual([true, 'aborted'])
    cue.resolve()
    await until(() => w.closed)
    expect([(await w.read()).hit, errors]).toEqual([false, []])
  })

  test('has nothing stored of a generator that answers the signal by returning', async () => {
    const w = streamed(async function* ({ signal }) {
      yield { text: 'You get', done: true }
      await new Promise((resolve) => signal.addEventListener('abort', resolve))
    })
    for await (const _ of (await w.stream(ann, 'q')).chunks) break
    await until(() => w.last)
    expect(w.last).toMatchObject({ stored: false, notStored: 'aborted' })
  })

  test('cancels a ReadableStream that has gone quiet', async () => {
    const [pulled, cancelled] = [deferred(), deferred()]
    const quiet = () =>
      new ReadableStream({ pull: () => never(pulled.resolve()), cancel: () => cancelled.resolve('cancelled') })
    const { chunks } = await world().gate.stream('ask', quiet)(ann, 'q')
    await pulled.promise
    await chunks.cancel()
    expect(await cancelled.promise).toBe('cancelled')
  })

  test('before the call has compute never run, and during a hit gets no more of it', async () => {
    const [w, caller] = [streamed(), new AbortController()]
    await expect(w.stream(ann, 'q', { signal: AbortSignal.abort() })).rejects.toEqual(coded('aborted'))
    await until(() => w.last)
    expect(w.calls).toBe(0)
    await w.read()
    const reader = (await w.stream(ann, 'q', { signal: caller.signal })).chunks.getReader()
    expect((await reader.read()).value).toBe('one')
    await expect(reader.read(caller.abort())).rejects.toEqual(coded('aborted'))
  })
})

describe('a source that is named after a yield', () => {
  const late = (name, options) => streamed((context) => paused(sleep(1), name)(context), options)

  test.each([
    ['by used', ({ used }) => used(['b'])],
    ['by filter', ({ filter }) => filter(['b'])],
    ["by gate.filter, with the app's own principal", (_, gate) => gate.filter({ ...ann }, ['b'])],
    ['by a wrapped function', (_, gate) => gate.wrap('inner', (_, { filter }) => filter(['b']))({ ...ann }, 'q')],
    [
      'by another stream',
      (_, gate) =>
        collect(
          gate.stream('inner', (_, it) => paused(sleep(1), () => it.filter(['b']).then(it.complete))())(
            { ...ann },
            'q',
          ),
        ),
    ],
  ])('%s guards the entry', async (_, name) => {
    const w = late((context) => name(context, w.gate))
    expect([(await w.read()).hit, (await w.read()).hit]).toEqual([false, true])
    // With no async context, the app's own principal does not say which answer a call is for.
    expect([...w.last.sourceIds, ...(TRACKED ? [] : w.last.guardIds)]).toEqual(['a', 'b'])
    w.grants.ann = ['a']
    expect((await w.read()).hit).toBe(false)
  })

  test.each([
    ['an answer that could be stored', {}],
    ['an answer past the limit', { limits: { answerBytes: 2 } }],
    ['a bypassed call', { limits: { requestBytes: 1 } }],
  ])('and is not readable stops %s before its text', async (_, options) => {
    const w = late(({ used }) => used(['secret']), options)
    expect(await w.read()).toMatchObject({ chunks: ['one'], error: coded('source_unreadable') })
    expect([w.context.signal.aborted, w.events]).toMatchObject([true, [{ outcome: 'blocked', stored: false }]])
  })

  test('holds the next chunk back while the authorizer is being asked', async () => {
    const slow = deferred()
    const w = late(({ used }) => used(['b'], Object.assign(w, { authorize: () => slow.promise })))
    const reader = (await w.stream(ann, 'q')).chunks.getReader()
    await reader.read()
    const reading = reader.read()
    expect(await Promise.race([reading, sleep(30)])).toBeUndefined()
    slow.resolve(['b'])
    expect((await reading).value).toBe('two')
    await reader.cancel()
  })

  test('after the end takes the entry back', async () => {
    const w = streamed()
    await w.read()
    w.context.used(['b'])
    await until(() => w.last.notStored === 'receipt_late')
    expect((await w.read()).hit).toBe(false)
  })
})

describe('inside another answer', () => {
  const outerOf = (w, use) =>
    w.gate.wrap('outer', async (_, { principal, used }) => use(w.stream(principal, 'q'), used(['b'])))

  test.each(['misses', 'hits'])('a stream that %s adds its sources', async (how) => {
    const w = streamed()
    if (how === 'hits') await w.read()
    await outerOf(w, async (calling) => (await collect(calling)).chunks)(ann, 'q')
    expect([w.last.stored, w.last.sourceIds.sort()]).toEqual([true, ['a', 'b']])
  })

  test.each([
    ['fails', () => paused(undefined, fail), collect],
    ['is left half read', () => paused(never()), async (calling) => (await calling).chunks.cancel()],
  ])('a stream that %s keeps that answer out', async (_, make, use) => {
    const w = streamed(make())
    const outer = outerOf(w, (calling) => use(calling).then(() => 'text'))
    expect(await outer(ann, 'q')).toEqual({ value: 'text', hit: false, entryId: undefined })
  })
})

describe('identical calls at once', () => {
  test('run compute once, though the first caller reads nothing', async () => {
    const cue = deferred()
    const w = streamed(paused(cue.promise))
    const first = await w.stream(ann, 'q')
    const waiters = Promise.all([w.read(), w.read()])
    await sleep(5)
    cue.resolve()
    expect(await waiters).toEqual(Array(2).fill({ chunks: ['one', 'two'], hit: true, entryId: first.entryId }))
    expect([(await collect(first)).chunks, w.calls]).toEqual([['one', 'two'], 1])
  })

  test.each(['stops', 'is blocked'])('get an answer of their own if the first %s', async (how) => {
    const w = streamed((context) => (w.calls === 1 ? paused(never())(context) : ['own']))
    const { chunks } = await w.stream(ann, 'q')
    const waiter = w.read()
    await sleep(5)
    await (how === 'stops' ? chunks.cancel() : w.context.used(['secret']))
    expect(await waiter).toMatchObject({ chunks: ['own'], hit: false })
  })

  test('for two people each have their own receipt', async () => {
    const w = streamed(({ principal }) =>
      paused(sleep(2), () => w.gate.filter({ ...principal }, [principal.principalId]).then(() => sleep(30)))(),
    )
    w.grants = { ann: ['a', 'ann'], bob: ['a', 'bob'] }
    await Promise.all([w.read(ann), w.read(bob)])
    const stored = w.events.filter((it) => it.stored).map((it) => [...it.sourceIds, ...it.guardIds].join())
    expect(stored.sort()).toEqual(['a,ann', 'a,bob'])
  })
})

describe('past a limit', () => {
  test.each([
    ['answerBytes', { answerBytes: 10_000 }, 'answer_too_large'],
    ['requestBytes', { requestBytes: 1 }, 'request_too_large'],
  ])('of %s, a stream passes whole and no faster than it is read', async (_, limits, reason) => {
    let made = 0
    function* many() {
      while (made < 200) yield `${made++}`.padEnd(1000, 'ก')
    }
    const w = streamed(many, { limits })
    const result = await w.stream(ann, 'q')
    await sleep(20)
    expect(made).toBeLessThan(10)
    expect((await collect(result)).chunks).toEqual(Array.from({ length: 200 }, (_, n) => `${n}`.padEnd(1000, 'ก')))
    expect(w.last).toMatchObject({ stored: false, notStored: reason })
  })

  test('of bufferBytes, later streams pass unstored, and the room comes back', async () => {
    const cue = deferred()
    async function* large() {
      yield 'x'.repeat(40_000)
      await cue.promise
    }
    const w = streamed(large, { limits: { requestBytes: 100, answerBytes: 50_000, bufferBytes: 101_000 } })
    const reading = Promise.all([1, 2, 3].map((n) => w.read(ann, n)))
    await sleep(20)
    cue.resolve()
    expect((await reading).map(({ chunks }) => chunks[0].length)).toEqual(Array(3).fill(40_000))
    await w.read(ann, 4)
    expect(w.events.map(({ notStored }) => notStored).sort()).toEqual(['buffer_full', undefined, undefined, undefined])
  })
})

test('shadow mode always runs compute, stops nothing, and reports what would have happened', async () => {
  const w = streamed(({ used }, input) => [input === 'leak' ? (used(['secret']) ?? 'secret') : `answer ${w.calls}`], {
    mode: 'shadow',
  })
  const results = [await w.read(), await w.read(), await w.read(ann, 'leak')]
  expect(results.map(({ chunks, hit, error }) => [...chunks, hit, error])).toEqual(
    ['answer 1', 'answer 2', 'secret'].map((it) => [it, false, undefined]),
  )
  expect(w.events).toMatchObject([{ stored: true }, { outcome: 'hit', receiptMatched: true }, { outcome: 'blocked' }])
})

test('an input that names history bypasses the cache, has no entry, and gets advice', async () => {
  const w = streamed()
  for (const _ of [1, 2, 3])
    expect(await w.read(ann, { chatId: 'c' })).toMatchObject({ hit: false, entryId: undefined })
  expect(w.advice).toEqual([expect.stringContaining('the function "ask" has never hit. server_history')])
})
