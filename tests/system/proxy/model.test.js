// The proxy in front of a model, as the command and as the Worker.
import { request } from 'node:http'
import { describe, expect, onTestFinished, test } from 'vitest'
import { readSettings } from '../../../www/proxy/settings.ts'
import { asking } from '../../support/model-calls.js'
import { serveProvider } from '../../support/provider/serve.js'
import { ENTRIES, startServe } from '../../support/proxy-entries.js'
import { startMocks } from '../../support/proxy-mocks.js'
import { freePort, listen } from '../../support/server.js'
import { POLL } from '../../support/traffic/site.js'
import { deferred } from '../../support/world.js'

const APP_TOKEN = 'the token of the app, in tests alone'
const KEY = 'sk-the-key-of-the-provider'
const [ann, bob] = ['ann', 'bob'].map((principalId) => ({ tenantId: 'acme', principalId }))

async function kept(starting) {
  const started = await starting
  onTestFinished(started.stop)
  return started
}

describe.each(Object.entries(ENTRIES))('%s', (_, startEntry) => {
  async function start(more = {}) {
    const [provider, mocks] = [await kept(serveProvider()), await kept(startMocks())]
    const { ENGINE, ENGINE_URL } = mocks.settings
    const settings = { MODEL_URL: `${provider.url}/v1`, APP_TOKEN, ENGINE, ENGINE_URL, TIMEOUT_MS: '60000', ...more }
    const proxy = await kept(startEntry(settings))
    const logged = () =>
      proxy.lines.filter((line) => !/"event":"(advice|error)"/.test(line)).map((it) => JSON.parse(it))
    const send = (asker, { path = '/v1/chat/completions', body = asking(), headers, signal } = {}) =>
      fetch(proxy.url + path, {
        method: 'POST',
        headers: {
          ...{ authorization: `Bearer ${KEY}`, 'content-type': 'application/json', 'mayread-token': APP_TOKEN },
          ...(asker && { 'mayread-asker': typeof asker === 'string' ? asker : JSON.stringify(asker) }),
          ...headers,
        },
        body: JSON.stringify(body),
        signal,
      })
    /** Waits for the call's line in the log, and so until its reply has been stored. */
    async function call(...given) {
      const before = logged().length
      const response = await send(...given)
      const text = await response.text()
      await expect.poll(() => logged().length, { ...POLL, interval: 5 }).toBeGreaterThan(before)
      const { status, headers } = response
      return { status, text, cache: headers.get('cache-status')?.match(/\w+$/)[0], log: logged().at(-1) }
    }
    async function caches(...calls) {
      const all = []
      for (const each of calls) all.push((await call(...[each].flat())).cache)
      return all
    }
    const output = () => [...proxy.lines, ...(proxy.events ?? [])].join()
    return { provider, mocks, proxy, send, call, caches, output, logged }
  }

  test.each([false, true])('a reply is shared within its tenant and its key (streamed: %s)', async (stream) => {
    const { caches, provider, mocks, output } = await start()
    const call = { path: `/v1/chat/completions?key=${KEY}`, body: asking('A question '.repeat(5000), { stream }) }
    const withKey = { ...call, headers: { authorization: 'Bearer other' } }
    const askers = [{ ...ann, sources: ['a'], groups: ['staff'] }, bob, { ...ann, tenantId: 'bolt' }]
    expect(await caches(...askers.map((it) => [it, call]), [ann, withKey])).toEqual(['miss', 'hit', 'miss', 'miss'])
    const [{ headers, body, url }] = provider.requests
    expect([body, url, headers.get('authorization')]).toEqual([call.body, provider.url + call.path, `Bearer ${KEY}`])
    expect([...headers.keys()].filter((name) => /mayread|forwarded/.test(name))).toEqual([])
    expect(output() + JSON.stringify(mocks.engine)).not.toMatch(new RegExp(`${KEY}|${APP_TOKEN}`))
  })

  test('an unreadable source stops a hit, a miss and any other endpoint before the provider', async () => {
    const { call, provider } = await start()
    await call(ann)
    for (const options of [{}, { body: asking('New') }, { path: '/v1/embeddings' }]) {
      const { status, text, log } = await call({ ...ann, sources: ['a', 'b'] }, options)
      expect([status, JSON.parse(text).error.type, log.sourceIds]).toEqual([403, 'source_unreadable', ['a', 'b']])
    }
    expect(provider.requests).toHaveLength(1)
  })

  test('without ENGINE a call with sources is refused, unless in shadow mode', async () => {
    for (const [MODE, status] of Object.entries({ enforce: 400, shadow: 200 })) {
      const { call, provider } = await start({ ENGINE: '', ENGINE_URL: '', MODE })
      const reply = await call({ ...ann, sources: ['a'] })
      expect([reply.status, provider.requests.length]).toEqual([status, status === 200 ? 1 : 0])
      expect(JSON.stringify(reply.log)).toContain('ENGINE')
    }
  })

  test('a wrong token gets 401, and a malformed header 400, before the provider', async () => {
    const { call, provider } = await start()
    for (const token of ['', APP_TOKEN.slice(0, -1), `${APP_TOKEN}x`]) {
      expect((await call(ann, { headers: { 'mayread-token': token } })).status).toBe(401)
    }
    const fields = [
      { source: ['a'] },
      { sources: 'a' },
      { sources: null },
      { sources: [7] },
      { principalId: 7 },
      { tenantId: '' },
      { groups: 'staff' },
      { principalId: 'zoë' },
    ]
    for (const asker of [' ', 'ann', '[]', '{}', ...fields.map((it) => ({ ...ann, ...it }))]) {
      const { status, text } = await call(asker)
      expect([asker, status, JSON.parse(text).error.message]).toEqual([asker, 400, expect.stringMatching(/^mayread: /)])
    }
    expect(provider.requests).toEqual([])
    expect((await call('{"tenantId":"acme","principalId":"zo\\u00eb"}')).log.principalId).toBe('zoë')
  })

  test('with TENANT the header is optional, and names no other tenant', async () => {
    const { caches, call } = await start({ TENANT: 'acme' })
    expect(await caches(undefined, undefined, { principalId: 'bob' }, ann)).toEqual(['miss', 'hit', 'hit', 'hit'])
    expect((await call({ ...ann, tenantId: 'bolt' })).status).toBe(400)
  })

  test.each([{}, { TENANT: 'acme', SHARE: 'principal' }])(
    'with %j and no header, a call passes through',
    async (more) => {
      const { caches, provider, output } = await start(more)
      expect([await caches(undefined, undefined), provider.requests.length]).toEqual([[undefined, undefined], 2])
      expect(output().match(/"advice".*?Mayread-Asker/g)).toHaveLength(1)
    },
  )

  test('no-cache replaces a reply, and SHARE and TTL_SECONDS apply', async () => {
    const { call, provider } = await start()
    await call(ann)
    provider.script = () => ({ text: 'Better' })
    await call(ann, { headers: { 'cache-control': 'no-cache' } })
    expect(await call(bob)).toMatchObject({ cache: 'hit', text: expect.stringContaining('Better') })
    expect(await (await start({ SHARE: 'principal' })).caches(ann, bob, ann)).toEqual(['miss', 'miss', 'hit'])
    expect(await (await start({ TTL_SECONDS: '0' })).caches(ann, ann)).toEqual(['miss', 'miss'])
  })

  test("the base URL of the SDK may have MODEL_URL's path or not", async () => {
    const { caches } = await start()
    expect(await caches([ann, { path: '/chat/completions' }], ann)).toEqual(['miss', 'hit'])
  })

  test('a longer base path is joined where it overlaps, and no request leaves it', async () => {
    const provider = await kept(serveProvider())
    const { call } = await start({ MODEL_URL: `${provider.url}/api/v1/` })
    for (const path of ['/models', '/v1/models', '/api/v1/models', '/api/keys']) await call(ann, { path })
    const paths = provider.requests.map(({ url }) => new URL(url).pathname)
    expect(paths).toEqual([...Array(3).fill('/api/v1/models'), '/api/v1/api/keys'])
  })

  test('a provider that redirects or is down gives 502, so that no key goes elsewhere', async () => {
    const elsewhere = await kept(serveProvider())
    const redirecting = await kept(
      listen(({ url }, response) => response.writeHead(307, { location: elsewhere.url + url }).end()),
    )
    for (const MODEL_URL of [redirecting.url, `http://127.0.0.1:${await freePort()}`]) {
      const { status, text } = await (await start({ MODEL_URL })).call(ann)
      expect([status, JSON.parse(text).error.message]).toEqual([502, expect.stringContaining('MODEL_URL')])
    }
    expect(elsewhere.requests).toEqual([])
  })

  test('a stream arrives as it is made, and one that its client leaves is not stored', async () => {
    const { send, call, provider, logged } = await start()
    const [last, stop, body] = [deferred(), new AbortController(), asking('q', { stream: true })]
    provider.script = () => ({ text: 'You get 25 days.', closesAfter: 3, waitsFor: last.promise })
    const response = await send(ann, { body, signal: stop.signal })
    expect(new TextDecoder().decode((await response.body.getReader().read()).value)).toContain('data: ')
    stop.abort()
    last.resolve()
    await expect.poll(logged, POLL).toMatchObject([{ stored: false }])
    provider.script = () => ({ text: 'Whole' })
    expect((await call(ann, { body })).cache).toBe('miss')
  })
})

