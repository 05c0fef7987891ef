import { describe, expect, test } from 'vitest'
import {
  ann,
  coded,
  deferred,
  drain,
  fail,
  never,
  openBody,
  request,
  sleep,
  until,
  world,
} from '../../support/world.js'

/** A response that has begun, with `w.context` and `w.body` to go on with. Ann may read `a` and `b`. */
async function begun({ options, init, sent, start = 'one ' } = {}) {
  const w = Object.assign(world(options), { body: openBody() })
  w.answerWith((context) => {
    w.context = context
    return new Response(w.body.stream, init)
  })
  const response = await w.send(ann, sent)
  w.result = drain(response)
  w.body.write(start)
  await sleep(5)
  w.asked.length = 0
  /** Sends the rest, unless the gate has cancelled the stream. */
  w.finish = (text) => {
    w.context.complete()
    if (!w.body.cancelled) w.body.close(text && w.body.write(text))
    return w.result
  }
  return w
}

const blocked = (reason) => [{ outcome: 'blocked', reason, stored: false, notStored: reason }]

describe.each([
  ['an answer that could be stored', {}],
  ['a bypassed request', { sent: { method: 'PUT' } }],
  ['an error status', { init: { status: 500 } }],
  ['an answer that says no-store', { init: { headers: { 'cache-control': 'no-store' } } }],
  ['an answer past the limit', { options: { limits: { answerBytes: 2 } } }],
  ['a long answer that is not stored', { sent: { method: 'PUT' }, start: 'x'.repeat(100_000) }],
])('in %s', (_, setup) => {
  const start = setup.start ?? 'one '

  test('the text of a late source that is not readable does not leave', async () => {
    const w = await begun(setup)
    w.context.used(['secret'])
    expect(await w.finish('secret text')).toEqual({ text: start, error: coded('source_unreadable') })
    expect(w.events).toMatchObject(blocked('source_unreadable'))
    expect(w.last.sourceIds).toEqual(['a', 'secret'])
  })

  test('a late source that is readable is checked once, and its text leaves', async () => {
    const w = await begun(setup)
    w.context.used(['b'])
    expect([await w.finish('two'), w.asked]).toEqual([{ text: `${start}two` }, [['b']]])
    expect(w.events).toMatchObject([{ sourceIds: ['a', 'b'] }])
  })
})

test('a late source guards the entry', async () => {
  const w = await begun()
  w.context.used(['b'])
  await w.finish('two')
  expect(await w.ask()).toMatchObject({ hit: true, text: 'one two' })
  w.grants.ann = ['a']
  w.answerWith(() => new Response('new'))
  expect((await w.ask()).text).toBe('new')
})

test('no later byte leaves while the authorizer is being asked', async () => {
  const [w, slow, body] = [world({ timeoutMs: 600_000 }), deferred(), openBody()]
  w.answerWith((context) => new Response(body.stream, {}, Object.assign(w, { context })))
  const reader = (await w.send(ann)).body.getReader()
  w.authorize = () => slow.promise
  w.context.used(['b'])
  body.write('text of b')
  const reading = reader.read()
  expect(await Promise.race([reading, sleep(30)])).toBeUndefined()
  slow.resolve(['b'])
  expect(new TextDecoder().decode((await reading).value)).toBe('text of b')
  await reader.cancel()
})

test("the check does not wait for the next byte, and a block ends the origin's stream", async () => {
  const w = await begun()
  w.context.used(['secret'])
  expect([await w.result, w.body.cancelled]).toEqual([{ text: 'one ', error: coded('source_unreadable') }, true])
})

test('a source that is named after the last byte still ends the stream in an error', async () => {
  const w = await begun()
  w.body.close()
  w.context.used(['secret'])
  expect((await w.result).error).toEqual(coded('source_unreadable'))
  expect(w.events).toMatchObject(blocked('source_unreadable'))
})

test.each(['the first check', 'a late check'])('a source that is named during %s is checked too', async (when) => {
  const [w, body] = [world(), openBody()]
  w.answerWith((context) => {
    w.authorize = (_, ids) => {
      if (ids.includes(when === 'a late check' ? 'b' : 'a')) body.write(context.used(['secret']) ?? 'secret text')
      return ids.filter((id) => id !== 'secret')
    }
    setTimeout(() => context.used(['b']), 5)
    return new Response(body.stream)
  })
  expect((await drain(await w.send(ann))).text).not.toContain('secret')
  expect(w.events).toMatchObject(blocked('source_unreadable'))
})

test.each([
  ['the authorizer throws', (w) => Object.assign(w, { authorize: fail }), 'authorizer_failed'],
  ['the authorizer hangs', (w) => Object.assign(w, { authorize: never }), 'authorizer_failed'],
  ['the authorizer gives nonsense', (w) => Object.assign(w, { authorize: () => 'b' }), 'authorizer_failed'],
  ['the catalog fails', (w) => Object.assign(w, { catalog: fail }), 'catalog_failed'],
  ['the source has been deleted', (w) => w.documents.delete('b'), 'source_unreadable'],
  ['another source is malformed', (w) => w.context.used([7]), 'invalid_receipt'],
])('if %s, the stream ends in an error that gives no reason in words', async (_, change, reason) => {
  const w = await begun({ options: { catalog: true, timeoutMs: 50 } })
  change(w)
  w.context.used([{ id: 'b', version: '1' }])
  const { text, error } = await w.finish('two')
  expect([text, error.code, error.message]).toEqual(['one ', reason, 'the answer was stopped'])
  expect(w.events).toMatchObject(blocked(reason))
})

