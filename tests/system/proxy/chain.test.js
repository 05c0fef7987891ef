// Every part is real: oidc-provider, the proxy as wrangler bundles it, workerd with KV, Cerbos, and a Python origin.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest'
import { startCerbos } from '../../support/cerbos.js'
import { execute, ROOT, tool } from '../../support/consumer.js'
import { startOidc } from '../../support/oidc.js'
import { documented, ORIGIN_SECRET, STORE_SECRET, startProxy } from '../../support/proxy.js'

const POLICY = await documented('yaml')
const PEOPLE = {
  ann: { org_id: 'acme', groups: ['hr'] },
  amy: { org_id: 'acme', groups: ['hr', 'runners'] },
  bob: { org_id: 'acme', groups: [] },
  cat: { org_id: 'acme' },
  eve: { org_id: 'other', groups: ['hr'] },
}
const PAY = ['handbook/leave', 'pay/bands']

const endings = []
let cerbos, oidc, originUrl, proxy, question

beforeAll(async () => {
  cerbos = await startCerbos(POLICY)
  endings.push(cerbos.stop)
  oidc = await startOidc(PEOPLE)
  endings.push(oidc.stop)

  const env = { ...process.env, ORIGIN_SECRET, ENGINE_URL: cerbos.url }
  const origin = spawn('python3', ['tests/support/proxy-origin.py'], { cwd: ROOT, env, stdio: ['ignore', 'pipe', 2] })
  endings.push(() => origin.kill())
  originUrl = `http://127.0.0.1:${await once(createInterface(origin.stdout), 'line')}`

  const bundled = await mkdtemp(join(tmpdir(), 'mayread-proxy-'))
  endings.push(() => rm(bundled, { recursive: true }))
  await execute(tool('wrangler'), ['deploy', '--dry-run', '--config', 'www/proxy/wrangler.jsonc', '--outdir', bundled])
  const settings = {
    ORIGIN_URL: originUrl,
    ORIGIN_SECRET,
    JWKS_URL: oidc.jwksUrl,
    TOKEN_ISSUER: oidc.issuer,
    TOKEN_AUDIENCE: oidc.audience,
    TENANT_CLAIM: 'org_id',
    ENGINE: 'cerbos',
    ENGINE_URL: cerbos.url,
    SHARE: 'tenant',
    STORE_SECRET,
    TTL_SECONDS: 3600,
    TIMEOUT_MS: 60_000,
  }
  proxy = await startProxy(settings, { entry: join(bundled, 'index.js'), kvNamespaces: ['STORE'] })
  endings.push(proxy.stop)
})

afterAll(() => Promise.all(endings.map((end) => end())))

beforeEach(({ task }) => {
  question = task.name
})

async function ask(name, find = PAY, { path = '/ask', headers } = {}) {
  const reply = await proxy.send(path, {
    method: 'POST',
    headers: { authorization: `Bearer ${await oidc.tokenFor(name)}`, ...headers },
    body: JSON.stringify({ question, find }),
  })
  return { ...reply, ...JSON.parse(reply.text) }
}

/** Moves the right to read `pay/` from one group to another, and waits until Cerbos itself says so. */
async function takePayFromHr() {
  const hrReadsPay = () => cerbos.allows({ tenantId: 'acme', groups: ['hr'] }, 'acme/pay/bands')
  onTestFinished(async () => {
    await cerbos.setPolicy(POLICY)
    await cerbos.until(hrReadsPay)
  }, 120_000)
  await cerbos.setPolicy(POLICY.replace('"hr"', '"payroll"'))
  await cerbos.until(async () => (await hrReadsPay()) === false)
}

test('an answer hits until the policy changes, and the next request is refused the entry', async () => {
  const first = await ask('ann')
  expect(first).toMatchObject({ cache: 'miss', quotes: PAY, log: { stored: true } })
  expect(await ask('ann')).toMatchObject({ cache: 'hit', text: first.text })

  await takePayFromHr()
  const next = await ask('ann')
  expect(next).toMatchObject({ status: 200, cache: 'miss', quotes: ['handbook/leave'] })
  expect(next.log).toMatchObject({ reason: 'source_unreadable', checks: [{ entryId: first.log.entryId }] })
})

