// Advice, stated ends, kept headers and exact ids, through both entries of the proxy.
import { once } from 'node:events'
import { request } from 'node:http'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { MANIFEST, ROOT } from '../../support/consumer.js'
import { startProxy } from '../../support/proxy.js'
import { signedIn, startMocks } from '../../support/proxy-mocks.js'
import { startCommand } from '../../support/serve.js'
import { events, SSE } from '../../support/streams.js'
import { deferred, until } from '../../support/world.js'

const ENTRIES = {
  'the Worker': startProxy,
  'mayread serve': (env) => startCommand(process.execPath, [join(ROOT, MANIFEST.bin.mayread), 'serve'], env),
}

const TOKENS = events({ token: 'You get 25 days.' })
const part = (...used) => `: mayread-receipt ${JSON.stringify({ used, withheld: [] })}\n\n`
const asJson = (response, text, headers) =>
  response.writeHead(200, { 'content-type': 'application/json', ...headers }).end(text)

/** In two writes, so that it has no Content-Length. */
function asEvents(response, text) {
  response.writeHead(200, { 'content-type': SSE }).write(text)
  response.end()
}

describe.each(Object.entries(ENTRIES))('%s', (_, startEntry) => {
  let mocks
  beforeAll(async () => {
    mocks = await startMocks()
    return mocks.stop
  })

  async function start(changes) {
    const settings = Object.entries({ ...mocks.settings, ...changes })
    const proxy = await startEntry(
      Object.fromEntries(settings.map(([name, it]) => [name, typeof it === 'object' ? JSON.stringify(it) : `${it}`])),
    )
    const logged = (event) =>
      [...proxy.lines, ...(proxy.events ?? [])]
        .filter((it) => it.includes(`"event":"${event}"`))
        .map((it) => JSON.parse(it))

    /** Gives the response with its decision, which waits until the answer has been stored. */
    async function send(path, { sub = 'ann', headers, body = { question: 'zebra?' } } = {}) {
      const before = logged('decision').length
      const init = { method: 'POST', headers: { ...(await signedIn({ sub })), ...headers }, body: JSON.stringify(body) }
      // A stream that breaks early does so before its status is sent.
      const response = await fetch(proxy.url + path, init).catch(() => undefined)
      const text = await response?.text().catch(() => undefined)
      await until(() => logged('decision')[before])
      return { ...logged('decision')[before], status: response?.status, headers: response?.headers, text }
    }
    return { ...proxy, logged, send }
  }

  test('logs advice once, in the words of its settings, and hits once its lines are pasted', async () => {
    const cases = {
      '/label': { ask: (n) => ({ body: { question: 'zebra?', sentAt: n } }) },
      '/cookie': { ask: (n) => ({ headers: { cookie: `session=zebra${n}` } }) },
      '/history': { ask: (n) => ({ body: { question: 'zebra?', chat_id: n } }) },
      '/wording': { ask: (n) => ({ body: { question: `zebra${'?'.repeat(n)}` } }) },
      '/vary': { reply: (response) => asJson(response, '"zebra"', { vary: 'User-Agent' }) },
      '/unended': { reply: (response) => asEvents(response, TOKENS) },
      '/tool': {
        reply: (response) => asEvents(response, events({ type: 'tool_call', name: 'search' }, 'zebra', '[DONE]')),
      },
    }
    mocks.respond = (response, { url }) => (cases[url.replace('/origin', '')].reply ?? asJson)(response, '"zebra"')
    const paths = Object.keys(cases)
    const before = await start({ ROUTES: paths.map((path) => ({ path })) })
    onTestFinished(before.stop)
    for (const path of paths) for (let n = 1; n <= 5; n++) await before.send(path, cases[path].ask?.(n))
    await until(() => before.logged('advice').length >= paths.length)
    const messages = before.logged('advice').map(({ message }) => message)
    expect(messages).toEqual(paths.map((path) => expect.stringContaining(`POST ${path} has never hit`)))
    expect(messages.join()).not.toMatch(/zebra|its options|context\./)

    const settings = { ROUTES: paths.map((path) => ({ path })), IGNORE: [], VARY_HEADERS: [] }
    expect(messages.join()).not.toContain('ROUTES')
    for (const message of messages) {
      const [, name, list] = message.match(/add "(\S+)" to (IGNORE|VARY_HEADERS)/) ?? []
      settings[list]?.push(name)
      settings.MATCH ??= message.match(/set MATCH=(\w+)/)?.[1]
    }
    const after = await start({ ...settings, IGNORE: `${settings.IGNORE}`, VARY_HEADERS: `${settings.VARY_HEADERS}` })
    onTestFinished(after.stop)
    for (const path of paths) {
      await after.send(path, cases[path].ask?.(1))
      // No line can be pasted that would be safe for the others.
      const isMended = ['/label', '/wording', '/vary'].includes(path)
      expect([path, (await after.send(path, cases[path].ask?.(2))).outcome === 'hit']).toEqual([path, isMended])
    }
  })

  describe('with routes that set what they need', () => {
    let proxy
    let questions = 0
    const newQuestion = () => ({ body: { question: `Question ${++questions}` } })
    beforeAll(async () => {
      const ROUTES = [
        { path: '/plain' },
        { path: '/closes', endsOnClose: true },
        { path: '/cited', keepHeaders: ['X-Sources'] },
        { path: '/numbered', receipt: '{used: sources[].to_string(id)}' },
        { path: '/uncached', cache: false },
      ]
      proxy = await start({ ROUTES, SHARE: 'tenant' })
    })
    afterAll(() => proxy.stop())

    test.each([
      ['a stream with no last event is not stored', '/plain', (it) => asEvents(it, TOKENS), 'end_unknown'],
      ['endsOnClose lets it hit', '/closes', (it) => asEvents(it, TOKENS), undefined],
      [
        'endsOnClose overrides no stated failure',
        '/closes',
        (it) => asEvents(it, TOKENS + events({ error: 'down' })),
        'answer_error',
      ],
      [
        'endsOnClose overrides no broken connection',
        '/closes',
        (it) => it.writeHead(200, { 'content-type': SSE }).write(TOKENS, () => it.socket.end()),
        'unfinished',
      ],
    ])('%s', async (_, path, respond, notStored) => {
      mocks.respond = respond
      const question = newQuestion()
      expect((await proxy.send(path, question)).notStored).toBe(notStored)
      expect((await proxy.send(path, question)).outcome).toBe(notStored ? 'miss' : 'hit')
    })

    test.each([
      ['/plain', null],
      ['/cited', 'a'],
    ])('a shared hit has the headers in keepHeaders alone: %s', async (path, sources) => {
      mocks.respond = (response) => asJson(response, '"25 days"', { 'x-sources': 'a', 'x-asker': 'ann' })
      const question = newQuestion()
      await proxy.send(path, question)
      const { outcome, headers } = await proxy.send(path, { ...question, sub: 'bob' })
      expect([outcome, headers.get('x-sources'), headers.get('x-asker')]).toEqual(['hit', sources, null])
    })

    test.each([
      ['keeps every digit', '{"id":9007199254740993}', '9007199254740993', 200],
      ['does not ask about a rounded id', '{"id":9007199254740995}', '9007199254740996', 403],
      ['makes no id of a missing one', '{"title":"Pay"}', 'null', 502],
      ['makes no id of null', '{"id":null}', 'null', 502],
    ])('to_string(id) %s', async (_, source, granted, status) => {
      mocks.engine.grant('acme/ann', `acme/${granted}`)
      mocks.respond = (response) =>
        response.removeHeader('mayread-receipt') ?? asJson(response, `{"answer":"yes","sources":[${source}]}`)
      expect((await proxy.send('/numbered', newQuestion())).status).toBe(status)
    })

    test('a route with "cache": false gets no advice', async () => {
      mocks.respond = (response) => asJson(response, '"booked"')
      for (let n = 0; n < 5; n++) await proxy.send('/uncached', { body: { jsonrpc: '2.0', method: 'book' } })
      expect(proxy.logged('advice').filter(({ message }) => message.includes('/uncached'))).toEqual([])
    })

    /** Hangs up on `[DONE]`, with the origin's response still open. Gives the decision, after `then` has had that response. */
    async function hangUp(question, receipt, start, then) {
      const open = deferred()
      mocks.respond = (response) => {
        response.writeHead(200, { 'content-type': SSE, 'mayread-receipt': receipt })
        response.write(start + TOKENS + events('[DONE]'))
        open.resolve(response)
      }
      const before = proxy.logged('decision').length
      const sent = request(`${proxy.url}/plain`, {
        method: 'POST',
        headers: { ...(await signedIn()), accept: '*/*', 'content-type': 'text/plain;charset=UTF-8' },
        agent: false,
      })
      const [response] = await once(sent.end(JSON.stringify(question.body)), 'response')
      let text = ''
      for await (const chunk of response) {
        text += chunk
        if (text.includes('[DONE]')) break
      }
      // A request of its own, by whose end the proxy has most likely seen the connection close.
      await fetch(`${proxy.url}/none`).then((it) => it.text())
      then(await open.promise)
      await until(() => proxy.logged('decision')[before])
      mocks.respond = (response) => asJson(response, '"a new answer"')
      return proxy.logged('decision')[before]
    }

    test('a client that hangs up on the last event leaves a hit', async () => {
      const question = newQuestion()
      const decision = await hangUp(question, '{"used":["a"]}', '', (it) => it.end())
      expect(decision).toMatchObject({ reason: 'no_entry', stored: true })
      expect(await proxy.send('/plain', question)).toMatchObject({ outcome: 'hit', text: TOKENS + events('[DONE]') })
    })

    test('and a part of the receipt that follows that event still guards the entry', async () => {
      const question = newQuestion()
      mocks.engine.grant('acme/ann', 'acme/late')
      const decision = await hangUp(question, 'follows', part('a'), (it) => it.end(part('late')))
      expect(decision).toMatchObject({ stored: true, sourceIds: ['a', 'late'] })
      expect((await proxy.send('/plain', question)).outcome).toBe('hit')
      expect(await proxy.send('/plain', { ...question, sub: 'bob' })).toMatchObject({ text: '"a new answer"' })
    })

    test('and nothing is stored if the origin breaks off where such a part could follow', async () => {
      expect((await hangUp(newQuestion(), 'follows', part('a'), (it) => it.destroy())).stored).toBe(false)
    })
  })
})