test('MODEL_URL and TENANT are a whole set-up, which answers under a loopback name alone and can be purged', async () => {
  const [provider, PURGE_TOKEN] = [await kept(serveProvider()), `purge ${APP_TOKEN}`]
  const proxy = await kept(startServe({ MODEL_URL: provider.url, TENANT: 'acme', PURGE_TOKEN }))
  const ask = async () => (await proxy.post('/v1/chat/completions', KEY, asking())).cache
  expect([await ask(), await ask()]).toEqual(['miss', 'hit'])
  expect([(await proxy.post('/_mayread/purge', PURGE_TOKEN, { tenantId: 'acme' })).status, await ask()]).toEqual([
    204,
    'miss',
  ])
  const status = await new Promise((resolve) =>
    request(proxy.url, { headers: { host: 'cache.example.com' } }, (it) => resolve(it.resume().statusCode)).end(),
  )
  expect(status).toBe(401)
})

test.each([
  ['serve', { HOST: '0.0.0.0' }, 'APP_TOKEN is missing'],
  ['worker', {}, 'APP_TOKEN is missing'],
  ['serve', { ENGINE: 'probe', ENGINE_URL: 'https://a.test/{id}' }, 'ENGINE must be'],
  ['serve', { ENGINE_URL: 'https://a.test' }, 'ENGINE_URL needs ENGINE'],
  ['serve', { SHARE: 'groups' }, 'SHARE must be one of principal, tenant'],
  ...['ORIGIN_URL', 'ROUTES', 'JWKS_URL', 'TENANT_CLAIM', 'CORPUS_REVISION', 'VARY_HEADERS', 'CORS_ORIGINS'].map(
    (name) => ['serve', { [name]: 'x' }, `${name} needs MODEL_URL to be absent`],
  ),
])('for %s, %j is named at the start', (entry, more, words) => {
  expect(readSettings({ MODEL_URL: 'https://api.test', ...more }, entry).problems).toEqual([
    expect.stringContaining(words),
  ])
})