test('an id that filter has just allowed needs no second call', async () => {
  const w = await begun()
  w.context.used(await w.context.filter(['b', 'c']))
  expect([await w.finish('two'), w.asked]).toEqual([{ text: 'one two' }, [['b', 'c']]])
})

test.each(['before the response began', 'before an earlier chunk'])(
  'an id that filter allowed %s is not asked about again, and still guards the entry',
  async (when) => {
    const w = await begun()
    if (when === 'before an earlier chunk') await sleep(5, w.body.write(`${await w.context.filter(['a'])}`))
    w.grants.ann = []
    w.asked.length = 0
    w.context.used(['a'])
    expect([(await w.finish('more')).error, w.asked]).toEqual([undefined, []])
    w.answerWith(() => new Response('again'))
    expect([(await w.ask()).hit, w.last.reason]).toEqual([false, 'source_unreadable'])
  },
)

test('a compressed stream is held to its late sources', async () => {
  const [w, named] = [world(), deferred()]
  const zipped = new Uint8Array(
    await new Response(new Response('secret').body.pipeThrough(new CompressionStream('gzip'))).arrayBuffer(),
  )
  w.answerWith(({ used }) => {
    // The gate reads the first bytes before the response begins.
    const start = (controller) => {
      controller.enqueue(zipped.slice(0, 3))
      named.promise.then(() => controller.close(controller.enqueue(used(['secret']) ?? zipped.slice(3))))
    }
    return new Response(new ReadableStream({ start }), { headers: { 'content-encoding': 'gzip' } })
  })
  const response = await w.send(ann)
  named.resolve()
  expect(await drain(response)).toEqual({ text: '', error: coded('source_unreadable') })
})

test('those who waited for a blocked stream get none of it', async () => {
  const w = await begun({ options: { timeoutMs: 600_000 } })
  w.answerWith(() => new Response('own'))
  const waiter = w.ask()
  await sleep(5)
  w.context.used(['secret'])
  await w.finish('secret text')
  expect(await waiter).toMatchObject({ text: 'own', hit: false })
})

test('shadow mode delivers the stream, and reports the block', async () => {
  const w = await begun({ options: { mode: 'shadow' } })
  w.context.used(['secret'])
  expect(await w.finish('two')).toEqual({ text: 'one two' })
  expect(w.events).toMatchObject(blocked('source_unreadable'))
})

test('without checkFresh the stream is delivered, and its late source still guards the entry', async () => {
  const w = await begun({ options: { checkFresh: false } })
  w.context.used(['secret'])
  expect([await w.finish('two'), w.asked]).toEqual([{ text: 'one two' }, []])
  w.answerWith(() => new Response('new'))
  expect((await w.ask()).text).toBe('new')
})

test('an answer that was reported because nobody read it is reported again if it is then blocked', async () => {
  const [w, body] = [world({ limits: { answerBytes: 2 } }), openBody()]
  w.answerWith((context) => new Response(body.stream, {}, Object.assign(w, { context })))
  body.write('one ')
  const response = await w.send(ann)
  await until(() => w.last)
  w.context.used(['secret'])
  body.write('secret text')
  expect(await drain(response)).toEqual({ text: 'one ', error: coded('source_unreadable') })
  expect(w.events).toMatchObject([{ outcome: 'miss', notStored: 'answer_too_large' }, { outcome: 'blocked' }])
})

test('a worker is kept alive until a stream that is not stored has ended and been reported', async () => {
  const [w, body, background] = [world(), openBody(), []]
  w.answerWith(() => new Response(body.stream))
  const response = await w.handle(request(ann, { method: 'PUT' }), {}, { waitUntil: (it) => background.push(it) })
  expect(await Promise.race([Promise.all(background), sleep(10)])).toBeUndefined()
  body.close(body.write('text'))
  await Promise.all([response.text(), ...background])
  expect(w.events).toMatchObject([{ outcome: 'bypass' }])
})

describe('after the answer has ended,', () => {
  async function ended(late) {
    const w = await begun({ options: { share: 'tenant' } })
    await w.finish('two')
    await late(w.context)
    await sleep(5)
    w.answerWith(() => new Response('again'))
    return w
  }

  test.each([
    ['a new source', ({ used }) => used(['secret'])],
    ['a malformed source', ({ used }) => used([7])],
    ['a filter', ({ filter }) => filter(['b'])],
    ['noStore', ({ noStore }) => noStore()],
    ['keepPrivate', ({ keepPrivate }) => keepPrivate()],
  ])('%s takes the entry back, and a second decision says so', async (_, late) => {
    const w = await ended(late)
    expect(w.events).toMatchObject([{ stored: true }, { stored: false, notStored: 'receipt_late' }])
    expect([(await w.ask()).text, w.last.reason]).toEqual(['again', 'purged'])
  })

  test('a source that it had already changes nothing', async () => {
    const w = await ended(({ used }) => used(['a']))
    expect([w.events.length, (await w.ask()).text]).toEqual([1, 'one two'])
  })
})

test('a check that is under way when the client hangs up is the last', async () => {
  const [w, body, slow] = [world({ timeoutMs: 600_000, limits: { answerBytes: 2 } }), openBody(), deferred()]
  w.answerWith((context) => new Response(body.stream, {}, Object.assign(w, { context })))
  body.write('one ')
  const reader = (await w.send(ann)).body.getReader()
  await Promise.all([reader.read(), reader.read()])
  w.authorize = (_, ids) => slow.promise.then(() => sleep(1)).then(() => ids)
  w.asked.length = 0
  reader.read()
  w.context.used(['b'])
  await until(() => w.asked.length)
  await reader.cancel()
  await until(() => w.last)
  await sleep(30, slow.resolve())
  expect(w.asked).toEqual([['b']])
})