test('while Cerbos is down nothing cached is released, and when it is back the same entries hit', async () => {
  const unfiltered = { path: '/unfiltered' }
  const before = [await ask('ann'), await ask('ann', PAY, unfiltered)]
  expect((await ask('ann')).cache).toBe('hit')

  await cerbos.kill()
  try {
    const log = { reason: 'authorizer_failed', stored: false }
    expect(await ask('ann')).toMatchObject({ cache: 'miss', error: 'no policy engine', log })
    // This route answers without Cerbos, so it is the proxy that holds its answer back.
    const blocked = await ask('ann', PAY, unfiltered)
    expect(blocked).toMatchObject({ status: 503, log: { outcome: 'blocked', ...log } })
    expect(blocked.text).not.toContain('pay/bands')
  } finally {
    await cerbos.restart()
  }

  expect(await ask('ann')).toMatchObject({ cache: 'hit', text: before[0].text })
  expect(await ask('ann', PAY, unfiltered)).toMatchObject({ cache: 'hit', text: before[1].text })
})

test('an answer with more sources than Cerbos takes at once hits, and the last of them can end it', async () => {
  const sources = [...Array.from({ length: 127 }, (_, page) => `handbook/${page}`), 'pay/bands']
  const first = await ask('ann', sources)
  expect(first).toMatchObject({ cache: 'miss', quotes: sources })
  const second = await ask('ann', sources)
  expect(second).toMatchObject({ cache: 'hit', text: first.text })
  expect(second.log.checks[0].sources).toHaveLength(128)

  await takePayFromHr()
  expect(await ask('ann', sources)).toMatchObject({ cache: 'miss', quotes: sources.slice(0, -1) })
})

test('an answer is shared with those who have the same view, and never with another tenant', async () => {
  const [full, partial] = [await ask('ann'), await ask('bob')]
  expect(partial).toMatchObject({ cache: 'miss', quotes: ['handbook/leave'] })
  expect(await ask('amy')).toMatchObject({ cache: 'hit', text: full.text })
  // Her groups are unknown, so the rule that needs them does not allow.
  expect(await ask('cat')).toMatchObject({ cache: 'hit', text: partial.text })
  expect(await ask('eve')).toMatchObject({ cache: 'miss', tenant: 'other', log: { reason: 'no_entry' } })
})

test('an origin that forgets to filter is caught', async () => {
  const reply = await ask('bob', PAY, { path: '/unfiltered' })
  expect(reply).toMatchObject({ status: 403, log: { outcome: 'blocked', reason: 'source_unreadable' } })
  expect(reply.text).not.toContain('pay/bands')
})

test('ids outside ASCII reach Cerbos and come back as they were', async () => {
  const sources = ['handbook/วันลา 🌴', 'pay/Gehälter']
  expect((await ask('bob', sources)).quotes).toEqual([sources[0]])
  expect(await ask('bob', sources)).toMatchObject({ cache: 'hit', log: { withheldIds: [sources[1]] } })
})

test("the issuer's token for another service is refused", async () => {
  await ask('ann')
  const authorization = `Bearer ${await oidc.tokenFor('ann', 'https://mail.example')}`
  expect((await ask('ann', PAY, { headers: { authorization } })).status).toBe(401)
})

test("a WSGI origin gets the proxy's word on who is asking, whatever the client sends", async () => {
  const headers = { 'mayread-principal': 'ann', mayread_principal: 'ann' }
  expect(await ask('bob', PAY, { headers })).toMatchObject({ status: 200, quotes: ['handbook/leave'] })
})

test('the origin can tell a request that went past the proxy, as on a route that fails open', async () => {
  const token = await oidc.tokenFor('ann')
  const headers = { authorization: `Bearer ${token}`, 'mayread-principal': token }
  expect((await fetch(`${originUrl}/ask`, { method: 'POST', headers, body: '{"find":[]}' })).status).toBe(401)
})

test('KV holds no question, name or source', async () => {
  await ask('ann')
  const store = await proxy.miniflare.getKVNamespace('STORE')
  const names = (await store.list()).keys.map(({ name }) => name)
  const values = await Promise.all(names.map(async (name) => atob((await store.get(name)).replace(/^b64:/, ''))))
  expect(values.length).toBeGreaterThan(0)
  expect([...names, ...values].join()).not.toMatch(/no question|handbook|quotes|"acme"|"ann"/)
})
