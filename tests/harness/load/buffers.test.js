import { afterEach, describe, expect, test, vi } from 'vitest'
import { ann, bob, drain, mapStore, openBody, SECRET, sleep, streamOf, until, world } from '../../support/world.js'

const KB = 1000
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n))
const text = (length) => 'x'.repeat(length)
const roomy = (bufferBytes, options) => world({ timeoutMs: 60_000, limits: { bufferBytes }, ...options })

afterEach(() => void vi.useRealTimers())

/** The origin makes `length` bytes no sooner than they are read, and `w.made` counts them. */
function makes(w, length) {
  w.made = 0
  w.answerWith(() => {
    let left = length
    function pull(controller) {
      if (left === 0) return controller.close()
      left -= 10 * KB
      w.made += 10 * KB
      controller.enqueue(new TextEncoder().encode(text(10 * KB)))
    }
    return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }))
  })
}

/** Whether an answer of this length finds room to be stored. */
async function stores(w, length) {
  w.answerWith(() => new Response(text(length)))
  await w.ask(ann, { body: `${Math.random()}` })
  return w.last.stored
}

test('200 answers that nobody reads are read no further than the room allows, and each still arrives whole', async () => {
  const w = roomy(1000 * KB)
  makes(w, 300 * KB)
  const responses = await Promise.all(times(200, (n) => w.send(ann, { body: `${n}` })))
  await sleep(50)
  // Each holds the one chunk that found no room.
  expect(w.made).toBeLessThanOrEqual(1000 * KB + 200 * 10 * KB)
  for (const response of responses) expect((await response.text()).length).toBe(300 * KB)
  expect(w.events.filter(({ notStored }) => notStored === 'buffer_full').length).toBeGreaterThan(190)
  expect(await stores(w, 1000 * KB)).toBe(true)
})

test.each([
  ['is past answerBytes', (_, body) => body.write(text(200 * KB))],
  ['may not be stored', (context) => context.noStore()],
])('an open stream that %s holds no room', async (_, spoil) => {
  const [w, body] = [world({ timeoutMs: 60_000, limits: { bufferBytes: 500 * KB, answerBytes: 400 * KB } }), openBody()]
  w.answerWith((context) => Object.assign(w, { context }) && new Response(body.stream))
  const reading = drain(await w.send(ann))
  body.write(text(300 * KB))
  await sleep(20)
  expect(await stores(w, 300 * KB)).toBe(false)
  spoil(w.context, body)
  await sleep(20)
  expect(await stores(w, 400 * KB)).toBe(true)
  body.close()
  expect((await reading).text.length).toBeGreaterThanOrEqual(300 * KB)
})

test.each([
  ['is cancelled', (response) => response.body.cancel()],
  ['breaks', (response, body) => body.break() ?? drain(response)],
  ['is blocked', (response, _, { used }) => used(['secret']) ?? drain(response)],
])('a stream that %s gives its room back', async (_, end) => {
  const [w, body] = [roomy(500 * KB), openBody()]
  w.answerWith((context) => Object.assign(w, { context }) && new Response(body.stream))
  const response = await w.send(ann)
  body.write(text(300 * KB))
  await sleep(20)
  await end(response, body, w.context)
  await until(() => w.events.length === 1)
  expect(await stores(w, 500 * KB)).toBe(true)
})

test('a stream that is cancelled while it is being read ahead gives all of its room back', async () => {
  const w = roomy(500 * KB)
  makes(w, 300 * KB)
  for (let n = 0; n < 10; n++) await (await w.send(ann, { body: `${n}` })).body.cancel()
  await until(() => w.events.length === 10)
  expect(await stores(w, 500 * KB)).toBe(true)
})

test('room that has not been used for a minute goes to whoever needs it, and no half answer passes for whole', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  const [w, body] = [roomy(700 * KB), openBody()]
  w.answerWith(() => new Response(w.calls === 1 ? text(300 * KB) : body.stream))
  const unread = await w.send(ann)
  const silent = drain(await w.send(bob))
  body.write(text(300 * KB))
  await sleep(20)
  expect(await stores(w, 700 * KB)).toBe(false)
  vi.setSystemTime(Date.now() + 60_000)
  expect(await stores(w, 700 * KB)).toBe(true)
  expect((await drain(unread)).error).toBeDefined()
  body.write('end')
  body.close()
  expect([await silent, w.last.notStored]).toEqual([{ text: `${text(300 * KB)}end` }, 'buffer_full'])
})

