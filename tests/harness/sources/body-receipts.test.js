import { describe, expect, test } from 'vitest'
import { ann, bob, drain, openBody, sleep, streamOf, until, world } from '../../support/world.js'

const [EVENTS, LINES, JSON_TYPE] = ['text/event-stream', 'application/x-ndjson', 'application/json']
const FOLLOWS = { 'mayread-receipt': 'follows' }
const PART = '{"used":["a"],"withheld":["hidden-เงิน"]}'
const bytesOf = (text) => (typeof text === 'string' ? new TextEncoder().encode(text) : text)
const bySources = (record) => record.sources && { used: record.sources }

/** A gate whose origin sends these chunks, and names no source in any other way. */
function sending(type, chunks, { headers, status, gate, ...options } = {}) {
  const w = world(gate)
  w.route(options)
  w.origin = () => {
    w.calls++
    const body = Array.isArray(chunks) ? streamOf(...chunks.map(bytesOf)) : chunks
    return new Response(body, { status, headers: { 'content-type': type, ...headers } })
  }
  w.get = async (principal = ann, init = {}) => {
    const response = await w.send(principal, init)
    return { status: response.status, headers: response.headers, ...(response.body && (await drain(response))) }
  }
  return w
}

const cuts = (text) => {
  const bytes = bytesOf(text)
  return Array.from(bytes, (_, at) => [bytes.subarray(0, at), bytes.subarray(at)])
}

