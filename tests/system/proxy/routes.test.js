// Routes, the `http` and `probe` engines and `IDENTITY_URL`, through both entries of the proxy.
import { describe, expect, test } from 'vitest'
import { readSettings } from '../../../www/proxy/settings.ts'
import { ASK, ENTRIES, JSON_TYPE, NO_TOKENS, startBehind } from '../../support/proxy-entries.js'

describe.each(Object.entries(ENTRIES))('%s', (_, startEntry) => {
  const start = (changes) => startBehind(startEntry, changes)

  test('lets no spelling of a path round the list of routes', async () => {
    const { send, seen } = await start(() => ({ ROUTES: [ASK, { path: '/ราคา', cache: false }] }))
    const others = [
      '/',
      '/admin',
      '/ASK',
      '/ask/',
      '//ask',
      '/%61sk',
      '/ask;x',
      '/ask%00',
      '/ask/../admin',
      '/ask/%2e%2E/admin',
    ]
    for (const path of [...others, '/ask/..%2fadmin', '/ask\\..\\admin', '/ask%3f/../admin']) {
      expect((await send(path)).status, path).toBe(404)
    }
    expect([(await send('/ask', { method: 'GET' })).status, seen('/')]).toEqual([404, []])

    const headers = { 'x-http-method-override': 'DELETE', x_original_url: '/admin' }
    expect((await send('/admin/../ask', { headers })).cache).toBe('bypass')
    expect([(await send('/admin/../ask')).cache, (await send('/ask')).status]).toEqual(['miss', 200])
    expect([seen('/')[0].url, JSON.stringify(seen('/')[0].headers)]).toEqual([
      '/origin/ask',
      expect.not.stringMatching(/DELETE|admin/),
    ])
    expect((await send(encodeURI('/ราคา'))).cache).toBe('bypass')
  })

  test.each([
    [[{ id: 'a' }], 200],
    [[], 200],
    [[{ id: 'a' }, { id: 'b' }], 403],
    [[{ id: 'a' }, { title: 'no id' }], 502],
    [[{ id: 7 }], 502],
    [null, 502],
  ])('with the sources %j gives %i', async (sources, status) => {
    const { mocks, send } = await start(() => ({ ROUTES: [ASK] }))
    mocks.reply.sources = sources
    const reply = await send('/ask')
    expect([reply.status, reply.text.includes('answer')]).toEqual([status, status === 200])
  })

  test('sets fields that no client can unset, and refuses what it cannot rewrite', async () => {
    const { send, seen } = await start(() => ({ ROUTES: [{ ...ASK, set: { with_refs: true } }] }))
    const refused = [
      [415, '/ask', { headers: { 'content-type': 'text/plain' } }],
      [415, '/ask', { headers: { 'content-encoding': 'gzip' } }],
      [400, '/ask', { body: '[{"with_refs":false}]' }],
      [400, '/ask', { body: Buffer.from('{"with_refs":false}', 'utf16le') }],
      ...['withRefs=0', '[with_refs]=0', 'a=1;with_refs[]=0'].map((query) => [400, `/ask?${query}`, {}]),
      [404, '/ask?_method=DELETE', {}],
      [413, '/ask', { body: JSON.stringify({ q: 'q'.repeat(2 ** 20) }) }],
    ]
    for (const [status, path, init] of refused) expect((await send(path, init)).status).toBe(status)
    expect(seen('/')).toEqual([])
    const body = '{"n":9007199254740993,"with_refs":false,"WithRefs":false}'
    for (const headers of [{}, { 'cache-control': 'no-store', 'content-type': 'application/json; charset=utf-7' }]) {
      await send('/ask', { body, headers })
      expect(seen('/').at(-1)).toMatchObject({ body: '{"n":9007199254740993,"with_refs":true}', headers: JSON_TYPE })
    }
  })

  test("gives an unchanged origin its own key, and neither the client's token nor a pass", async () => {
    const { send, seen } = await start(() => ({
      ROUTES: [ASK],
      ORIGIN_SECRET: '',
      ORIGIN_HEADERS: { 'X-API-Key': 'key' },
    }))
    await send('/ask', { headers: { 'x-api-key': 'mine', 'mayread-principal': 'forged' } })
    const { authorization, 'x-api-key': key, 'mayread-principal': pass } = seen('/')[0].headers
    expect([authorization, key, pass]).toEqual([undefined, 'key', undefined])
  })

  test('asks the http engine, and releases nothing on a reply of any other shape', async () => {
    const changes = (url) => ({
      ROUTES: [ASK],
      ENGINE: 'http',
      ENGINE_URL: `${url}/may/`,
      ENGINE_TOKEN: 'key',
      TENANT: 'one',
      TENANT_CLAIM: '',
    })
    const { mocks, send, seen } = await start(changes)
    mocks.at['/may/'] = [200, { readable: ['a'] }]
    expect([(await send('/ask')).cache, (await send('/ask')).cache]).toEqual(['miss', 'hit'])
    const [{ body, headers }] = seen('/may')
    expect([body, headers.authorization]).toEqual([
      '{"principal":{"tenantId":"one","principalId":"ann"},"ids":["a"]}',
      'Bearer key',
    ])
    for (const reply of [
      [200, ['a']],
      [200, { readable: 'a' }],
      [200, { readable: [{ id: 'a', allowed: false }] }],
      [302],
      [500, { readable: ['a'] }],
    ]) {
      mocks.at['/may/'] = reply
      expect((await send('/ask')).status).toBe(503)
    }
  })

  test('probes as the caller, and no id changes the rest of the path', async () => {
    const { mocks, send, seen } = await start((url) => ({
      ROUTES: [ASK],
      ENGINE: 'probe',
      ENGINE_URL: `${url}/files/{id}/meta`,
    }))
    for (const [reply, status] of [
      [204, 200],
      [403, 403],
      [404, 403],
      [401, 503],
      [302, 503],
      [500, 503],
      // Three failures in a row are an outage, which a good reply ends.
      [200, 200],
    ]) {
      mocks.at['/files/a/meta'] = [reply]
      expect((await send('/ask', { headers: { cookie: 'sid=1' } })).status).toBe(status)
    }
    expect(seen('/files')[0]).toMatchObject({
      method: 'GET',
      headers: { cookie: 'sid=1', authorization: expect.stringMatching(/^Bearer /) },
    })

    mocks.received.length = 0
    mocks.reply.sources = ['..', '.', '../x', 'a/../b', '..\\x', '/x', 'a?b#c', '%2e%2e', 'd/e f', '$&'].map((id) => ({
      id,
    }))
    expect((await send('/ask', { body: '1' })).status).toBe(403)
    expect(
      mocks.received
        .slice(1)
        .map(({ url }) => url)
        .sort(),
    ).toEqual(['%24%26', '%252e%252e', 'a%3Fb%23c', 'd%2Fe%20f'].map((id) => `/files/${id}/meta`))
  })

  test('asks IDENTITY_URL on every request, with a token or a cookie', async () => {
    const changes = (url) => ({
      ...NO_TOKENS,
      ROUTES: [ASK],
      IDENTITY_URL: `${url}/me`,
      PRINCIPAL_CLAIM: ['user', 'id'],
    })
    const { mocks, send, seen } = await start(changes)
    mocks.engine.grant('acme/7', 'acme/a')
    mocks.at['/me'] = [200, { org: 'acme', user: { id: 7 } }]
    const byCookie = { headers: { authorization: '', cookie: 'sid=1' } }
    expect([(await send('/ask', byCookie)).cache, (await send('/ask', byCookie)).cache]).toEqual(['miss', 'hit'])
    expect(seen('/me').map(({ headers }) => headers.cookie)).toEqual(['sid=1', 'sid=1'])
    const replies = [
      [[401], 401],
      [[302], 401],
      [[200, null], 401],
      [[200, { org: 'acme', user: { id: 2 ** 60 } }], 401],
      [[200], 503],
      [[500], 503],
    ]
    for (const [reply, status] of replies) {
      mocks.at['/me'] = reply
      expect((await send('/ask')).status).toBe(status)
    }
    expect([seen('/origin').length, seen('/elsewhere').length]).toEqual([1, 0])
  })
})

