// The worker's own module on Node, where each of many sets of settings costs no new isolate.
import { readFile } from 'node:fs/promises'
import * as fc from 'fast-check'
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import worker from '../../../www/proxy/index.ts'
import { readSettings } from '../../../www/proxy/settings.ts'
import { STORE_ID } from '../../support/engines.js'
import { documented, ORIGIN_SECRET, STORE_SECRET } from '../../support/proxy.js'
import { signedIn, startMocks } from '../../support/proxy-mocks.js'

const SITE = 'https://app.example.com'
const REQUIRED = 'ORIGIN_URL ORIGIN_SECRET JWKS_URL TOKEN_ISSUER TOKEN_AUDIENCE TENANT_CLAIM ENGINE ENGINE_URL'.split(
  ' ',
)

let mocks, lines

beforeEach(async () => {
  mocks = await startMocks()
  lines = []
  for (const level of ['log', 'error']) vi.spyOn(console, level).mockImplementation((line) => lines.push(line))
})

afterEach(() => {
  vi.restoreAllMocks()
  return mocks.stop()
})

async function ask(changes, { claims, headers, base = mocks.settings } = {}) {
  const request = new Request('https://proxy.example/ask', { headers: { ...(await signedIn(claims)), ...headers } })
  const response = await worker.fetch(request, { ...base, ...changes })
  const { status } = response
  const text = await response.text()
  const cache = response.headers.get('cache-status')?.match(/\w+$/)[0]
  return { status, text, cache, headers: response.headers, problems: status === 500 ? JSON.parse(text).problems : [] }
}

/** Whether each request, with these changes to the settings, is a hit or a miss. */
async function outcomes(...changes) {
  const seen = []
  for (const change of changes) seen.push((await ask(change)).cache)
  return seen
}

const named = ({ problems }) => problems.map((problem) => problem.match(/\w+/)[0])

function withStore() {
  const map = new Map()
  const STORE = {
    get: async (keys) => new Map(keys.map((key) => [key, map.get(key) ?? null])),
    put: async (key, value) => void map.set(key, value),
    getWithMetadata() {},
  }
  return { STORE, STORE_SECRET }
}

