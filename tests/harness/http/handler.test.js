import { describe, expect, test } from 'vitest'
import { ann, bob, fail, request, streamOf, world } from '../../support/world.js'

const json = (value) => ({ body: JSON.stringify(value) })
const bytes = (text) => new TextEncoder().encode(text)

function replying(headers, options) {
  const w = world(options)
  w.answerWith(() => new Response(`answer ${w.calls}`, { headers }))
  return w
}

function echoing(options) {
  const w = world(options)
  w.answerWith(async (_, request) => new Response(`${(await request.arrayBuffer()).byteLength} bytes`))
  return w
}

describe('the key', () => {
  const chat = { model: 'm', messages: [{ role: 'user', content: 'And then?' }] }
  const earlier = [
    { role: 'user', content: 'Hello' },
    { role: 'assistant', content: 'Hi' },
  ]

  test.each([
    ['tool_choice', json({ ...chat, tool_choice: 'none' })],
    ['tools', json({ ...chat, tools: [] })],
    ['response_format', json({ ...chat, response_format: { type: 'json_object' } })],
    ['an unknown field', json({ ...chat, invented: 1 })],
    ['earlier turns', json({ ...chat, messages: [...earlier, ...chat.messages] })],
    ['a space', { body: `${JSON.stringify(chat)} ` }],
    ['the path', { ...json(chat), url: 'https://rag.test/other' }],
    ['the query', { ...json(chat), url: 'https://rag.test/ask?lang=th' }],
    ['the host', { ...json(chat), url: 'https://other.test/ask' }],
    ['Accept', { ...json(chat), headers: { accept: 'text/plain' } }],
    ['Content-Type', { ...json(chat), headers: { 'content-type': 'application/json' } }],
  ])('a difference in %s alone is a miss', async (_, other) => {
    const w = world()
    const hits = []
    for (const init of [json(chat), other, json(chat), other]) hits.push((await w.ask(ann, init)).hit)
    expect(hits).toEqual([false, false, true, true])
  })

  test('GET is cached, apart from POST', async () => {
    const w = world()
    const hits = []
    for (const init of [{ method: 'GET' }, { body: new Uint8Array() }, { method: 'GET' }])
      hits.push((await w.ask(ann, init)).hit)
    expect(hits).toEqual([false, false, true])
  })

  test.each([1024, 1025, 70_000])('the last of %i bytes counts, however the body is framed', async (length) => {
    const w = echoing()
    const text = 'x'.repeat(length - 1)
    expect((await w.ask(ann, { body: bytes(`${text}1`), headers: { 'content-length': `${length}` } })).text).toBe(
      `${length} bytes`,
    )
    expect((await w.ask(ann, { body: bytes(`${text}2`) })).hit).toBe(false)
    expect((await w.ask(ann, { body: streamOf(bytes(text), bytes('1')) })).hit).toBe(true)
  })

  test('the body counts where a request has no `body` stream, as in Firefox', async () => {
    const w = echoing()
    w.send = (who, init) => w.handle(Object.defineProperty(request(who, init), 'body', { value: undefined }))
    const hits = []
    for (const init of [{ body: '1' }, { body: '2' }, { body: '1' }, { method: 'GET' }, { method: 'GET' }]) {
      hits.push((await w.ask(ann, init)).hit)
    }
    expect(hits).toEqual([false, false, true, false, true])
  })

  test('vary adds headers, in any case and spacing', async () => {
    const w = replying({ vary: 'Accept-Language, Accept-Encoding, ORIGIN, accept' })
    w.route({ vary: [' Accept-LANGUAGE '] })
    const hits = []
    for (const language of ['th', 'en', '', undefined, 'th']) {
      hits.push((await w.ask(ann, { headers: language === undefined ? {} : { 'accept-language': language } })).hit)
    }
    expect(hits).toEqual([false, false, false, false, true])
  })

  test('key stands in for the body, which the origin still gets', async () => {
    const w = echoing()
    w.route({ key: async (_, body) => JSON.parse(new TextDecoder().decode(body)).question })
    expect((await w.ask(ann, json({ chatId: 1, question: 'q' }))).text).toBe('27 bytes')
    const inits = [{ chatId: 2, question: 'q' }, { question: '\ud800' }, { question: '\ud801' }, { question: null }, {}]
    const replies = []
    for (const init of [...inits.map(json), { body: '{' }])
      replies.push(`${(await w.ask(ann, init)).cache} ${w.last.reason}`)
    expect(replies).toEqual([
      'hit released',
      'fwd=miss no_entry',
      'fwd=miss no_entry',
      'fwd=bypass key_bypass',
      'fwd=bypass key_failed',
      'fwd=bypass key_failed',
    ])
    expect((await w.ask(bob, json({ question: 'q' }))).hit).toBe(false)
  })
})