describe('settings', () => {
  const BASE = {
    ORIGIN_URL: 'https://o.test',
    IDENTITY_URL: 'https://o.test/me',
    TENANT: 't',
    ENGINE: 'http',
    ENGINE_URL: 'https://o.test/may',
  }

  test.each([
    [{ ROUTES: '[]' }, 'ROUTES must be'],
    [{ ROUTES: '{"path":"/a"}' }, 'ROUTES must be'],
    ...['/a*', '/*/a', '/a/:', '/a/:b.c', '/{a}'].map((path) => [{ ROUTES: [{ path }] }, 'route 1: path must be']),
    [{ ROUTES: [{ path: '/a/*' }, { path: '/a/:b/c' }] }, 'route 2: it is never taken'],
    [{ ROUTES: [{ path: '/a', public: true, receipt: 'a' }] }, 'receipt cannot go with public'],
    [{ ROUTES: [{ path: '/a', cacheIf: ' ' }] }, 'route 1: cacheIf is empty'],
    [{ ENGINE_VERSION: 'hash' }, 'ENGINE_VERSION needs'],
    [{ REDIS_PREFIX: 'app:' }, 'REDIS_PREFIX needs'],
    [{ ROUTES: [{ path: '/a', receipt: '{used: a[' }] }, 'route 1: receipt must be'],
    [{ ROUTES: [{ path: '/a', receipt: 'tostring(a)' }] }, 'route 1: receipt must be'],
    [{ ROUTES: [{ path: '/a', receipt: '' }] }, 'route 1: receipt is empty'],
    [{ ROUTES: [{ path: '/a', Receipt: 'a' }] }, 'route 1: "Receipt" is not'],
    [{ ROUTES: [{ path: '/a' }, { path: '/b/../a', method: 'POST' }] }, 'route 2: it is never taken, as route 1'],
    [{ ORIGIN_URL: 'http://origin:8000' }, 'ALLOW_HTTP'],
    [{ ORIGIN_URL: 'http://origin:8000', ALLOW_HTTP: 'False' }, 'ALLOW_HTTP'],
    [{ ENGINE: 'probe' }, '{id}'],
    [{ ENGINE: 'probe', ENGINE_URL: 'https://{id}.test/{id}' }, '{id}'],
    [{ ENGINE: 'probe', ENGINE_URL: 'https://o.test/{id}', ENGINE_TOKEN: 'admin' }, 'asks as the caller'],
    [{ ENGINE_IDS: 'plain' }, 'ENGINE_IDS needs'],
    [{ TENANT_CLAIM: 'org' }, 'TENANT_CLAIM needs'],
    [{ JWKS_URL: 'https://o.test/keys' }, 'JWKS_URL needs'],
    [{ REDIS_URL: 'redis://r' }, 'REDIS_URL needs mayread serve'],
  ])('%j is refused', (changes, problem) => {
    expect(readSettings({ ...BASE, ...changes }).problems).toEqual([expect.stringContaining(problem)])
  })

  test('ALLOW_HTTP allows http off loopback', () => {
    expect(readSettings({ ...BASE, ORIGIN_URL: 'http://origin:8000', ALLOW_HTTP: 'TRUE' }).settings.ORIGIN_URL).toBe(
      'http://origin:8000',
    )
  })
})