describe.each([
  ['memory', () => ({})],
  ['a sealed store', () => ({ store: mapStore(), secret: SECRET })],
])('long hits from %s', (_, storage) => {
  test('that nobody reads share one copy, and one that finds no room goes to the origin', async () => {
    const w = roomy(500 * KB, storage())
    w.answerWith(() => new Response(`${w.calls}`.padEnd(300 * KB)))
    await w.hits(ann, bob)
    const responses = await Promise.all(times(20, () => w.send(ann)))
    expect([await w.ask(bob), w.last]).toMatchObject([{ cache: 'fwd=bypass', status: 200 }, { reason: 'buffer_full' }])
    await responses.pop().body.cancel()
    for (const response of responses) expect(await response.text()).toBe('1'.padEnd(300 * KB))
    expect([(await w.ask(bob)).text.trim(), w.calls]).toEqual(['2', 3])
  })
})

test.each([
  [
    'requireReceipt',
    { requireReceipt: true },
    { 'mayread-receipt': 'follows', 'content-type': 'application/x-ndjson' },
    ['{"text":"%"}\n'.replace('%', text(1 * KB)).repeat(200), '{"mayread_receipt":{"used":["a"]}}\n'],
  ],
  [
    'a receipt in the body',
    { receipt: ({ used }) => ({ used }) },
    { 'content-type': 'application/json' },
    [`{"text":"${text(200 * KB)}`, '","used":["a"]}'],
  ],
])('an answer that %s has to hold gets 503 if there is no room', async (_, route, headers, chunks) => {
  for (const [bufferBytes, status] of [
    [100 * KB, 503],
    [500 * KB, 200],
  ]) {
    const w = roomy(bufferBytes)
    w.route(route)
    w.origin = () => new Response(streamOf(...chunks.map((it) => new TextEncoder().encode(it))), { headers })
    const reply = await w.ask()
    expect([reply.status, reply.text.includes('xxx'), w.last.reason]).toEqual([
      status,
      status === 200,
      status === 200 ? 'no_entry' : 'buffer_full',
    ])
    w.route()
    expect(await stores(w, bufferBytes)).toBe(true)
  }
})

test('a long request that finds no room is passed on whole, and one that does gives it back', async () => {
  const w = roomy(200 * KB)
  w.answerWith(async (_, request) => new Response(`${(await request.text()).length}`))
  const send = (length, headers) => w.ask(ann, { body: text(length), headers })
  for (const headers of [{}, { 'content-length': `${200 * KB}` }]) {
    expect([(await send(200 * KB, headers)).text, w.last.reason]).toEqual([`${200 * KB}`, 'buffer_full'])
  }
  expect([await send(90 * KB), await send(90 * KB), await send(90 * KB)].map(({ hit }) => hit)).toEqual([
    false,
    true,
    true,
  ])
})

test('uploads that stall leave half of the room to answers', async () => {
  const w = roomy(1000 * KB)
  const uploads = times(10, openBody)
  const replies = uploads.map(({ stream }) =>
    w.ask(ann, { body: stream, headers: { 'content-length': `${100 * KB}` } }),
  )
  await sleep(20)
  expect(await stores(w, 500 * KB)).toBe(true)
  for (const upload of uploads) upload.close()
  await Promise.all(replies)
})

test('a compressed answer is inflated no faster than it is read', async () => {
  // Bytes that hardly compress follow the first 8 MB, so the origin is read on only if those have been inflated.
  const noise = times(40, () => crypto.getRandomValues(new Uint8Array(50 * KB)))
  const plain = streamOf(...times(80, () => new Uint8Array(100 * KB)), ...noise)
  const zipped = new Uint8Array(await new Response(plain.pipeThrough(new CompressionStream('gzip'))).arrayBuffer())
  let read = 0
  function pull(controller) {
    if (read >= zipped.length) return controller.close()
    controller.enqueue(zipped.slice(read, read + 20 * KB))
    read += 20 * KB
  }
  const w = roomy(undefined)
  w.answerWith(
    () => new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { headers: { 'content-encoding': 'gzip' } }),
  )
  const response = await w.send(ann)
  await sleep(200)
  expect(read).toBeLessThan(zipped.length / 2)
  expect((await response.arrayBuffer()).byteLength).toBe(10_000 * KB)
})
