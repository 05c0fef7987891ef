// Purging through the proxy: by its own path, and by a route that changes documents.
import { request } from 'node:http'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { STORE_SECRET, startProxy } from '../../support/proxy.js'
import { signedIn, startMocks } from '../../support/proxy-mocks.js'
import { startRedis } from '../../support/redis.js'
import { createSite } from '../../support/serve.js'
import { POLL } from '../../support/traffic/site.js'
import { deferred } from '../../support/world.js'

const PURGE_TOKEN = 'the token for purges, in tests alone'
const ROUTES = JSON.stringify([{ path: '/ask' }, { path: '/documents', purge: true }])

let site
beforeAll(async () => {
  site = await createSite()
})
afterAll(() => site.stop())

async function ending(starting) {
  const started = await starting
  onTestFinished(started.stop)
  return started
}

/** The origin quotes every document that has been uploaded to it. */
async function startOrigin() {
  const [mocks, documents] = [await ending(startMocks()), ['handbook']]
  mocks.respond = (response, { url }) => {
    if (url.endsWith('/ask')) return response.end(`answer ${mocks.received.length} from ${documents}`)
    const { body } = mocks.received.at(-1)
    if (/^\d{3}$/.test(body)) return response.writeHead(Number(body), { location: '/documents/1' }).end('a status')
    response.writeHead(201, mocks.indexed ? {} : { 'content-length': 5 }).write('saved')
    Promise.resolve(mocks.indexed).then(() => response.end(void documents.push(body)))
  }
  return mocks
}

async function post({ url }, path, headers, body) {
  const response = await fetch(url + path, { method: 'POST', headers, body, redirect: 'manual' })
  const [text, cache] = [await response.text(), response.headers.get('cache-status')?.match(/\w+$/)[0]]
  return { status: response.status, text, cache, entryId: response.headers.get('mayread-entry') }
}

const ask = async (proxy, sub = 'ann', question = 'q') => post(proxy, '/ask', await signedIn({ sub }), question)
const purge = (proxy, target, token = PURGE_TOKEN) =>
  post(
    proxy,
    '/_mayread/purge',
    { authorization: `Bearer ${token}` },
    typeof target === 'string' ? target : JSON.stringify(target),
  )
const untilHit = (...args) => expect.poll(async () => (await ask(...args)).cache, POLL).toBe('hit')
const purgesIn = ({ lines }) => lines.filter((line) => line.includes('"event":"purge"')).map(JSON.parse)