describe('nothing is served, and', () => {
  afterEach(() => expect([mocks.received, mocks.engine.requests]).toEqual([[], []]))

  test('every missing setting is named at once, to the client and in the log', async () => {
    const reply = await ask({}, { base: {} })
    expect(named(reply)).toEqual(REQUIRED)
    expect(reply.headers.get('content-type')).toBe('application/problem+json')
    expect(lines.map((line) => JSON.parse(line))).toEqual([{ event: 'not_set_up', problems: reply.problems }])
  })

  test.each(['', ' \r\n', '""', null])('a value of %j counts as missing', async (blank) => {
    expect((await ask({ ORIGIN_SECRET: blank })).problems).toEqual([
      expect.stringContaining('ORIGIN_SECRET is missing'),
    ])
  })

  const WRONG = {
    ORIGIN_URL: [
      'origin.example',
      'http://origin.example',
      'ftp://origin.example',
      'https://me:hunter2@origin.example',
      'https://origin.example/?key=1',
      'https://origin.example/#',
      'https://<your-origin>',
      'https://a.example https://b.example',
    ],
    ORIGIN_SECRET: ['hunter2', 'é'.repeat(40), `${'a'.repeat(32)}\n${'b'.repeat(32)}`, 1e40],
    JWKS_URL: ['http://login.example/keys', 'https://login.example/.well-known/openid-configuration'],
    TOKEN_AUDIENCE: [['one', 'two'], 2 ** 60, 'one\ntwo'],
    ENGINE: ['casbin', true],
    ENGINE_URL: ['localhost:3592', 'http://cerbos.example:3592'],
    ENGINE_TOKEN: ['“curly”'],
    ENGINE_HEADERS: ['X-Key: 1', '["X-Key"]', '{"X Key":"1"}', { 'X-Key': 1 }],
    ENGINE_IDS: ['bare'],
    CORS_ORIGINS: ['chat.example', 'https://chat.example/page', 'https://*.chat.example', 'null', '["https://a', [7]],
    SHARE: ['everyone', 'group'],
    MODE: ['off', false],
    TTL_SECONDS: ['5m', '1,000', '1.000', '-1', '0x10', '1e3', 1.5, '99999999999'],
    TIMEOUT_MS: ['000', '2s'],
    VARY_HEADERS: ['Accept-Language: en', '*'],
    CORPUS_REVISION: [1.1, 'r'.repeat(257), 'a\0b'],
  }
  const cases = Object.entries(WRONG).flatMap(([name, values]) => values.map((value) => [name, value]))

  test.each(cases)('%s is named if it is %j, and its value is not shown', async (name, value) => {
    const reply = await ask({ [name]: value })
    expect(reply.problems).toEqual([expect.stringMatching(`^${name} must be `)])
    // The words are the same whatever the value.
    expect(reply.problems).toEqual((await ask({ [name]: { other: null } })).problems)
    expect(lines[0]).toBe(lines[1])
  })

  test('wrong settings are named all at once', async () => {
    const reply = await ask(Object.fromEntries(cases))
    expect(named(reply).sort()).toEqual(Object.keys(WRONG).sort())
  })

  test.each([
    [{ ENGINE: 'openfga' }, ['OPENFGA_STORE_ID']],
    [{ ENGINE: 'openfga', OPENFGA_STORE_ID: '../x', ENGINE_ACTION: 'can read' }, ['ENGINE_ACTION', 'OPENFGA_STORE_ID']],
    [{ ENGINE: 'spicedb', ENGINE_RESOURCE_TYPE: 'Document' }, ['ENGINE_TOKEN', 'ENGINE_RESOURCE_TYPE']],
    [{ OPENFGA_STORE_ID: STORE_ID }, ['OPENFGA_STORE_ID']],
    [{ STORE: withStore().STORE }, ['STORE_SECRET']],
    [{ STORE_SECRET }, ['STORE_SECRET']],
    [{ STORE: 'the-id-of-a-namespace', STORE_SECRET }, ['STORE']],
    [{ STORE: { get() {}, put() {} }, STORE_SECRET }, ['STORE']],
    [{ ...withStore(), OLD_STORE_SECRET: 'short' }, ['OLD_STORE_SECRET']],
  ])('settings that do not fit together are named: %#', async (changes, names) => {
    expect(named(await ask(changes))).toEqual(names)
  })

  test('a misspelt name is named, but not a secret that was put in place of a name', async () => {
    const { problems } = await ask({ VARY_HEADER: 'Cookie', share: 'tenant', [ORIGIN_SECRET]: 'x', 'sk-12345': 'x' })
    expect(problems.slice(0, 2)).toEqual(['"VARY_HEADER" is not a setting', '"share" is not a setting'])
    expect(problems.slice(2)).toEqual(Array(2).fill('A variable whose name is not shown is not a setting'))
  })
})

describe('as people type them,', () => {
  test.each([
    ['a line break', (value) => `${value}\r\n`],
    ['a byte order mark', (value) => `\ufeff${value}`],
    ['spaces', (value) => ` ${value}\u00a0`],
    ['double quotes', (value) => `"${value}" `],
    ['single quotes', (value) => `'${value}'\n`],
  ])('settings with %s are the same settings', (_, typed) => {
    const more = { SHARE: 'tenant', CORS_ORIGINS: SITE, ENGINE_TOKEN: 'key', PROMPT_VERSION: 'two words' }
    const clean = { ...mocks.settings, ...more }
    const env = Object.fromEntries(Object.entries(clean).map(([name, value]) => [name, typed(value)]))
    expect(readSettings(env)).toEqual({ settings: readSettings(clean).settings })
  })

  const sites = [SITE, 'http://localhost:5173']
  test.each([
    ['ENGINE', 'Cerbos', 'cerbos'],
    ['SHARE', 'TENANT', 'tenant'],
    ['TTL_SECONDS', 0, 0],
    ['TTL_SECONDS', '0600', 600],
    ['CORPUS_REVISION', 7, '7'],
    ['ORIGIN_URL', 'HTTPS://Origin.Example:443/api/', 'https://origin.example/api'],
    ['ENGINE_TOKEN', 'Bearer key', 'key'],
    ['ENGINE_HEADERS', `'{"X-Key": "1 "}'`, { 'X-Key': '1' }],
    ['ENGINE_HEADERS', { 'X-Key': '1' }, { 'X-Key': '1' }],
    ['CORS_ORIGINS', 'https://App.Example.com:443/, http://localhost:5173,', sites],
    ['CORS_ORIGINS', sites.join('\r\n'), sites],
    ['CORS_ORIGINS', `"${sites.join('", "')}"`, sites],
    ['CORS_ORIGINS', JSON.stringify(sites), sites],
    ['CORS_ORIGINS', sites, sites],
    ['CORS_ORIGINS', 'https://bücher.example', ['https://xn--bcher-kva.example']],
  ])('%s may be %j', (name, typed, meant) => {
    expect(readSettings({ ...mocks.settings, [name]: typed }).settings[name]).toEqual(meant)
  })
})