describe('a receipt that follows', () => {
  const STREAMS = ['\n', '\r\n', '\r'].flatMap((end) =>
    [
      [EVENTS, `data: one\n\n: Mayread-Receipt: ${PART}\n\ndata: two\n\n`, 'data: one\n\ndata: two\n\n'],
      [EVENTS, `\ufeff:mayread-receipt:${PART}\ndata: one\n\n`, 'data: one\n\n'],
      [EVENTS, `data: one\n: Mayread-Receipt: ${PART}\n\n: ping\n\n`, 'data: one\n\n: ping\n\n'],
      [EVENTS, `data: one\n\n: Mayread-Receipt: ${PART}`, 'data: one\n\n'],
      [LINES, `{"text":"one"}\n{"mayread_receipt": ${PART}}\n{"text":"two"}\n`, '{"text":"one"}\n{"text":"two"}\n'],
      [JSON_TYPE, `{"text":"one"}\n{"mayread_receipt":${PART}}`, '{"text":"one"}\n'],
    ].map(([type, ...texts]) => [type, ...texts.map((text) => text.replaceAll('\n', end))]),
  )

  test.each(STREAMS)('guards the entry and reaches no client, however %s %j is cut', async (type, sent, left) => {
    for (const chunks of cuts(sent)) {
      const w = sending(type, chunks, { headers: { ...FOLLOWS, 'content-length': '999' } })
      const [miss, hit] = [await w.ask(), await w.ask()]
      expect([miss.text, hit.text, hit.hit, miss.headers.has('content-length')]).toEqual([left, left, true, false])
      expect(w.last).toMatchObject({ sourceIds: ['a'], withheldIds: ['hidden-เงิน'] })
    }
  })

  test('adds up its parts, and stops the stream before the text of one that is unreadable', async () => {
    const part = (id) => `: Mayread-Receipt: {"used":["${id}"]}\n\n`
    const w = sending(EVENTS, [part('a'), 'data: one\n\n', `${part('b')}data: of b\n\ndata: [DONE]\n\n`], {
      headers: FOLLOWS,
    })
    await w.get()
    expect(w.last).toMatchObject({ stored: true, sourceIds: ['a', 'b'] })
    w.grants.ann = ['a']
    expect(await w.get()).toMatchObject({ text: 'data: one\n\n', error: { code: 'source_unreadable' } })
    expect(w.last).toMatchObject({ outcome: 'blocked', stored: false, status: 200 })
  })

  test('is not stored if no part comes, whatever else names a source', async () => {
    const w = world()
    w.answerWith(() => new Response('data: one\n\n', { headers: { 'content-type': EVENTS, ...FOLLOWS } }))
    expect([(await w.ask()).text, w.last.notStored]).toEqual(['data: one\n\n', 'receipt_missing'])
  })

  test('cannot be written by a model: without the header, or inside a JSON string, it is content', async () => {
    const line = `: Mayread-Receipt: ${PART}\n\n`
    const inside = `data: ${JSON.stringify({ text: `${line}{"mayread_receipt":${PART}}` })}\n\n`
    for (const [text, headers] of [[line], [inside, FOLLOWS]]) {
      const w = sending(EVENTS, [text], { headers })
      expect([(await w.get()).text, w.last.stored, w.last.sourceIds]).toEqual([text, false, []])
    }
  })

  test.each([
    [EVENTS, ': Mayread-Receipt: {"withheld":["hidden"],"us'],
    [EVENTS, ': Mayread-Receipt: {"used":[1],"withheld":["hidden"]}\n\n'],
    [EVENTS, `{"mayread_receipt":${PART}}\n\n`],
    [EVENTS, Uint8Array.of(...bytesOf(': Mayread-Receipt: {"used":["hidden'), 0xff, ...bytesOf('"]}\n\n'))],
    [EVENTS, `Mayread-Receipt: ${PART}\n\n`],
    [JSON_TYPE, `  "mayread_receipt": ${PART}\n`],
    [LINES, `: Mayread-Receipt: ${PART}\n`],
    [LINES, `{"text":"x","mayread_receipt":${PART}}\n`],
    [LINES, "{'mayread_receipt': {'withheld': ['hidden']}}\n"],
    ['text/plain', `{"mayread_receipt":${PART}}\n`],
  ])('is removed even if it is malformed, and blocks the answer: %s %#', async (type, line) => {
    const w = sending(type, [line], { headers: FOLLOWS })
    expect(await w.get()).toMatchObject({ text: '', error: { code: 'invalid_receipt' } })
    const unchecked = sending(type, [line], { headers: FOLLOWS, gate: { checkFresh: false } })
    expect([(await unchecked.get()).text, unchecked.last.stored]).toEqual([
      expect.not.stringContaining('hidden'),
      false,
    ])
  })

  test('passes a very long line of content, and none of a very long part', async () => {
    const long = Array(20).fill('hidden'.repeat(20_000))
    const options = { headers: FOLLOWS, gate: { checkFresh: false } }
    expect((await sending(EVENTS, ['data: ', ...long, '\n\n'], options).get()).text).toHaveLength(2_400_008)
    const part = [': Mayread-Receipt: {"withheld":["', ...long, '"]}\n\ndata: end\n\n']
    expect((await sending(EVENTS, part, options).get()).text).toBe('data: end\n\n')
  })

  test('blocks a body that the gate cannot decode, and so cannot take it out of', async () => {
    const w = sending(EVENTS, ['hidden'], { headers: { ...FOLLOWS, 'content-encoding': 'compress' } })
    expect((await w.get()).status).toBe(502)
  })

  test('is taken out of a compressed stream, and of an error', async () => {
    const text = `data: one\n\n: Mayread-Receipt: ${PART}\n\ndata: [DONE]\n\n`
    const zipped = new Response(text).body.pipeThrough(new CompressionStream('gzip'))
    const w = sending(EVENTS, zipped, { headers: { ...FOLLOWS, 'content-encoding': 'gzip' } })
    expect([(await w.get()).text, w.last.stored]).toEqual(['data: one\n\ndata: [DONE]\n\n', true])
    expect(await sending(EVENTS, [text], { headers: FOLLOWS, status: 500 }).get()).toMatchObject({
      status: 500,
      text: 'data: one\n\ndata: [DONE]\n\n',
    })
  })
})