describe.each([
  [
    'two replicas on one Redis',
    async (settings) => {
      const REDIS_URL = `redis://127.0.0.1:${(await ending(startRedis())).port}`
      return Promise.all([1, 2].map(() => ending(site.serve([], { ...settings, REDIS_URL }))))
    },
  ],
  ['the Worker', async (settings) => Array(2).fill(await ending(startProxy(settings, { kvNamespaces: ['STORE'] })))],
])('%s:', (_, startBoth) => {
  async function start(more) {
    const mocks = await startOrigin()
    const [one, other] = await startBoth({
      ...mocks.settings,
      ROUTES,
      STORE_SECRET,
      PURGE_TOKEN,
      SHARE: 'tenant',
      ...more,
    })
    return { mocks, one, other }
  }

  test('a shared bad answer is purged by the id that a client saw, and other answers still hit', async () => {
    const { one, other } = await start()
    const [bad, good] = [await ask(one), await ask(one, 'ann', 'other')]
    await Promise.all([untilHit(other, 'bob'), untilHit(other, 'bob', 'other')])
    expect((await purge(other, { tenantId: 'acme', entryId: bad.entryId })).status).toBe(204)
    for (const proxy of [one, other]) {
      expect((await ask(proxy, 'bob')).text).not.toBe(bad.text)
      expect(await ask(proxy, 'bob', 'other')).toMatchObject({ cache: 'hit', text: good.text })
    }
    await expect
      .poll(() => purgesIn(other), POLL)
      .toMatchObject([{ status: 204, tenantId: 'acme', entryId: bad.entryId }])
  })

  test('an upload brings its document into the next answer, and one that is not allowed ends nothing', async () => {
    const { one, other } = await start()
    await untilHit(other)
    for (const status of [401, 403])
      expect((await post(one, '/documents', await signedIn(), `${status}`)).status).toBe(status)
    expect((await ask(other)).cache).toBe('hit')
    for (const name of ['news', 'news'])
      expect(await post(one, '/documents', await signedIn(), name)).toMatchObject({ status: 201, text: 'saved' })
    expect((await ask(other)).text).toContain('from handbook,news,news')
  })

  test('a redirect, a conflict or a failure may come with a change, and so purges', async () => {
    const { one, other } = await start()
    for (const status of [302, 303, 409, 422, 500]) {
      await untilHit(other)
      expect((await post(one, '/documents', await signedIn(), `${status}`)).status).toBe(status)
      expect([status, (await ask(other)).cache]).toEqual([status, 'miss'])
    }
  })

  test.each(['POST', 'PUT'])(
    'a %s whose client resets the connection purges once the change is made',
    async (method) => {
      const { mocks, one, other } = await start()
      const [{ respond }, arrived, done] = [mocks, deferred(), deferred()]
      mocks.respond = async (response, request) => {
        if (request.url.endsWith('/documents')) await (arrived.resolve() ?? done.promise)
        respond(response, request)
      }
      const upload = request(`${one.url}/documents`, { method, headers: await signedIn() }).on('error', () => {})
      upload.end('news')
      await arrived.promise
      expect(mocks.received[0]).toMatchObject({ body: 'news', headers: { 'content-length': '4' } })
      upload.socket.resetAndDestroy()
      for (const _ of [1, 2, 3]) await untilHit(other)
      done.resolve()
      await expect.poll(async () => (await ask(other)).text, POLL).toContain('handbook,')
    },
  )

  test('an answer that was stored while an upload reported its progress ends with that upload', async () => {
    const { mocks, one, other } = await start()
    const indexed = deferred()
    mocks.indexed = indexed.promise
    const upload = await fetch(`${one.url}/documents`, { method: 'POST', headers: await signedIn(), body: 'news' })
    await untilHit(other)
    indexed.resolve()
    await upload.text()
    expect((await ask(other)).text).toContain('news')
  })

  test('a purge that is not allowed or not understood is refused, logged, and ends nothing', async () => {
    const { mocks, one } = await start()
    await untilHit(one)
    const received = mocks.received.length
    const tenant = { tenantId: 'acme' }
    const calls = [
      [401, tenant, PURGE_TOKEN.slice(0, -1)],
      [401, tenant, (await signedIn()).authorization.slice(7)],
      [400, 'tenantId=acme'],
      [400, '[]'],
      [400, { tenant: 'acme' }],
      [400, { ...tenant, entryId: 'f'.repeat(40) }],
      [400, { ...tenant, entryId: null }],
      [400, { ...tenant, principalId: 'a'.repeat(40_000) }],
    ]
    for (const [status, ...args] of calls) expect((await purge(one, ...args)).status).toBe(status)
    expect([(await fetch(`${one.url}/_mayread/purge`)).status, (await ask(one)).cache, mocks.received.length]).toEqual([
      405,
      'hit',
      received,
    ])
    await expect.poll(() => purgesIn(one).length, POLL).toBe(calls.length + 1)
    expect(one.lines.join()).not.toContain(PURGE_TOKEN.slice(0, -1))
  })

  test('without its token the path is 404, and never reaches the origin', async () => {
    const { mocks, one } = await start({ PURGE_TOKEN: '', ROUTES: '' })
    expect([(await post(one, '/_mayread/purge', await signedIn(), '{}')).status, mocks.received]).toEqual([404, []])
  })
})

test('while Redis is down, neither way of purging says that it is done', async () => {
  const [mocks, redis] = [await startOrigin(), await ending(startRedis())]
  const REDIS_URL = `redis://127.0.0.1:${redis.port}`
  const proxy = await ending(site.serve([], { ...mocks.settings, ROUTES, STORE_SECRET, PURGE_TOKEN, REDIS_URL }))
  await redis.kill()
  expect((await purge(proxy, { tenantId: 'acme' })).status).toBe(503)
  expect(await post(proxy, '/documents', await signedIn(), 'news')).toMatchObject({
    status: 503,
    text: expect.stringContaining('the change was made'),
  })
})

test('a Worker with no store refuses to purge, as that would reach one isolate', async () => {
  const proxy = await ending(startProxy({ ...(await startOrigin()).settings, PURGE_TOKEN }))
  expect(await purge(proxy, { tenantId: 'acme' })).toMatchObject({
    status: 500,
    text: expect.stringContaining('STORE'),
  })
})

test('the metrics sum what was saved, with the unit in each name', async () => {
  const mocks = await ending(startMocks())
  mocks.respond = (response) =>
    response.end(JSON.stringify({ answer: 'yes', usage: { prompt_tokens: 900, completion_tokens: 50 } }))
  const proxy = await ending(site.serve([], { ...mocks.settings, ADMIN_PORT: '0' }))
  const saved = []
  for (const _ of [1, 2, 3]) saved.push((await proxy.post('/ask', undefined, {}, await signedIn())).log.saved?.ms)
  const text = await (await fetch(`${proxy.adminUrl}/metrics`)).text()
  expect(text).toContain('mayread_saved_tokens_total{type="input",shadow="false",level="answer"} 1800')
  expect(text).toContain('mayread_saved_tokens_total{type="output",shadow="false",level="answer"} 100')
  expect(Number(text.match(/^mayread_saved_duration_seconds_total\S* (\S+)/m)[1])).toBeCloseTo(
    (saved[1] + saved[2]) / 1000,
  )
  expect(text).toContain('mayread_request_duration_seconds_bucket{')
})
