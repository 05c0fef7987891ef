import { describe, expect, test } from 'vitest'
import endings from '../../fixtures/endings.json'
import { ann, deferred, mapStore, openBody, request, SECRET, streamOf, until, world } from '../../support/world.js'

const EVENTS = { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-store' }
const SAID = { type: 'message', content: [{ type: 'output_text', text: 'Hi' }] }
const decode = (chunk) => new TextDecoder().decode(chunk)

async function verdictOn(body, type) {
  const w = world({ share: 'tenant' })
  w.route(String(body).includes('"search"') ? { tools: ['search'] } : {})
  w.answerWith(() => new Response(body, { headers: { 'content-type': type } }))
  const sent = await new Response(body).text()
  expect((await w.ask()).text).toBe(sent)
  const { stored, shared, notStored } = w.last
  expect(await w.ask()).toMatchObject({ text: sent, hit: stored })
  return notStored ?? (shared ? 'whole' : 'private')
}

function streaming(options) {
  const [w, body] = [world(options), openBody()]
  w.answerWith((context) => {
    w.context = context
    return new Response(w.calls === 1 ? body.stream : 'data: again\n\n', { headers: EVENTS })
  })
  return [w, body]
}

describe('every answer is passed on, and one that ended whole is stored', () => {
  test.each(endings)('$name: $verdict', async ({ type, records, verdict }) => {
    const frame = { 'text/event-stream': (data) => `data: ${data}\n\n`, 'application/x-ndjson': (data) => `${data}\n` }
    const texts = records.map((record) => (typeof record === 'string' ? record : JSON.stringify(record)))
    expect(await verdictOn(texts.map(frame[type] ?? String).join(''), type)).toBe(verdict)
  })

  test.each(endings.filter(({ type, verdict }) => type === 'text/event-stream' && verdict !== 'whole'))(
    '$name, sent as plain text: $verdict',
    async ({ records, verdict }) => {
      const texts = records.map((record) => (typeof record === 'string' ? record : JSON.stringify(record)))
      expect(await verdictOn(texts.map((data) => `data: ${data}\n\n`).join(''), 'text/plain')).toBe(verdict)
    },
  )

  test('lines of JSON with no type of their own are judged as lines', async () => {
    const completed = { type: 'response.completed', response: { status: 'completed', output: [SAID] } }
    expect(await verdictOn(`{"type":"response.created"}\n${JSON.stringify(completed)}\n`, '')).toBe('private')
    expect(await verdictOn('{"a":1}\n{"finish_reason":"length"}\n', 'text/plain')).toBe('stopped_early')
  })

  test.each([
    ['data: a\r\n\r\n', 'whole'],
    ['data: a\r\r', 'whole'],
    ['\ufeff: ping\n\ndata: a\ndata: b\n\n', 'whole'],
    ['data: a\n\ndata: b\n', 'unfinished'],
    ['data: a\n\ndata: b\r\n', 'unfinished'],
    ['data: a\n\nda', 'unfinished'],
    [': ping\n\n', 'unfinished'],
    ['data: a\n\nevent: error\ndata: down\n\n', 'answer_error'],
    ['data: a\r\revent: error\rdata: down\r\r', 'answer_error'],
    ['\ufeffevent: error\ndata: down\n\ndata: a\n\n', 'answer_error'],
    ['data: a\n\nevent: error\n\n', 'answer_error'],
  ])('the event stream %j: %s', async (body, verdict) => {
    expect(await verdictOn(body, 'Text/Event-Stream')).toBe(verdict)
  })

  test.each([
    ['{}\r\n\r\n7\r\n', 'whole'],
    ['{"a":1}\n{"a":2}', 'whole'],
    ['{"a":1}\n{"a":', 'unfinished'],
  ])('the lines %j: %s', async (body, verdict) => {
    expect(await verdictOn(body, 'application/x-ndjson')).toBe(verdict)
  })

  test('bytes that are no text are whole as a file, and not as JSON', async () => {
    const body = Uint8Array.of(0x22, 0xff, 0x22)
    expect([await verdictOn(body, 'audio/ogg'), await verdictOn(body, 'application/json')]).toEqual([
      'whole',
      'unfinished',
    ])
  })

  test('deeply nested JSON is no crash', async () => {
    expect(await verdictOn('['.repeat(400_000) + ']'.repeat(400_000), 'application/json')).toBe('whole')
  })
})

test('each chunk reaches the client before the next is made', async () => {
  const [w, body] = streaming()
  const reader = (await w.send(ann)).body.getReader()
  for (const text of ['data: one\n\n', 'data: [DONE]\n\n']) {
    body.write(text)
    expect(decode((await reader.read()).value)).toBe(text)
  }
  expect(w.events).toEqual([])
  body.close()
  expect((await reader.read()).done).toBe(true)
  expect(await w.ask()).toMatchObject({ hit: true, text: 'data: one\n\ndata: [DONE]\n\n' })
})

test('Thai, Chinese and emoji text, cut at every byte offset, is stored and replayed byte for byte', async () => {
  const choices = [{ delta: { content: 'สิทธิ์ 文書 👩‍👩‍👧' }, finish_reason: 'stop' }]
  const whole = new TextEncoder().encode(`data: ${JSON.stringify({ choices })}\r\n\r\ndata: [DONE]\r\n\r\n`)
  const w = world()
  for (let cut = 0; cut <= whole.length; cut++) {
    w.answerWith(() => new Response(streamOf(whole.slice(0, cut), whole.slice(cut)), { headers: EVENTS }))
    for (const status of ['mayread; fwd=miss', 'mayread; hit']) {
      const response = await w.send(ann, { body: `${cut}` })
      expect([response.headers.get('cache-status'), new Uint8Array(await response.arrayBuffer())]).toEqual([
        status,
        whole,
      ])
    }
  }
})

test('a streamed and a plain request each get their own content type', async () => {
  const w = world()
  w.answerWith(async (_, asked) =>
    (await asked.json()).stream ? new Response('data: a\n\n', { headers: EVENTS }) : Response.json('a'),
  )
  const types = []
  for (const stream of [true, false, true, false]) {
    const { headers, hit } = await w.ask(ann, { body: JSON.stringify({ stream }) })
    types.push(`${headers.get('content-type').split(';')[0]} ${hit}`)
  }
  expect(types).toEqual([
    'text/event-stream false',
    'application/json false',
    'text/event-stream true',
    'application/json true',
  ])
})

test('a stream that breaks off, even on a boundary, is passed on with its error and not stored', async () => {
  const [w, body] = streaming()
  body.write('data: one\n\n')
  const reader = (await w.send(ann)).body.getReader()
  body.break()
  await until(() => w.last)
  expect(decode((await reader.read()).value)).toBe('data: one\n\n')
  await expect(reader.read()).rejects.toThrow('connection lost')
  expect([w.last.notStored, (await w.ask()).hit]).toEqual(['unfinished', false])
})

test.each(['cancels the body', 'aborts the request'])(
  "a client that %s ends the origin's stream, and nothing is stored",
  async (how) => {
    const [w, body] = streaming()
    const client = new AbortController()
    body.write('data: one\n\n')
    const response = await w.send(ann, { signal: client.signal })
    if (how === 'cancels the body') await response.body.cancel()
    else client.abort()
    await until(() => w.last)
    expect([body.cancelled, w.last.notStored, (await w.ask()).hit]).toEqual([true, 'aborted', false])
  },
)

test('an origin that answers an abort by closing cleanly has not finished', async () => {
  const [w, client] = [world(), new AbortController()]
  w.answerWith(() => new Response('half of the', {}, client.abort()))
  await w.send(ann, { signal: client.signal })
  await until(() => w.last)
  expect(w.last.notStored).toBe('aborted')
})

test('calls made while the stream runs join the receipt', async () => {
  const [w, body] = streaming()
  const response = await w.send(ann)
  body.write(`data: ${await w.context.filter(['b', 'c'])}\n\ndata: [DONE]\n\n`)
  body.close()
  await response.text()
  expect(w.last).toMatchObject({ stored: true, sourceIds: ['a', 'b'], withheldIds: ['c'] })
  w.grants.ann = ['a']
  expect((await w.ask()).hit).toBe(false)
})

test('noStore while the stream runs prevents storing', async () => {
  const [w, body] = streaming()
  const response = await w.send(ann)
  w.context.noStore()
  body.close(body.write('data: a\n\n'))
  await response.text()
  expect(w.last.notStored).toBe('no_store')
})

test('an answer past the limit is passed on whole, and read no faster than the client reads', async () => {
  const w = world({ limits: { answerBytes: 2500 } })
  let made = 0
  const pull = (controller) => (made < 100 ? controller.enqueue(new Uint8Array(1000).fill(made++)) : controller.close())
  w.answerWith(() => new Response(new ReadableStream({ pull }, { highWaterMark: 0 })))
  const response = await w.send(ann)
  await until(() => w.last)
  expect([made, w.last.notStored]).toEqual([3, 'answer_too_large'])
  const body = new Uint8Array(await response.arrayBuffer())
  expect([body.length, body.every((byte, position) => byte === Math.floor(position / 1000))]).toEqual([100_000, true])
})

test('an answer of exactly the limit is stored', async () => {
  const w = world({ limits: { answerBytes: 5 } })
  w.answerWith(() => new Response('12345'))
  expect(await w.hits(ann, ann)).toEqual([false, true])
})

test('with waitUntil, the response does not wait for the store', async () => {
  const [store, slow, background] = [mapStore(), deferred(), []]
  const w = world({ store, secret: SECRET, timeoutMs: 600_000 })
  const { set } = store
  w.answerWith(() => {
    store.set = (...args) => slow.promise.then(() => set(...args))
    return new Response('answer')
  })
  const response = await w.handle(request(ann), {}, { waitUntil: (promise) => background.push(promise) })
  expect([await response.text(), w.events]).toEqual(['answer', []])
  expect([(await w.ask()).hit, w.calls]).toEqual([true, 1])
  slow.resolve()
  await Promise.all(background)
  expect(w.last.stored).toBe(true)
})

test('a stream of ArrayBuffers, which workerd serves, is passed on and stored', async () => {
  const w = world()
  w.answerWith(({ complete }) => complete() ?? new Response(streamOf(new TextEncoder().encode('text').buffer)))
  expect([await w.ask(), await w.ask()]).toMatchObject([{ text: 'text' }, { text: 'text', hit: true }])
})

test.each([
  [
    'a batch of GraphQL with errors',
    [{ data: { answer: 'Yes' } }, { data: null, errors: [{ message: 'down' }] }],
    'answer_error',
  ],
  ['a batch of GraphQL', [{ data: { answer: 'Yes' } }, { data: { answer: 'No' }, errors: [] }], 'whole'],
  ...['error', 'success'].map((status) => [
    `Bedrock's tool with the status ${status}`,
    {
      output: { message: { role: 'assistant', content: [{ toolResult: { status } }, { text: 'Hi' }] } },
      stopReason: 'end_turn',
    },
    status === 'error' ? 'answer_error' : 'whole',
  ]),
])('%s', async (_, body, verdict) => {
  expect(await verdictOn(JSON.stringify(body), 'application/json')).toBe(verdict)
})

test.each([
  ["JSON of the app's own", { answer: 'Booked.' }, 'tools_unseen'],
  ["a model's last reply", { choices: [{ message: { content: 'Booked.' }, finish_reason: 'stop' }] }, 'tools_unseen'],
  ['the steps of an agent', { text: 'Yes.', steps: [{ finishReason: 'stop' }] }, undefined],
])('where tools is given, %s gives %s', async (_, body, notStored) => {
  for (const tools of [['search'], []]) {
    const w = world()
    w.route({ tools })
    w.answerWith(() => Response.json(body))
    expect([(await w.ask()).status, w.last.notStored]).toEqual([200, notStored])
  }
})
