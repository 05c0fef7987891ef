// What the identity service and the engine are shown, and when their word is not taken. Through both entries.
import { describe, expect, test, vi } from 'vitest'
import { ASK, ENTRIES, NO_TOKENS, startBehind } from '../../support/proxy-entries.js'
import { signedIn } from '../../support/proxy-mocks.js'
import { POLL } from '../../support/traffic/site.js'

const TRACE = { traceparent: '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', 'x-request-id': 'r1' }

describe.each(Object.entries(ENTRIES))('%s', (_, startEntry) => {
  const start = (changes) => startBehind(startEntry, (url) => ({ ROUTES: [ASK], ...changes(url) }))

  async function withIdentity() {
    const started = await start((url) => ({ ...NO_TOKENS, IDENTITY_URL: `${url}/me` }))
    started.mocks.at['/me'] = [200, { org: 'acme', sub: 'ann' }]
    return started
  }

  test('shows IDENTITY_URL the request as it was made, and gives its refusals to the client in place of a hit', async () => {
    const { mocks, send, seen } = await withIdentity()
    const forged = { 'x-forwarded-uri': '/open', x_forwarded_method: 'GET', 'x-original-url': '/open' }
    await send('/ask?n=1', { headers: { 'x-workspace': 'legal', 'if-none-match': '"x"', ...forged } })
    const [{ method, headers }] = seen('/me')
    expect(method).toBe('GET')
    expect(headers).toMatchObject({
      'x-workspace': 'legal',
      'x-forwarded-method': 'POST',
      'x-forwarded-uri': '/ask?n=1',
    })
    expect(JSON.stringify(headers)).not.toMatch(/open|GET|if-none-match|content-type/)

    expect([(await send('/ask')).cache, (await send('/ask')).cache]).toEqual(['miss', 'hit'])
    for (const status of [402, 403, 429]) {
      mocks.at['/me'] = [status, { error: 'no' }, { 'retry-after': '7', 'x-internal': 'secret' }]
      const reply = await send('/ask')
      expect(reply).toMatchObject({ status, text: '{"error":"no"}', headers: { 'retry-after': '7' } })
      expect([reply.headers['x-internal'], reply.headers['cache-control']]).toEqual([undefined, 'private, no-store'])
    }
  })

  test.each(['authorization', 'x-api-key', 'cookie'])('keeps two keys of one person apart, in %s', async (name) => {
    const { send } = await withIdentity()
    const caches = []
    for (const key of ['key=chat', 'key=upload', 'key=chat']) {
      caches.push((await send('/ask', { headers: { authorization: '', [name]: key } })).cache)
    }
    expect(caches).toEqual(['miss', 'miss', 'hit'])
  })

  test('releases nothing while the probe allows a document that does not exist', async () => {
    const { mocks, proxy, send } = await start((url) => ({ ENGINE: 'probe', ENGINE_URL: `${url}/flies/{id}` }))
    mocks.at['*'] = [200, '<!doctype html>']
    for (const _ of [1, 2]) expect((await send('/ask')).status).toBe(503)
    expect(await vi.waitUntil(() => proxy.lines.find((line) => line.includes('"decision"')), POLL)).toContain(
      'allows a document that does not exist',
    )
  })

  test('ends an answer when the version that the probe reads has changed', async () => {
    const { mocks, send, seen } = await start((url) => ({
      ROUTES: [{ ...ASK, receipt: '{used: sources}' }],
      ...{ ENGINE: 'probe', ENGINE_URL: `${url}/files/{id}`, ENGINE_VERSION: 'meta.hash' },
    }))
    const caches = []
    for (const hash of ['one', 'one', 2, 2]) {
      mocks.at['/files/a'] = [200, { meta: { hash } }]
      mocks.reply.sources = [{ id: 'a', version: String(hash) }]
      caches.push((await send('/ask')).cache)
    }
    expect(caches).toEqual(['miss', 'hit', 'miss', 'hit'])
    expect(seen('/files').filter(({ url }) => url !== '/files/a')).toHaveLength(1)
    mocks.at['/files/a'] = [200, { hash: 2 }]
    expect((await send('/ask')).status).toBe(503)
  })

  test.each([
    ['cerbos', 503],
    ['http', 503],
    ['probe', 200],
  ])('with ENGINE=%s, groups that a token does not list give %i', async (ENGINE, status) => {
    const path = { cerbos: '/engine', http: '/may', probe: '/may?{id}' }[ENGINE]
    const { mocks, send } = await start((url) => ({ ENGINE, ENGINE_URL: url + path }))
    mocks.at['/may'] = mocks.at['/may?a'] = [200, { readable: ['a'] }]
    const statusFor = async (claims) => (await send('/ask', { headers: await signedIn(claims) })).status
    for (const claims of [{ _claim_names: { groups: 'src1' } }, { hasgroups: true }, { groups: [{ id: 1 }] }]) {
      expect([await statusFor(claims), await statusFor({})]).toEqual([status, 200])
    }
  })

  test.each(['authzen', 'http', 'probe'])('with ENGINE=%s, the trace reaches the engine', async (ENGINE) => {
    const { send, seen } = await start((url) => ({
      ENGINE,
      ENGINE_URL: `${url}/may${ENGINE === 'probe' ? '/{id}' : ''}`,
    }))
    await send('/ask', { headers: { ...TRACE, 'x-other': 'mine' } })
    expect(seen('/may')[0].headers).toMatchObject(TRACE)
    expect(seen('/may')[0].headers['x-other']).toBeUndefined()
  })
})