describe('receipt(record)', () => {
  test.each([
    [JSON_TYPE, '\ufeff{\n"text": "secret",\n"sources": ["a"]\n}'],
    ['text/plain', '{"text":"secret","sources":["a"]}'],
    [JSON_TYPE, '{"sources":["a"]}\n{"text":"secret","done":true}\n'],
    [LINES, '{"step":1}\n{"sources":["a"],"text":"secret"}\r\n{"text":"secret","done":true}\n'],
    [EVENTS, ': ping\n\nevent: x\r\ndata: {"text":"secret",\r\ndata: "sources":["a"]}\r\n\r\ndata: [DONE]\n\n'],
  ])('guards an unchanged body, and lets no byte of a refused record out, however %s %j is cut', async (type, sent) => {
    for (const chunks of cuts(sent)) {
      const w = sending(type, chunks, { receipt: bySources })
      const [miss, hit] = [await w.ask(), await w.ask()]
      expect([miss.text, hit.text, hit.hit]).toEqual([sent.replace('\ufeff', ''), miss.text, true])
      w.grants.ann = []
      expect((await w.get()).text).not.toMatch(/sec|sources/)
      expect(w.last).toMatchObject({ outcome: 'blocked', reason: 'source_unreadable' })
    }
  })

  test('reads a last record that has no ending', async () => {
    const w = sending(EVENTS, ['data: {"sources":["c"],"text":"secret"}'], { receipt: bySources })
    expect(await w.get()).toMatchObject({ text: '', error: { code: 'source_unreadable' } })
  })

  test.each([
    ['throws', () => JSON.parse('{'), '{}'],
    ['rejects', () => Promise.reject(new Error('secret')), '{}'],
    ['gives a list', () => ['a'], '{}'],
    ['gives false', () => false, '{}'],
    ['gives a source with no id', () => ({ used: ['a', undefined] }), '{}'],
    ['is not shown a body that broke off', bySources, '{"text":"secret","sources":["c"'],
    ['is not shown a body past the limit', bySources, `{"text":"${'secret'.repeat(99)}","sources":["a"]}`],
  ])('gives 502 if it %s', async (_, receipt, body) => {
    const w = sending(JSON_TYPE, [body], { receipt, gate: { limits: { answerBytes: 100 } } })
    expect(await w.get()).toMatchObject({ status: 502, text: expect.not.stringContaining('secret') })
    expect([w.last.reason, JSON.stringify(w.last)]).toEqual(['invalid_receipt', expect.not.stringContaining('secret')])
  })

  test('has what it threw given to onError', async () => {
    const [thrown, heard] = [new Error('mine'), []]
    const gate = { onError: (error, { part }) => heard.push([error, part]) }
    await sending(JSON_TYPE, ['{}'], { receipt: () => Promise.reject(thrown), gate }).get()
    expect(heard).toEqual([[thrown, 'receipt']])
  })

  test('is shown an error, and not a file', async () => {
    const receipt = () => ({ used: ['c'] })
    expect((await sending(JSON_TYPE, ['{}'], { receipt, status: 429 }).get()).status).toBe(403)
    expect((await sending('application/pdf', ['{}'], { receipt }).get()).text).toBe('{}')
  })
})

