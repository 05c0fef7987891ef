import { once } from 'node:events'
import { request as httpRequest } from 'node:http'
import { text } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import express from 'express'
import Fastify from 'fastify'
import { toNodeHandler } from 'mayread/node'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { listen } from '../../support/server.js'
import { ann, fail, openBody, until, world } from '../../support/world.js'

const EARLIER = { vary: 'Origin', 'set-cookie': 'session=1', 'cdn-cache-control': 'max-age=60', 'x-earlier': 'kept' }

/** Sets headers and finds the user, as an app's own middleware would. */
function earlier(req, setHeader) {
  for (const [name, value] of Object.entries(EARLIER)) setHeader(name, value)
  req.user = ann
  delete req.headers['x-removed']
}

const inExpress =
  (...parsers) =>
  (handler) =>
    listen(
      express()
        .use((req, res, next) => next(earlier(req, res.setHeader.bind(res))), ...parsers)
        .use(['/one', '/two'], handler)
        .use((error, _req, res, _next) => res.status(500).end(error.message)),
    )

const SERVERS = {
  'node:http': (handler) => listen((req, res) => handler(req, res, earlier(req, res.setHeader.bind(res)))),
  Express: inExpress(),
  'Express with its parsers': inExpress(express.json(), express.urlencoded({ extended: true }), express.text()),
  'Express with express.raw': inExpress(express.raw({ type: () => true })),
  async Fastify(handler) {
    const app = Fastify({ forceCloseConnections: true })
    app.addHook('onRequest', async (request, reply) => earlier(request, reply.header.bind(reply)))
    app.all('/*', handler)
    return { url: await app.listen({ host: '127.0.0.1', port: 0 }), stop: () => app.close() }
  },
}

async function serving(start) {
  const w = world()
  w.answerWith(async (_, request) => {
    const echo = {
      url: request.url,
      body: await new Request(request).text(),
      removed: request.headers.get('x-removed'),
    }
    return Response.json(echo, { headers: { vary: 'Accept', 'set-cookie': 'own=1' } })
  })
  w.route({ identify: (_, { env }) => env.req.user })
  const server = await start(toNodeHandler(w.handle))
  onTestFinished(server.stop)
  w.post = (body = '{"q":"วันลา"}', headers = {}, path = '/one/ask') =>
    fetch(server.url + path, { method: 'POST', body, headers: { 'content-type': 'application/json', ...headers } })
  return Object.assign(w, { url: server.url })
}

const cacheOf = async (sending) => {
  const response = await sending
  await response.text()
  return response.headers.get('cache-status').split('; ').at(-1)
}

describe.each(Object.entries(SERVERS))('%s', (name, start) => {
  test('misses, hits and obeys a revocation, with the whole path and the body in the key', async () => {
    const w = await serving(start)
    const miss = await w.post(undefined, { 'x-removed': 'forged' })
    expect(await miss.json()).toEqual({ url: `${w.url}/one/ask`, body: '{"q":"วันลา"}', removed: null })
    const seen = [
      await cacheOf(w.post()),
      await cacheOf(w.post('{"q":2}')),
      await cacheOf(w.post(undefined, {}, '/two/ask')),
    ]
    expect(seen).toEqual(['hit', 'fwd=miss', 'fwd=miss'])
    w.grants.ann = []
    expect(await cacheOf(w.post())).toBe('fwd=miss')
  })

  test('caches a GET and a text', async () => {
    const w = await serving(start)
    for (const send of [() => fetch(`${w.url}/one?q=1`), () => w.post('q', { 'content-type': 'text/plain' })]) {
      expect([await cacheOf(send()), await cacheOf(send())]).toEqual(['fwd=miss', 'hit'])
    }
  })

  test("keeps earlier middleware's headers, but for one that would let a CDN cache", async () => {
    const w = await serving(start)
    const sent = ({ headers }) => Object.keys(EARLIER).map((name) => headers.get(name))
    expect(sent(await w.post())).toEqual(['Accept, Origin', 'own=1, session=1', null, 'kept'])
    expect(sent(await w.post())).toEqual(['Origin', 'session=1', null, 'kept'])
  })

  async function streaming() {
    const [w, body] = [await serving(start), openBody()]
    w.answerWith((context, request) => new Response(body.stream, Object.assign(w, { context, request }) && {}))
    body.write('one')
    const [response] = await once(httpRequest(`${w.url}/one`, { method: 'POST', agent: false }).end(), 'response')
    const chunks = response[Symbol.asyncIterator]()
    expect(`${(await chunks.next()).value}`).toBe('one')
    return { w, body, response, chunks }
  }

  test('sends each chunk as it comes, and stores the whole', async () => {
    const { w, body, chunks } = await streaming()
    body.write('two')
    w.context.complete()
    body.close()
    expect([await text(chunks), w.last.stored]).toEqual(['two', true])
  })

  test("tells the origin of a client's hang-up, and stores nothing", async () => {
    const { w, body, response } = await streaming()
    response.destroy()
    await until(() => w.last && w.request.signal.aborted)
    expect([body.cancelled, w.last.notStored]).toEqual([true, 'aborted'])
  })

  test.each(['breaks', 'is blocked'])("breaks the client's connection if the stream %s", async (how) => {
    const { w, body, chunks } = await streaming()
    how === 'breaks' ? body.break() : w.context.used(['d'])
    await expect(chunks.next()).rejects.toThrow('aborted')
  })

  test("gives the origin's error to the framework, or else logs it", async () => {
    const [w, log] = [await serving(start), vi.spyOn(console, 'error').mockImplementation(() => {})]
    onTestFinished(() => log.mockRestore())
    w.answerWith(fail)
    const response = await w.post()
    expect([response.status, name === 'node:http' ? log.mock.calls[0][0].message : await response.text()]).toEqual([
      500,
      expect.stringContaining('down'),
    ])
  })
})

describe('a body that a parser of Express has read', () => {
  const FORM = { 'content-type': 'application/x-www-form-urlencoded' }

  test.each([
    [gzipSync('{"q": 1}'), { 'content-encoding': 'gzip' }, '{"q":1}'],
    ['q=a+b&tag=1&tag=2&in[x]=3', FORM, 'q=a+b&tag=1&tag=2&in%5Bx%5D=3'],
    [Buffer.from('é', 'latin1'), { 'content-type': 'text/plain; charset=iso-8859-1' }, 'é'],
    ['', {}, ''],
  ])('reaches the origin decoded, and hits (%#)', async (sent, headers, body) => {
    const w = await serving(SERVERS['Express with its parsers'])
    expect([(await (await w.post(sent, headers)).json()).body, await cacheOf(w.post(sent, headers))]).toEqual([
      body,
      'hit',
    ])
  })

  test.each([
    ['an upload whose file is kept apart', { q: 'Summarise this' }, 'multipart/form-data; boundary=b'],
    ['a body that is kept nowhere', undefined, 'application/json'],
  ])('is refused if it is %s, and the error says why', async (_, body, type) => {
    const w = await serving(inExpress((req, _, next) => text(req).then(() => Object.assign(req, { body }) && next())))
    const response = await w.post('text', { 'content-type': type })
    expect([response.status, await response.text(), w.calls]).toEqual([
      500,
      expect.stringContaining('ahead of that parser'),
      0,
    ])
  })
})
