// A slow part, or another tenant's load, may cost a miss and must not cost an error.
import { describe, expect, test } from 'vitest'
import { ann, coded, mapStore, SECRET, streamOf, world } from '../../support/world.js'

const KB = 1000
const letters = (length) => new Uint8Array(length).fill(120)
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)))

/** A body of this length that stays open until `end`. */
function unfinished(length, end = new Promise(() => {})) {
  const body = { read: 0 }
  async function pull(controller) {
    if (body.read >= length) return end.then(() => controller.close())
    body.read += 10 * KB
    controller.enqueue(letters(10 * KB))
  }
  return Object.assign(body, { stream: new ReadableStream({ pull }, { highWaterMark: 0 }) })
}

describe('an authorizer that takes a little longer than timeoutMs', () => {
  function slow() {
    const w = world({ timeoutMs: 300 })
    w.authorize = (_, ids) => sleep(330).then(() => ids)
    return w
  }

  test('gives a tool its documents, and costs a hit but no answer', async () => {
    const w = slow()
    expect(await w.gate.filter(ann, ['a'])).toEqual(['a'])
    expect([(await w.ask()).status, (await w.ask()).status]).toEqual([200, 200])
    expect(w.last).toMatchObject({ outcome: 'miss', reason: 'authorizer_failed' })
  })

  test('is not taken for an outage, however many lookups give up on it', async () => {
    const w = slow()
    w.origin = (_, { used }) => used(['a']) ?? new Response('answer')
    await times(5, (n) => w.ask(ann, { body: `${n}` }))
    expect(await times(5, async (n) => (await w.ask(ann, { body: `${n}` })).status)).toEqual(Array(5).fill(200))
  })
})

test('filter and purge give up after ten times timeoutMs', async () => {
  const never = () => new Promise(() => {})
  const w = world({ timeoutMs: 3, store: { ...mapStore(), set: never }, secret: SECRET })
  w.authorize = never
  await expect(w.gate.filter(ann, ['a'])).rejects.toEqual(coded('authorizer_failed', ' 30 ms'))
  await expect(w.gate.purge({ tenantId: 'acme' })).rejects.toEqual(coded('store_failed', ' 30 ms'))
})

test.each([
  ['declares its length', { 'content-length': `${1000 * KB}` }],
  ['does not', {}],
])('of 50 unfinished uploads, each of which %s, no more than half of bufferBytes is held', async (_, headers) => {
  const w = world({ limits: { bufferBytes: 4000 * KB } })
  const handle = w.gate.handler(() => new Promise(() => w.calls++), { identify: () => ann })
  const uploads = Array.from({ length: 50 }, () => unfinished(900 * KB))
  for (const { stream: body } of uploads)
    handle(new Request('https://app.test/ask', { method: 'POST', headers, body, duplex: 'half' }))
  await expect.poll(() => w.calls).toBeGreaterThan(46)
  // Each has also read the chunk that did not fit.
  expect(uploads.reduce((sum, { read }) => sum + read, 0)).toBeLessThanOrEqual(2000 * KB + 50 * 20 * KB)
})

describe.each([
  ['are read', 100 * KB],
  ['have stalled', 0],
])("while one tenant's 30 long streams %s", (_, readBytes) => {
  async function crowded() {
    const w = world({ limits: { bufferBytes: 1000 * KB } })
    const end = Promise.withResolvers()
    w.answerWith(() => new Response(unfinished(100 * KB, end.promise).stream))
    const streams = []
    for (let n = 0; n < 30; n++) {
      const stream = { reader: (await w.send(ann, { body: `${n}` })).body.getReader(), length: 0 }
      while (stream.length < readBytes) stream.length += (await stream.reader.read()).value.length
      streams.push(stream)
    }
    await sleep(10)
    async function expectWholeStreams() {
      end.resolve()
      for (const stream of streams) {
        for (let read = await stream.reader.read(); !read.done; read = await stream.reader.read())
          stream.length += read.value.length
      }
      expect(streams.map(({ length }) => length)).toEqual(Array(30).fill(100 * KB))
    }
    return { w, expectWholeStreams }
  }
  const other = { tenantId: 'other', principalId: 'zoe' }

  test("another's replies are held for their receipts, and no stream loses a byte", async () => {
    const { w, expectWholeStreams } = await crowded()
    const reply = JSON.stringify({ text: 'x'.repeat(50 * KB), used: ['a'] })
    w.route({ receipt: ({ used }) => ({ used }) })
    w.origin = () =>
      new Response(streamOf(new TextEncoder().encode(reply)), { headers: { 'content-type': 'application/json' } })
    for (let n = 0; n < 8; n++) expect(await w.ask(other, { body: `${n}` })).toMatchObject({ status: 200, text: reply })
    await expectWholeStreams()
  })

  test("another's short answer is stored", async () => {
    const { w, expectWholeStreams } = await crowded()
    w.answerWith(() => new Response('x'.repeat(12 * KB)))
    expect(await w.hits(other, other)).toEqual([false, true])
    await expectWholeStreams()
  })
})