describe('requireReceipt', () => {
  const required = { requireReceipt: true, receipt: bySources }

  test.each([
    ['a body', ['{"text":"secret"}'], {}],
    ['no body', null, { status: 204 }],
    ['another 2xx', ['secret'], { status: 201 }],
    ['a part that never follows', ['secret'], { headers: FOLLOWS }],
    ['a gate that does not check fresh answers', ['secret'], { gate: { checkFresh: false } }],
  ])('gives 502 without one, for %s and for a bypass too', async (_, chunks, options) => {
    const w = sending(JSON_TYPE, chunks, { ...required, ...options })
    for (const init of [{}, { headers: { 'cache-control': 'no-store' } }, { method: 'PUT' }]) {
      expect(await w.get(ann, init)).toMatchObject({ status: 502, text: expect.not.stringContaining('secret') })
      expect(w.last).toMatchObject({ outcome: 'blocked', reason: 'receipt_missing', status: 502, route: '/ask' })
    }
  })

  test('checks the receipt whatever checkFresh says', async () => {
    const w = sending(JSON_TYPE, ['{"sources":["c"]}'], { ...required, gate: { checkFresh: false } })
    expect((await w.get()).status).toBe(403)
  })

  test('takes an empty receipt, and a filter that allowed nothing, and lets an error through', async () => {
    expect((await sending(JSON_TYPE, ['{"sources":[]}'], required).get()).status).toBe(200)
    expect((await sending(JSON_TYPE, ['{}'], { ...required, status: 404 }).get()).status).toBe(404)
    const w = world()
    w.route({ requireReceipt: true })
    for (w.candidates of [['c'], []]) expect((await w.ask()).status).toBe(200)
  })

  test('holds a stream until its receipt, and from then on lets it flow', async () => {
    const body = openBody()
    const w = sending(LINES, body.stream, required)
    let response
    w.send(ann).then((it) => (response = it))
    body.write('{"text":"early"}\n')
    await sleep(20)
    expect(response).toBeUndefined()
    body.write('{"sources":["a"]}\n')
    await until(() => response)
    const { value } = await response.body.getReader().read()
    expect(new TextDecoder().decode(value)).toContain('early')
    body.write('{"done":true}\n')
    body.close()
    await until(() => w.last?.stored)
  })

  test('lets a silent stream begin when a tool has called filter', async () => {
    const [w, body] = [world(), openBody()]
    w.route({ requireReceipt: true })
    w.origin = (_, { filter, complete }) => {
      setTimeout(() => filter(['a']).then(complete), 10)
      return new Response(body.stream)
    }
    const response = await w.send(ann)
    body.write('text')
    body.close()
    expect([await response.text(), w.last.stored]).toEqual(['text', true])
  })

  test('refuses with a status when the last record names an unreadable source', async () => {
    // An empty list in an earlier record does not open the stream.
    const w = sending(LINES, ['{"text":"secret","sources":[]}\n', '{"sources":["c"]}\n'], required)
    expect(await w.get()).toMatchObject({ status: 403, text: expect.not.stringContaining('secret') })
  })

  test.each([
    ['passes the limit', (body) => body.write('{"text":"secret"}\n'.repeat(9)), 'receipt_missing'],
    ['breaks', (body) => body.break(), 'receipt_missing'],
    ['loses its client', (_, client) => client.abort(), 'aborted'],
  ])('gives up on a held stream that %s, and lets go of it', async (how, happen, reason) => {
    const [body, client] = [openBody(), new AbortController()]
    const w = sending(LINES, body.stream, { ...required, gate: { limits: { answerBytes: 100 } } })
    const getting = w.get(ann, { signal: client.signal })
    body.write('{"text":"secret"}\n')
    await until(() => w.calls)
    happen(body, client)
    expect((await getting).text).not.toContain('secret')
    expect([w.last.reason, body.cancelled]).toEqual([reason, how !== 'breaks'])
  })

  test('is only reported in shadow mode, where nothing is held back for it', async () => {
    const body = openBody()
    const w = sending(LINES, body.stream, { ...required, gate: { mode: 'shadow' } })
    const response = await w.send(ann)
    body.write('{"text":"one"}\n')
    body.close()
    expect(await response.text()).toBe('{"text":"one"}\n')
    expect(w.last).toMatchObject({ outcome: 'blocked', reason: 'receipt_missing', status: 200, stored: false })
  })

  test("is not met by another request's filter", async () => {
    const [w, body] = [world(), openBody()]
    w.route({ requireReceipt: true })
    w.origin = () => ++w.calls && new Response(body.stream)
    const asking = w.ask(ann)
    await until(() => w.calls)
    for (const principal of [ann, bob]) await w.gate.filter(principal, ['a'])
    body.write('secret')
    body.close()
    expect((await asking).status).toBe(502)
  })
})

test("ignore: ['host'] takes the URL's origin out of the key, and nothing else", async () => {
  const w = world()
  w.route({ ignore: ['Host'] })
  const urls = [
    'https://a.test/ask?x=1',
    'http://b.test:81/ask?x=1',
    'https://a.test/ask?x=2',
    'https://a.test/other?x=1',
  ]
  const hits = []
  for (const url of urls) hits.push((await w.ask(ann, { url })).hit)
  expect(hits).toEqual([false, true, false, false])
})