test('the page lists exactly the settings that there are, and its example is whole', async () => {
  const page = await readFile(new URL('../../../docs/deploy.md', import.meta.url), 'utf8')
  const listed = page.match(/^\| `[A-Z_]+`[^|]*/gm).flatMap((cell) => cell.match(/[A-Z_]+/g))
  const { settings } = readSettings({ ...JSON.parse(await documented('json')), ORIGIN_SECRET })
  expect(listed.sort()).toEqual(Object.keys(settings).sort())
})

test("wrangler.jsonc has a place for each setting of the page's example, and then lacks its secrets alone", async () => {
  const config = await readFile(new URL('../../../www/proxy/wrangler.jsonc', import.meta.url), 'utf8')
  const { vars, kv_namespaces } = JSON.parse(config.replace(/^ *\/\/.*/gm, ''))
  const example = JSON.parse(await documented('json'))
  expect(Object.keys(vars)).toEqual(expect.arrayContaining(Object.keys(example)))
  const env = { ...vars, ...example, [kv_namespaces[0].binding]: withStore().STORE }
  expect(named(readSettings(env))).toEqual(['ORIGIN_SECRET', 'STORE_SECRET'])
})

test('whatever a setting holds, it is named or the gate takes it', async () => {
  const names = Object.keys(readSettings(mocks.settings).settings)
  const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.string({ minLength: 250, maxLength: 260 }))
  const value = fc.oneof(text, fc.jsonValue(), fc.webUrl(), fc.nat(), fc.constantFrom('Bearer  ', '" "', '[" "]'))
  const engines = fc.constantFrom({}, { ENGINE: 'openfga', OPENFGA_STORE_ID: STORE_ID }, { ENGINE: 'spicedb' })
  // With no token, the request ends before any address in the settings is called.
  const property = fc.asyncProperty(engines, fc.constantFrom(...names), value, async (engine, name, it) => {
    const env = { ...mocks.settings, ...withStore(), ENGINE_TOKEN: 'key', ...engine, [name]: it }
    const response = await worker.fetch(new Request('https://proxy.example/'), env)
    if (response.status !== 401) expect(await response.text()).toContain(name)
  })
  await fc.assert(property, { numRuns: 3000 })
})

