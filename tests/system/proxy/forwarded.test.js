// What the origin and `IDENTITY_URL` are told of the client.
import { expect, test } from 'vitest'
import { startProxy } from '../../support/proxy.js'
import { NO_TOKENS, startBehind, startServe } from '../../support/proxy-entries.js'

const NAMES = ['x-forwarded-for', 'x-real-ip', 'x-forwarded-proto', 'x-forwarded-host']
const CLAIMED = ['203.0.113.9', '203.0.113.9', 'https', 'app.example.com']

async function told(start, more, headers) {
  const { mocks, send, seen, proxy } = await startBehind(start, (url) => ({
    ...NO_TOKENS,
    IDENTITY_URL: `${url}/me`,
    TENANT_CLAIM: 'org',
    ...more,
  }))
  mocks.at['/me'] = [200, { sub: 'ann', org: 'acme' }]
  await send('/ask', { headers: { ...Object.fromEntries(NAMES.map((name, at) => [name, CLAIMED[at]])), ...headers } })
  const [identity, origin] = ['/me', '/origin'].map((path) => NAMES.map((name) => seen(path)[0].headers[name]))
  expect(origin).toEqual(identity)
  return { values: origin, host: new URL(proxy.url).host }
}

test.each(['', '10.0.0.0/8, ::1'])(
  "with TRUSTED_PROXIES=%s, a client's own word is replaced",
  async (TRUSTED_PROXIES) => {
    const { values, host } = await told(startServe, { TRUSTED_PROXIES }, { 'cf-connecting-ip': '203.0.113.9' })
    expect(values).toEqual(['127.0.0.1', '127.0.0.1', 'http', host])
  },
)

test.each(['127.0.0.1', '10.0.0.0/8,127.0.0.0/8'])('a hop in %s is believed', async (TRUSTED_PROXIES) => {
  expect((await told(startServe, { TRUSTED_PROXIES })).values).toEqual(CLAIMED.with(0, '203.0.113.9, 127.0.0.1'))
})

test("the Worker takes Cloudflare's word", async () => {
  const { values } = await told(startProxy, {}, { 'cf-connecting-ip': '198.51.100.7' })
  expect(values.slice(0, 3)).toEqual(['198.51.100.7', '198.51.100.7', 'http'])
})

test.each(['10.0.0.0/33', 'balancer'])('TRUSTED_PROXIES=%s is named at the start', (TRUSTED_PROXIES) =>
  expect(told(startServe, { TRUSTED_PROXIES })).rejects.toThrow('TRUSTED_PROXIES'),
)
