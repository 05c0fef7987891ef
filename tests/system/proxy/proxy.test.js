// The proxy in workerd, between a client and mocks that record what they are sent.
import { once } from 'node:events'
import { request as send } from 'node:http'
import { jwtVerify } from 'jose'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { launchChromium } from '../../support/browser.js'
import { ORIGIN_SECRET, startProxy } from '../../support/proxy.js'
import { signedIn, startMocks } from '../../support/proxy-mocks.js'
import { freePort, listen } from '../../support/server.js'

const SITE = 'https://app.example.com'
const ann = await signedIn()

async function setUp(changes, engine) {
  const mocks = await startMocks(engine)
  onTestFinished(mocks.stop)
  const proxy = await startProxy({ ...mocks.settings, ...changes })
  onTestFinished(proxy.stop)
  const ask = (headers, init) => proxy.send('/ask', { method: 'POST', body: 'the question', headers, ...init })
  return { mocks, proxy, ask }
}

async function askerOf({ headers }) {
  const key = new TextEncoder().encode(ORIGIN_SECRET)
  return (await jwtVerify(headers['mayread-principal'], key, { algorithms: ['HS256'] })).payload
}

const corsOf = ({ headers }) => Object.fromEntries([...headers].filter(([name]) => name.startsWith('access-control-')))

test.each(['authzen', 'openfga', 'spicedb'])(
  'with %s, a miss becomes a hit, and a revocation ends it',
  async (name) => {
    const { mocks, ask } = await setUp({}, name)
    expect(await ask(ann)).toMatchObject({ cache: 'miss', text: 'answer 1' })
    expect(await ask(ann)).toMatchObject({ cache: 'hit', text: 'answer 1' })
    mocks.engine.grants.clear()
    expect(await ask(ann)).toMatchObject({ status: 403, text: expect.not.stringContaining('answer') })
  },
)

test('a proxy that is not set up answers no request, a preflight included', async () => {
  const { mocks, ask } = await setUp({ SHARE: 'all', CORS_ORIGINS: SITE })
  const preflight = { origin: SITE, 'access-control-request-method': 'POST' }
  for (const reply of [await ask(ann), await ask(preflight, { method: 'OPTIONS', body: null })]) {
    expect(reply).toMatchObject({ status: 500, log: { problems: ['SHARE must be one of principal, groups, tenant'] } })
  }
  expect(mocks.received).toEqual([])
})