describe('a bypass', () => {
  const names = ['conversation', 'conversation_id', 'previous_response_id', 'session_id', 'thread_id', 'chat_id']
  const camel = names.map((name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()))

  test.each([...new Set([...names, ...camel])])(
    '%s in the JSON or the query is history that the server holds',
    async (name) => {
      const w = world()
      const body = JSON.stringify({ [name]: 'x' })
      for (const init of [{ body }, { body }, { body: `\ufeff${body}` }, { url: `https://rag.test/?${name}=x` }]) {
        expect([(await w.ask(ann, init)).cache, w.last.notStored]).toEqual(['fwd=bypass', 'server_history'])
      }
    },
  )

  test.each([
    ['a null conversation', '{"conversation_id":null}'],
    ['invalid JSON', '{"a":'],
    ['bytes that are no text', Uint8Array.of(0xff, 0xfe, 0)],
    ['deeply nested JSON', '['.repeat(400_000) + ']'.repeat(400_000)],
  ])('%s is none, and no crash', async (_, body) => {
    const w = world()
    expect([(await w.ask(ann, { body })).cache, (await w.ask(ann, { body })).cache]).toEqual(['fwd=miss', 'hit'])
  })

  test.each(['DELETE', 'HEAD', 'OPTIONS'])('%s with no body reaches the origin with none', async (method) => {
    const seen = []
    function origin({ body, headers }) {
      seen.push(body, headers.get('content-length'))
      return new Response(null, { status: 204 })
    }
    await world().gate.handler(origin, { identify: () => ann })(new Request('https://rag.test/', { method }))
    expect(seen).toEqual([null, null])
  })

  test.each(['PUT', 'DELETE', 'HEAD', 'OPTIONS'])('%s reaches the origin, with an identity alone', async (method) => {
    const w = world()
    expect([(await w.ask(ann, { method })).cache, (await w.ask(null, { method })).status, w.calls]).toEqual([
      'fwd=bypass',
      401,
      1,
    ])
  })

  test('a request past the limit reaches the origin whole', async () => {
    const w = echoing({ limits: { requestBytes: 10 } })
    const over = [
      { body: 'x'.repeat(11), headers: { 'content-length': '11' } },
      { body: streamOf(bytes('x'.repeat(6)), bytes('x'.repeat(4)), bytes('x')) },
    ]
    for (const init of over) expect(await w.ask(ann, init)).toMatchObject({ text: '11 bytes', cache: 'fwd=bypass' })
    expect((await w.ask(ann, { body: 'x'.repeat(10) })).cache).toBe('fwd=miss')
  })
})

describe("a client's Cache-Control", () => {
  const sending = (value, init) => ({ ...init, headers: { 'cache-control': value, ...init?.headers } })

  test('no-store neither reads nor writes', async () => {
    const w = replying()
    await w.ask()
    expect(await w.ask(ann, sending('No-Store'))).toMatchObject({ text: 'answer 2', cache: 'fwd=bypass' })
    expect((await w.ask()).text).toBe('answer 1')
  })

  test("no-cache regenerates, and replaces that client's entry alone", async () => {
    const w = replying({}, { share: 'tenant' })
    await w.ask(bob)
    expect((await w.ask(ann, sending('max-age=0, no-cache'))).text).toBe('answer 2')
    expect([(await w.ask(ann)).text, (await w.ask(bob)).text]).toEqual(['answer 2', 'answer 1'])
  })

  test("EventSource's no-cache is ignored", async () => {
    const w = replying()
    const source = sending('no-cache', { method: 'GET', headers: { accept: 'text/event-stream' } })
    const post = { ...source, method: 'POST' }
    const hits = []
    for (const init of [source, source, post, post]) hits.push((await w.ask(ann, init)).hit)
    expect(hits).toEqual([false, true, false, false])
  })
})