describe('a running proxy', () => {
  test('keeps its memory while the settings stay, and follows them when they change', async () => {
    expect(await outcomes({}, {})).toEqual(['miss', 'hit'])
    expect((await ask({ TOKEN_AUDIENCE: 'another' })).status).toBe(401)
    expect((await ask({ ENGINE_URL: undefined })).status).toBe(500)
    expect((await ask({})).status).toBe(200)
  })

  test.each(['POLICY_REVISION', 'CORPUS_REVISION', 'RETRIEVAL_PROFILE', 'PROMPT_VERSION', 'GROUPS_CLAIM'])(
    'ends the entries in KV when %s changes',
    async (name) => {
      const store = withStore()
      const changes = [store, { ...store, TTL_SECONDS: 600 }, { ...store, [name]: 'next' }]
      expect(await outcomes(...changes)).toEqual(['miss', 'hit', 'miss'])
    },
  )

  test("does not give one origin's answers for another's, or one issuer's person those of another's", async () => {
    const store = withStore()
    expect(await outcomes(store, store, { ...store, ORIGIN_URL: `${mocks.url}/second` })).toEqual([
      'miss',
      'hit',
      'miss',
    ])
    for (const [changes, claims] of [
      [{ TOKEN_ISSUER: 'second' }, { iss: 'second' }],
      [{ TENANT_CLAIM: 'tid' }, { tid: 'acme' }],
      [{ PRINCIPAL_CLAIM: 'oid' }, { oid: 'ann' }],
    ]) {
      expect(await ask({ ...store, ...changes }, { claims })).toMatchObject({ status: 200, cache: 'miss' })
    }
  })

  test('keeps its entries through a change of secret only with OLD_STORE_SECRET', async () => {
    const store = withStore()
    const next = { ...store, STORE_SECRET: `the next of ${STORE_SECRET}` }
    expect(await outcomes(store, { ...next, OLD_STORE_SECRET: STORE_SECRET }, next)).toEqual(['miss', 'hit', 'miss'])
  })

  test('stores nothing with a TTL of 0', async () => {
    expect(await outcomes({ TTL_SECONDS: '0' }, { TTL_SECONDS: '0' })).not.toContain('hit')
    expect(mocks.received).toHaveLength(2)
  })

  test('gives up on the engine after ten times TIMEOUT_MS', async () => {
    mocks.engine.respond = () => new Promise(() => {})
    expect((await ask({ TIMEOUT_MS: '7' })).status).toBe(503)
    expect(JSON.parse(lines.at(-1)).detail).toMatch(/\b70 ms/)
  })

  test.each([
    [undefined, ['miss', 'miss']],
    ['groups', ['hit', 'miss']],
    ['tenant', ['hit', 'hit']],
  ])('with SHARE %s, gives a colleague in the same group and in another %j', async (SHARE, expected) => {
    const by = async (sub, team) =>
      (await ask({ SHARE, GROUPS_CLAIM: 'teams' }, { claims: { sub, teams: [team] } })).cache
    await by('ann', 'hr')
    expect([await by('bob', 'hr'), await by('bob', 'sales')]).toEqual(expected)
  })

  test('keys on VARY_HEADERS', async () => {
    const inLanguage = async (language) =>
      (await ask({ VARY_HEADERS: 'Accept-Language' }, { headers: { 'accept-language': language } })).cache
    expect([await inLanguage('th'), await inLanguage('de'), await inLanguage('th')]).toEqual(['miss', 'miss', 'hit'])
  })

  test('in shadow mode always calls the origin, and logs the hit that it would have had', async () => {
    const texts = [(await ask({ MODE: 'Shadow' })).text, (await ask({ MODE: 'Shadow' })).text]
    expect(texts).toEqual(['answer 1', 'answer 2'])
    expect(JSON.parse(lines[1])).toMatchObject({ outcome: 'hit', shadow: true })
  })

  test.each(['authzen', 'openfga', 'spicedb'])('asks %s in the names and with the credentials given', async (name) => {
    const { settings, engine, stop } = await startMocks(name)
    onTestFinished(stop)
    const changes = {
      ENGINE_SUBJECT_TYPE: 'member',
      ENGINE_RESOURCE_TYPE: 'page',
      ENGINE_ACTION: 'can_read',
      ENGINE_IDS: 'plain',
      ENGINE_TOKEN: 'key',
      ENGINE_HEADERS: '{"X-Gateway":"open"}',
      OPENFGA_MODEL_ID: name === 'openfga' ? STORE_ID : undefined,
    }
    expect((await ask(changes, { base: settings })).status).toBe(403)
    const [{ checks, headers, body }] = engine.requests
    expect(checks).toEqual(['member:ann can_read page:a'])
    expect(Object.fromEntries(headers)).toMatchObject({ authorization: 'Bearer key', 'x-gateway': 'open' })
    expect(body.authorization_model_id).toBe(changes.OPENFGA_MODEL_ID)
  })
})