describe('the origin', () => {
  test('gets the request as it was, under its own path and with a length', async () => {
    const { mocks, proxy } = await setUp()
    await proxy.send('/v1/a%2Fb?x=%20&x=2', { method: 'POST', headers: { ...ann, 'x-trace': '7' }, body: 'วันลา' })
    const forwarded = { 'x-forwarded-host': new URL(proxy.url).host, 'x-forwarded-proto': 'http' }
    const headers = { ...ann, ...forwarded, 'x-trace': '7', 'content-length': '15' }
    expect(mocks.received).toMatchObject([{ url: '/origin/v1/a%2Fb?x=%20&x=2', method: 'POST', body: 'วันลา', headers }])
  })

  test("is asked in the way that keeps Cloudflare's own cache from answering for it", async () => {
    const { mocks, proxy } = await setUp()
    await proxy.send('/report.pdf', { headers: ann })
    // Local workerd has no such cache. This header is how `cache: 'no-store'` shows.
    expect(mocks.received[0].headers.pragma).toBe('no-cache')
  })

  test('gets an upload that is too large to cache, whole and with its length', async () => {
    const { mocks, ask } = await setUp()
    const body = 'x'.repeat(3 * 2 ** 20)
    expect((await ask(ann, { body })).cache).toBe('bypass')
    const [received] = mocks.received
    expect([received.body === body, received.headers['content-length']]).toEqual([true, String(body.length)])
  })

  test('is told who is asking, with a signature that expires, and never the secret', async () => {
    const { mocks, ask } = await setUp()
    const person = { org: 'müller', sub: 'สมชาย\r\nx: "y"', groups: ['hr', '🌴'] }
    await ask(await signedIn(person))
    await ask(ann)
    const [first, second] = await Promise.all(mocks.received.map(askerOf))
    expect(first).toEqual({ tenant: person.org, sub: person.sub, groups: person.groups, exp: expect.any(Number) })
    expect(first.exp).toBeLessThanOrEqual(Date.now() / 1000 + 300)
    expect(second).not.toHaveProperty('groups')
    expect(JSON.stringify(mocks.received)).not.toContain(ORIGIN_SECRET)
  })

  test("gets the proxy's headers, which a client can neither set nor have removed", async () => {
    const { mocks, proxy } = await setUp()
    const headers = {
      ...ann,
      'mayread-principal': 'chosen',
      mayread_principal: 'chosen',
      'x-forwarded-host': 'chosen',
      x_forwarded_host: 'chosen',
      forwarded: 'host=chosen',
      connection: 'mayread-principal, x-forwarded-host',
    }
    // `fetch` would not send this `Connection`.
    const [response] = await once(send(`${proxy.url}/ask`, { headers }).end(), 'response')
    await response.toArray()
    expect(await askerOf(mocks.received[0])).toMatchObject({ tenant: 'acme', sub: 'ann' })
    expect(JSON.stringify(mocks.received)).not.toContain('chosen')
  })

  test('is not called without a valid token, whatever the method', async () => {
    const { mocks, ask } = await setUp({ CORS_ORIGINS: SITE })
    for (const method of ['GET', 'HEAD', 'POST', 'DELETE', 'OPTIONS']) {
      expect((await ask({ origin: SITE }, { method, body: null })).status).toBe(401)
    }
    expect((await ask(await signedIn({ exp: 1 }))).status).toBe(401)
    expect(mocks.received).toEqual([])
  })

  test('redirects to itself through the proxy, and elsewhere as it likes', async () => {
    const { mocks, proxy, ask } = await setUp()
    const locations = {
      [`${mocks.url}/origin/ask/?page=2`]: `${proxy.url}/ask/?page=2`,
      '/origin/ask/': `${proxy.url}/ask/`,
      next: `${proxy.url}/next`,
      [`${mocks.url}/original`]: `${mocks.url}/original`,
      'https://files.example/origin/a': 'https://files.example/origin/a',
      'app:done': 'app:done',
    }
    for (const [location, expected] of Object.entries(locations)) {
      mocks.respond = (response) => response.writeHead(307, { location }).end()
      expect((await ask(ann)).headers.get('location')).toBe(expected)
    }
  })

  test('keeps a redirect on https behind a balancer that ends TLS, for that client alone', async () => {
    const { mocks, proxy, ask } = await setUp()
    mocks.respond = (response) => response.writeHead(307, { location: '/origin/ask/' }).end()
    const locationFor = async (proto) => (await ask({ ...ann, 'x-forwarded-proto': proto })).headers.get('location')
    for (const proto of ['https', 'HTTPS', 'https, http'])
      expect(await locationFor(proto)).toBe(`${proxy.url.replace('http:', 'https:')}/ask/`)
    for (const proto of ['http', 'javascript', 'https://elsewhere.test/?'])
      expect(await locationFor(proto)).toBe(`${proxy.url}/ask/`)
  })

  test('streams to the client before its answer has ended', async () => {
    const { mocks, proxy, ask } = await setUp({ CORS_ORIGINS: SITE })
    let open
    mocks.respond = (response) => {
      open = response.setHeader('content-type', 'text/event-stream')
      open.write('data: one\n\n')
    }
    const response = await fetch(`${proxy.url}/ask`, { method: 'POST', headers: ann, body: 'the question' })
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
    expect((await reader.read()).value).toBe('data: one\n\n')
    open.end('data: [DONE]\n\n')
    await vi.waitUntil(() => proxy.lines.length === 1, 60_000)
    expect(await ask(ann)).toMatchObject({ cache: 'hit', text: 'data: one\n\ndata: [DONE]\n\n' })
  })

  test.each([204, 304, 404, 429])('has a %i passed on', async (status) => {
    const { mocks, ask } = await setUp()
    mocks.respond = (response) => response.writeHead(status, { 'set-cookie': ['a=1', 'b=2'] }).end()
    const reply = await ask(ann)
    expect([reply.status, reply.headers.getSetCookie(), reply.log.stored]).toEqual([status, ['a=1', 'b=2'], false])
  })

  test('gives a 502 when it hangs up', async () => {
    const { mocks, ask } = await setUp()
    mocks.respond = (response) => response.destroy()
    expect(await ask(ann)).toMatchObject({ status: 502, log: { stored: false } })
  })
})