describe('a response', () => {
  test.each([201, 204, 206, 302, 404, 429, 500])(
    'of %i is passed on, and the next call gets the fresh 200',
    async (status) => {
      const w = world()
      w.answerWith(() => (w.calls === 1 ? new Response(status === 204 ? null : 'no', { status }) : new Response('yes')))
      expect([(await w.ask()).status, w.last.notStored]).toEqual([status, 'status'])
      expect(await w.ask()).toMatchObject({ status: 200, text: 'yes', hit: false })
    },
  )

  test('gives its cookie, its credentials and its CORS headers to the first caller, and to no hit', async () => {
    const kept = { 'content-type': 'text/plain', 'content-language': 'th', 'content-security-policy': 'sandbox' }
    const personal = [
      ['set-cookie', 'a=1'],
      ['set-cookie', 'b=2'],
      ['access-control-allow-origin', '*'],
      ['x-csrf-token', 'ann'],
    ]
    const w = replying([...Object.entries(kept), ...personal])
    expect((await w.ask()).headers.getSetCookie()).toEqual(['a=1', 'b=2'])
    expect(Object.fromEntries((await w.ask()).headers)).toEqual({
      ...kept,
      'cache-control': 'private, no-store',
      'cache-status': 'mayread; hit',
      'mayread-entry': w.last.entryId,
    })
  })

  test('lets no cache further out keep it, and adds to an inner Cache-Status', async () => {
    const cdn = { 'cdn-cache-control': 'max-age=60', 'surrogate-control': 'max-age=60' }
    const w = replying({ 'cache-control': 'public, max-age=60', 'cache-status': 'inner; hit', ...cdn })
    const { 'content-type': _, ...headers } = Object.fromEntries((await w.ask()).headers)
    expect(headers).toEqual({
      'cache-control': 'private, no-store',
      'cache-status': 'inner; hit, mayread; fwd=miss',
      'mayread-entry': w.last.entryId,
    })
  })

  test.each([
    [{ 'cache-control': 'No-Store' }, 'no_store'],
    [{ 'cache-control': 'max-age=0' }, 'ttl_zero'],
    [{ 'cache-control': 'max-age="0"' }, 'ttl_zero'],
    [{ 'cache-control': 'max-age=0, max-age=60' }, 'ttl_zero'],
    [{ 'cache-control': 'max-age=soon' }, 'ttl_zero'],
    [{ vary: '*' }, 'vary'],
    [{ vary: 'Origin, User-Agent' }, 'vary'],
    [{ vary: 'Origin, Cookie, X-Workspace' }, undefined],
    [{ 'content-encoding': 'unknown' }, 'encoded'],
    [{ 'cache-control': 'no-cache, must-revalidate' }, undefined],
    [{ 'cache-control': 'private' }, undefined],
  ])('with %j has %s as the reason not to store it', async (headers, reason) => {
    const w = replying(headers)
    expect([(await w.ask()).text, w.last.notStored, (await w.ask()).hit]).toEqual(['answer 1', reason, !reason])
  })

  test.each([
    [5, 5],
    [500, 10],
  ])('with max-age=%i lives %i seconds of a TTL of 10', async (maxAge, seconds) => {
    const w = replying({ 'cache-control': `max-age=${maxAge}` }, { ttlSeconds: 10 })
    await w.ask()
    w.time += seconds * 1000 - 1
    expect((await w.ask()).hit).toBe(true)
    w.time += 1
    expect((await w.ask()).hit).toBe(false)
  })

  test.each([
    ['null', null],
    ['empty', ''],
  ])('with a %s body is not stored', async (_, body) => {
    const w = world()
    w.answerWith(() => new Response(body))
    expect([(await w.ask()).status, w.last.notStored]).toEqual([200, 'empty_answer'])
  })

  test.each(['gzip', 'deflate'])('labelled %s is decoded, whether or not its bytes still are', async (coding) => {
    const stream = new Response('สวัสดี').body.pipeThrough(new CompressionStream(coding))
    const compressed = await new Response(stream).arrayBuffer()
    for (const body of [() => compressed, () => 'สวัสดี']) {
      const w = world()
      w.answerWith(() => new Response(body(), { headers: { 'content-encoding': coding } }))
      for (const hit of [false, true]) {
        const reply = await w.ask()
        expect([reply.text, reply.hit, reply.headers.get('content-encoding')]).toEqual(['สวัสดี', hit, null])
      }
    }
  })

  test('that a reader overwrites leaves the entry as it was', async () => {
    const w = replying()
    for (let round = 0; round < 3; round++) {
      let text = ''
      for await (const chunk of (await w.send(ann)).body) {
        text += new TextDecoder().decode(chunk)
        new Uint8Array(chunk.buffer).fill(0)
      }
      expect(text).toBe('answer 1')
    }
  })

  test("is never made up for an origin's own error", async () => {
    const w = world()
    w.origin = fail
    await expect(w.ask()).rejects.toThrow('down')
    expect(w.last.notStored).toBe('origin_failed')
  })
})
