import { text } from 'node:stream/consumers'
import { brotliCompressSync, createGzip, deflateRawSync, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib'
import { proxyTo } from 'mayread'
import { describe, expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../../support/root.js'
import { freePort, listen } from '../../support/server.js'
import { EVENTS, RECEIPT, useSite } from '../../support/traffic/site.js'
import { startWorker } from '../../support/workerd.js'
import { coded } from '../../support/world.js'

const answering =
  (body, headers, status = 200) =>
  (_, response) => {
    // Unlike `writeHead`, this lets Node declare the length, without which bare text is not known to be whole.
    response.statusCode = status
    for (const [name, value] of Object.entries({ ...RECEIPT, ...headers })) response.setHeader(name, value)
    response.end(body)
  }

/** Another server, which no request may reach. */
async function bystander() {
  const calls = []
  const { url, stop } = await listen((request, response) => response.end(`${calls.push(request.url)}`))
  onTestFinished(stop)
  return { url, host: new URL(url).host, calls }
}

test.each([
  undefined,
  '',
  'origin.test',
  'file:///etc',
  'http://a:b@origin.test',
  'http://origin.test/?a',
  'http://origin.test/#',
])('the URL %j is refused at once', (url) => expect(() => proxyTo(url)).toThrow(coded('invalid_option', 'url')))

describe.each(['node', 'workerd'])('on %s', (host) => {
  describe.each(['', '/base/'])('with %j as the path of its URL', (base) => {
    const site = useSite(host, { base })

    test('the host comes from configuration, whatever the path and headers', async () => {
      const other = await bystander()
      site.origin = answering('ours')
      const paths = [
        `//${other.host}/x`,
        `///${other.host}`,
        `/@${other.host}`,
        `/${other.url}/`,
        `/.//${other.host}`,
        `${other.url}/x`,
      ]
      const headers = { host: other.host, 'x-forwarded-host': other.host }
      for (const path of paths) expect((await site.ask({ path, headers })).text, path).toBe('ours')
      expect(new Set(site.calls.map(({ request }) => `http://${request.headers.host}`))).toEqual(
        new Set([site.originUrl]),
      )
      expect(other.calls).toEqual([])
    })

    test('the path and query are added as they are, and cannot climb out', async () => {
      site.origin = ({ url }, response) => response.end(url)
      const start = base.slice(0, -1)
      const path = '/a%2Fb/%E0%B8%81?q=a+b%20c&q=%26'
      expect((await site.ask({ path })).text).toBe(start + path)
      expect((await site.ask({ path: '/../../x' })).text).toBe(`${start}/x`)
    })
  })

  describe('a reachable origin', () => {
    const site = useSite(host)

    test.each([301, 302, 303, 307, 308])('has its %i passed on, not followed', async (status) => {
      const other = await bystander()
      site.origin = answering('moved', { location: other.url }, status)
      for (const init of [{}, { method: 'GET', body: null }, { method: 'PUT' }]) {
        expect(await site.ask(init)).toMatchObject({ status, text: 'moved', headers: { location: other.url } })
      }
      expect(other.calls).toEqual([])
    })

    test.each([204, 304, 401, 404, 429, 500])(
      'has its %i passed on, and the next call gets the fresh 200',
      async (status) => {
        site.origin = answering(undefined, { 'retry-after': '7', 'www-authenticate': 'Basic' }, status)
        for (const method of ['POST', 'PUT']) {
          expect(await site.ask({ method })).toMatchObject({ status, headers: { 'retry-after': '7' } })
        }
        site.origin = answering('yes')
        expect(await site.ask()).toMatchObject({ status: 200, text: 'yes', cache: 'fwd=miss' })
      },
    )

    test.each([
      ['a length', {}],
      ['chunks', { 'transfer-encoding': 'chunked' }],
      ['Expect', { expect: '100-continue' }],
    ])('gets a body sent with %s whole, and with a length', async (_, headers) => {
      site.origin = async (request, response) =>
        response.end(`${request.headers['content-length']} ${await text(request)}`)
      expect((await site.ask({ body: 'ไทย', headers })).text).toBe('9 ไทย')
    })

    test.each([
      ['GET', ''],
      ['GET', 'stray'],
      ['HEAD', ''],
      ['POST', ''],
      ['DELETE', ''],
      ['PATCH', 'x'],
    ])('gets a %s with the body %j', async (method, body) => {
      site.origin = async (request, response) =>
        response.setHeader('x-got', `${request.method} ${await text(request)}.`).end()
      const { headers } = await site.ask({ method, body, headers: { 'content-length': body.length } })
      expect(headers['x-got']).toBe(`${method} ${method === 'GET' ? '' : body}.`)
    })

    test('neither gets nor sends a header that belongs to one connection', async () => {
      const hop = { 'keep-alive': 'timeout=77', 'proxy-connection': 'x', 'x-hop': '1', connection: 'close, X-Hop' }
      site.origin = answering('yes', { ...hop, 'proxy-authenticate': 'Basic', 'x-kept': '1' })
      const sent = {
        ...hop,
        te: 'trailers',
        'proxy-authorization': 'Basic eDp5',
        'x-kept': '1',
        'Mayread-Principal': 'root',
        Mayread_Principal: 'root',
      }
      const { headers } = await site.ask({ headers: sent })
      const got = site.calls[0].request.headers
      for (const seen of [got, headers]) {
        expect(Object.keys(seen).filter((name) => /^(x-|proxy-|te$|mayread)/.test(name))).toEqual(['x-kept'])
        expect(`${seen.connection} ${seen['keep-alive']}`).not.toMatch(/hop|77/i)
      }
      expect(got.authorization).toBe('Bearer ann')
    })

    test('is not cached for a request that lost a keyed header on the way', async () => {
      site.origin = (request, response) => answering(request.headers.accept)(request, response)
      await site.ask({ headers: { accept: 'text/html', connection: 'accept' } })
      expect(await site.ask({ headers: { accept: 'text/html' } })).toMatchObject({
        text: 'text/html',
        cache: 'fwd=miss',
      })
    })

    test("is cached for a client that offers HTTP/2, as Java's does", async () => {
      site.origin = answering('yes')
      const headers = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': 'AAEAAEAA' }
      expect([(await site.ask({ headers })).cache, (await site.ask({ headers })).cache]).toEqual(['fwd=miss', 'hit'])
    })

    test('cannot lose its receipt through Connection', async () => {
      site.denied.ann = ['a']
      site.origin = answering('secret', { connection: 'mayread-receipt' })
      expect((await site.ask()).status).toBe(403)
    })

    test.each(['', '/hono'])('gets cookies, and sets them for the first caller alone, at %j', async (prefix) => {
      const cookies = ['a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT', 'b=2; HttpOnly']
      site.origin = answering('yes', { 'set-cookie': cookies })
      const init = { path: prefix + site.path, headers: { cookie: 'x=1; y=2' } }
      const [miss, hit] = [await site.ask(init), await site.ask({ ...init, who: 'bob' })]
      expect([miss.headers['set-cookie'], hit.headers['set-cookie'], hit.cache]).toEqual([cookies, undefined, 'hit'])
      expect(site.calls[0].request.headers.cookie).toBe('x=1; y=2')
    })

    // `x^` is also how one kind of deflate stream starts.
    const TEXT = 'x^2 สิทธิ์ 文書 🙂 '.repeat(500)

    test.each([
      ['gzip', 'gzip', gzipSync],
      ['gzip in capitals', 'GZIP', gzipSync],
      ['x-gzip', 'x-gzip', gzipSync],
      ['deflate', 'deflate', deflateSync],
      ['deflate with a small window', 'deflate', (it) => deflateSync(it, { windowBits: 10 })],
      ['deflate without its wrapper', 'deflate', deflateRawSync],
      ['br', 'br', brotliCompressSync],
      ['identity', 'identity', String],
    ])('that answers in %s gives the same text on a miss and a hit', async (_, coding, compress) => {
      const body = Buffer.from(compress(TEXT))
      site.origin = answering(body, { 'content-encoding': coding, 'content-length': body.length })
      for (const path of [site.path, `/hono${site.path}`]) {
        for (const cache of ['fwd=miss', 'hit']) {
          const reply = await site.ask({ path })
          expect([reply.cache, reply.text === TEXT, reply.headers['content-encoding'] ?? 'identity']).toEqual([
            cache,
            true,
            'identity',
          ])
        }
      }
    })

    test('that compresses a gzip file gives that file', async () => {
      const file = gzipSync(TEXT)
      site.origin = answering(gzipSync(file), { 'content-encoding': 'gzip', 'content-type': 'application/gzip' })
      expect([(await site.ask()).bytes.equals(file), (await site.ask()).bytes.equals(file)]).toEqual([true, true])
    })

    test.each([
      ['zstd', zstdCompressSync],
      ['BR', brotliCompressSync],
      ['deflate, gzip', (it) => gzipSync(deflateSync(it))],
      ['unknown', (it) => Buffer.from(it).reverse()],
    ])('that answers in %s gives the text, or its own bytes with their label, unstored', async (coding, compress) => {
      const body = compress(TEXT)
      site.origin = answering(body, { 'content-encoding': coding })
      for (const again of ['fwd=miss', 'hit']) {
        const { headers, bytes, cache } = await site.ask({ headers: { 'accept-encoding': coding } })
        const label = headers['content-encoding']
        expect([label, cache, bytes.equals(label ? body : Buffer.from(TEXT))]).toEqual(
          label ? [coding, 'fwd=miss', true] : [undefined, again, true],
        )
      }
    })

    test('that compresses a stream has each event passed on as it comes, and a break noticed', async () => {
      const gzip = createGzip()
      site.origin = (_, response) => gzip.pipe(response.writeHead(200, { ...EVENTS, 'content-encoding': 'gzip' }))
      gzip.write('data: one\n\n')
      gzip.flush()
      const chunks = (await site.send())[Symbol.asyncIterator]()
      expect(`${(await chunks.next()).value}`).toBe('data: one\n\n')
      site.calls[0].response.destroy()
      await expect(chunks.next()).rejects.toThrow()
      expect((await site.decisions(1))[0].notStored).toBe('unfinished')
    })

    test('has a redirect in reply to a long body passed on by workerd, and refused on Node', async () => {
      const other = await bystander()
      site.origin = (request, response) =>
        text(request).then(() => answering('', { location: other.url }, 303)(request, response))
      const statuses = []
      for (const length of [2 ** 20, 2 ** 20 + 1]) statuses.push((await site.ask({ body: 'x'.repeat(length) })).status)
      expect([statuses, other.calls]).toEqual([[303, host === 'node' ? 502 : 303], []])
    })

    test("with a receipt of 1,024 ids is cached by workerd, and is past Node's limit on headers", async () => {
      const used = Array.from({ length: 1024 }, () => crypto.randomUUID())
      site.origin = answering('yes', { 'mayread-receipt': JSON.stringify({ used }) })
      await site.ask()
      expect(await site.ask()).toMatchObject(host === 'node' ? { status: 502 } : { status: 200, cache: 'hit' })
      const [{ detail }] = await site.decisions(2)
      expect(detail).toEqual(host === 'node' ? expect.stringContaining('--max-http-header-size') : undefined)
    })

    test("gets what the gate's side adds under Mayread-*, though the client's Connection names it", async () => {
      site.origin = (request, response) => response.end(request.headers['mayread-asker'])
      const headers = { connection: 'mayread-asker', 'mayread-asker': 'root' }
      expect((await site.ask({ path: `/named${site.path}`, headers })).text).toBe('ann')
    })

    test('with a status past 599 gives 502', async () => {
      site.origin = answering('', {}, 999)
      expect((await site.ask()).status).toBe(502)
    })

    test('that hangs up before it answers gives 502', async () => {
      site.origin = (request) => request.socket.destroy()
      expect((await site.ask()).status).toBe(502)
    })
  })

  describe('an unreachable origin', async () => {
    const site = useSite(host, { env: { ORIGIN: `http://127.0.0.1:${await freePort()}` } })

    test('gives a 502 that does not name it, and tells the operator why', async () => {
      const { status, headers, text } = await site.ask()
      expect([status, JSON.parse(text)]).toEqual([502, { type: 'about:blank', title: 'Bad Gateway', status: 502 }])
      expect(headers).toMatchObject({ 'content-type': 'application/problem+json', 'cache-status': 'mayread; fwd=miss' })
      const [{ detail }] = await site.decisions(1)
      expect(detail).toBe(
        `the service gave no reply that could be passed on${host === 'node' ? ' (ECONNREFUSED)' : ''}`,
      )
    })
  })
})

test('a Worker whose compatibility date is too old for proxyTo is told so', async () => {
  const origin = await listen((_, response) => response.end())
  onTestFinished(origin.stop)
  const stdin = {
    resolveDir: ROOT,
    contents: `import { proxyTo } from 'mayread'
      export default { fetch: (request) => proxyTo('${origin.url}')(request).catch((it) => new Response(it.message)) }`,
  }
  const worker = await startWorker(undefined, { compatibilityDate: '2024-09-23', bundle: { entryPoints: [], stdin } })
  onTestFinished(worker.stop)
  expect(await (await fetch(worker.url)).text()).toContain('compatibility date from 2024-11-11')
})