describe('the log', () => {
  test('has one line of JSON for each decision, with no question, answer or token', async () => {
    const { mocks, proxy, ask } = await setUp()
    await ask(ann)
    await ask(ann)
    await ask(ann, { method: 'PUT' })
    await ask({})
    mocks.engine.grants.clear()
    await ask(ann)
    expect(proxy.lines.map((line) => JSON.parse(line))).toMatchObject([
      { event: 'decision', outcome: 'miss', stored: true, tenantId: 'acme', principalId: 'ann', sourceIds: ['a'] },
      { event: 'decision', outcome: 'hit' },
      { event: 'decision', outcome: 'bypass', reason: 'method' },
      { event: 'decision', outcome: 'blocked', reason: 'identify_refused' },
      { event: 'decision', outcome: 'blocked', reason: 'source_unreadable' },
    ])
    expect(proxy.lines.join()).not.toMatch(/the question|answer \d|eyJ/)
  })

  test('says so when the key set cannot be fetched', async () => {
    const { ask } = await setUp({ JWKS_URL: `http://127.0.0.1:${await freePort()}/keys` })
    const log = { reason: 'identify_refused', detail: 'bearer: the key set could not be fetched or read' }
    expect(await ask(ann)).toMatchObject({ status: 503, log })
  })

  test('keeps an id as text on its line', async () => {
    const { proxy, ask } = await setUp()
    const sub = '%s\n{"event":"forged"}\u2028\u0085\u001b[2J🌴'
    expect((await ask(await signedIn({ sub }))).log.principalId).toBe(sub)
    expect(proxy.lines).toEqual([expect.stringMatching(/^[ -~]+$/)])
  })

  test('has a line for a client that hangs up in the middle of an answer, and the origin is let go', async () => {
    const { mocks, proxy } = await setUp()
    let closed
    mocks.respond = (response) => {
      // workerd learns that a client has gone when it next writes to it.
      const writing = setInterval(() => response.write('more'), 20)
      closed = once(response, 'close').then(() => clearInterval(writing))
    }
    const [response] = await once(send(`${proxy.url}/ask`, { headers: ann }).end(), 'response')
    response.destroy()
    await closed
    await vi.waitUntil(() => proxy.lines.length > 0, 60_000)
    expect(proxy.lines.map((line) => JSON.parse(line))).toMatchObject([{ event: 'decision', stored: false }])
  })
})

describe('CORS', () => {
  const preflight = (origin) => ({
    origin,
    'access-control-request-method': 'POST',
    'access-control-request-headers': 'authorization,content-type',
  })

  test('a preflight needs no token, reaches no origin, and passes for the listed sites alone', async () => {
    const { mocks, proxy } = await setUp({ CORS_ORIGINS: SITE })
    const from = (origin) => fetch(`${proxy.url}/ask`, { method: 'OPTIONS', headers: preflight(origin) })
    expect(corsOf(await from(SITE))).toMatchObject({ 'access-control-allow-origin': SITE })
    for (const origin of ['null', 'http://app.example.com', `${SITE}.other.example`, `${SITE}:8443`]) {
      const response = await from(origin)
      expect([response.status, corsOf(response)]).toEqual([403, {}])
    }
    expect([mocks.received, proxy.lines]).toEqual([[], []])
  })

  test("a miss, a hit and a refusal have the same headers, which are not the origin's", async () => {
    const { mocks, ask } = await setUp({ CORS_ORIGINS: SITE })
    const open = { 'access-control-allow-origin': '*', 'access-control-allow-credentials': 'true', vary: 'Origin' }
    mocks.respond = (response) => response.setHeaders(new Headers(open)).end('answer')
    for (const [origin, expected] of [
      [SITE, { 'access-control-allow-origin': SITE, 'access-control-expose-headers': '*' }],
      ['https://other.example', {}],
    ]) {
      const init = { body: origin }
      const replies = [await ask({ ...ann, origin }, init), await ask({ ...ann, origin }, init), await ask({ origin })]
      expect(replies.map(({ cache }) => cache)).toEqual(['miss', 'hit', 'mayread'])
      expect(replies.map(corsOf)).toEqual([expected, expected, expected])
    }
  })

  test.each([
    ['no site by default', {}, 403],
    ['any site with *', { CORS_ORIGINS: '*' }, 204],
  ])('it lets in %s', async (_, changes, status) => {
    const { proxy } = await setUp(changes)
    expect((await fetch(proxy.url, { method: 'OPTIONS', headers: preflight(SITE) })).status).toBe(status)
  })

  test('in Chromium, a listed page reads answers and their status, and another page reads nothing', async () => {
    const blank = (_, response) => response.setHeader('content-type', 'text/html').end()
    const [listed, other] = [await listen(blank), await listen(blank)]
    const browser = await launchChromium()
    onTestFinished(() => Promise.all([browser.close(), listed.stop(), other.stop()]))
    const { proxy } = await setUp({ CORS_ORIGINS: `${listed.url}/` })
    const page = await browser.newPage()
    const askFrom = async (site, headers) => {
      await page.goto(site.url)
      const init = { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, body: '{}' }
      const read = ([url, init]) =>
        fetch(url, init).then(async (it) => [it.status, it.headers.get('cache-status'), await it.text()], String)
      return page.evaluate(read, [proxy.url, init])
    }
    expect(await askFrom(listed, ann)).toEqual([200, 'mayread; fwd=miss', 'answer 1'])
    await vi.waitUntil(() => proxy.lines.length === 1, 60_000)
    expect(await askFrom(listed, ann)).toEqual([200, 'mayread; hit', 'answer 1'])
    expect((await askFrom(listed, {}))[0]).toBe(401)
    expect(await askFrom(other, ann)).toContain('Failed to fetch')
  })
})
