// Runs the fragments of the reference pages, with what each takes for granted. Whole programs have tests of their own.
import { globSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { streamText } from 'ai'
import { createGate } from 'mayread'
import { authzen } from 'mayread/authzen'
import { openfga } from 'mayread/openfga'
import { spicedb } from 'mayread/spicedb'
import OpenAI from 'openai'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { createOpenAI7 } from '../../parts/libraries.js'
import { createSigner } from '../../support/issuer.js'
import { provider } from '../../support/provider/index.js'
import { startRedis } from '../../support/redis.js'
import { ROOT } from '../../support/root.js'
import { snippetsOf } from '../../support/snippets.js'
import { ann, SECRET } from '../../support/world.js'

const AsyncFunction = (async () => {}).constructor
const isScript = ({ language }) => language === 'js' || language === 'ts'
const FRAGMENTS = { 'adapters.md': 7, 'api.md': 1, 'http.md': 1, 'model-calls.md': 1 }
const WITH_OWN_TESTS = [
  'agents.md',
  'chat.md',
  'core.md',
  'demo.md',
  'five-lines.md',
  'matching.md',
  'nextjs.md',
  'recipes.md',
  'start.md',
]

const authorize = (_, ids) => ids
const identify = () => ann
const fragment = (page, position = 0) => snippetsOf(`docs/${page}`).filter(isScript)[position].code

/** Gives the value of `result` after the code has run. `given` also stands in for modules that Node does not have. */
async function run(code, given, result) {
  const load = (name) => given[name] ?? import(name)
  const body = code
    .replace(/^import (.+) from (.+)$/gm, 'const $1 = await load($2)')
    .replace('export default', 'const worker =')
  const names = Object.keys(given).filter((name) => /^\w+$/.test(name))
  return new AsyncFunction('load', ...names, `{\n${body}\nreturn ${result}\n}`)(
    load,
    ...names.map((name) => given[name]),
  )
}

async function expectHit(gate) {
  const ask = gate.wrap('ask', (_, { filter }) => filter(['a']))
  expect([await ask(ann, 'q'), await ask(ann, 'q')]).toMatchObject([false, true].map((hit) => ({ value: ['a'], hit })))
}

afterEach(() => void vi.unstubAllGlobals().unstubAllEnvs())

test('no page has a script that no test runs', () => {
  const counts = globSync('*.md', { cwd: 'docs' }).map((page) => [
    page,
    snippetsOf(`docs/${page}`).filter(isScript).length,
  ])
  expect(Object.fromEntries(counts.filter(([page, count]) => count > 0 && !WITH_OWN_TESTS.includes(page)))).toEqual(
    FRAGMENTS,
  )
})

test('model-calls.md: a call through the AI SDK', async () => {
  const { fetch, requests } = provider()
  vi.stubGlobal('fetch', fetch)
  const given = {
    ...{ gate: createGate({ authorize }), user: ann, search: () => [{ documentId: 'a' }], promptFrom: JSON.stringify },
    ...{ question: 'q', messages: [{ role: 'user', content: 'q' }], streamText },
    createOpenAI: (options) => createOpenAI7({ ...options, apiKey: 'k', baseURL: 'https://api.test/v1' }),
  }
  for (const _ of [1, 2]) expect(await run(fragment('model-calls.md'), given, 'result.text')).toBe('You get 25 days.')
  expect(requests).toHaveLength(1)
})

test('api.md: a wrapped function', async () => {
  const given = { gate: createGate({ authorize }), search: () => ['a'], loadText: String, generate: (...all) => all }
  const result = await run(fragment('api.md'), { ...given, principal: ann, signal: undefined, env: {} }, '[value, hit]')
  expect(result).toEqual([['How much holiday do I get?', 'a'], false])
})

test('README.md: an edge worker', async () => {
  const given = { createGate, identify, readableIds: authorize, search: () => ['a'], loadText: String }
  const code = snippetsOf('README.md', 'In an edge worker')[0].code
  const worker = await run(code, { ...given, generate: (...all) => all }, 'worker')
  for (const status of ['fwd=miss', 'hit']) {
    const response = await worker.fetch(new Request('https://rag.test', { method: 'POST', body: '{"question":"q"}' }))
    expect([await response.json(), response.headers.get('cache-status')]).toEqual([['q', 'a'], `mayread; ${status}`])
  }
})

test('README.md: an app that exists', async () => {
  const { fetch, requests } = provider()
  vi.stubGlobal('fetch', fetch)
  vi.stubEnv('OPENAI_API_KEY', 'k')
  vi.stubEnv('OPENAI_BASE_URL', 'https://api.test/v1')
  const code = snippetsOf('README.md', 'In an app that you already have')[0].code
  const reply = await run(code, { createGate, OpenAI, readableIds: () => ['a'] }, 'reply')
  const ask = (id) => reply(ann, [{ id }], [{ role: 'user', content: 'q' }])
  for (const _ of [1, 2]) expect((await ask('a')).choices[0].message.content).toBe('You get 25 days.')
  await expect(ask('b')).rejects.toMatchObject({ status: 403 })
  expect(requests).toHaveLength(1)
})

test('http.md: a receipt in the body', async () => {
  const origin = () => Response.json({ response: 'yes', references: [{ file_path: 'a' }] })
  const handle = await run(fragment('http.md'), { gate: createGate({ authorize }), origin, identify }, 'handle')
  await (await handle(new Request('https://rag.test'))).text()
  expect((await handle(new Request('https://rag.test'))).headers.get('cache-status')).toBe('mayread; hit')
})

test('adapters.md: bearer', async () => {
  const { jwk, sign } = await createSigner()
  vi.stubGlobal('fetch', async () => Response.json({ keys: [jwk] }))
  const origin = (_, { principal }) => new Response(principal.tenantId)
  const worker = await run(fragment('adapters.md'), { gate: createGate({ authorize }), origin }, 'worker')
  const authorization = `Bearer ${await sign({ iss: 'https://login.example.com/', aud: 'assistant', org_id: 'bolt' })}`
  expect(await (await worker.fetch(new Request('https://rag.test', { headers: { authorization } }))).text()).toBe(
    'bolt',
  )
})

test.each([
  [2, 'document:acme/a'],
  [3, '"objectType":"wiki/page","objectId":"a"'],
  [4, '"cerbos.roles":["user","hr"]'],
  [5, 'group:acme/hr'],
])('adapters.md: fragment %i asks its engine with %s', async (position, words) => {
  const fetch = vi.fn(async () => new Response(null, { status: 500 }))
  vi.stubGlobal('fetch', fetch)
  const engine = {
    url: 'https://engine.test',
    storeId: '01ARZ3NDEKTSV4RRFFQ69G5FAV',
    token: 'token',
    ownerOf: () => 'ann',
  }
  const code = fragment('adapters.md', position).replace(
    /^\w+\(\{$[\s\S]*/m,
    'const gate = createGate({ authorize: $& })',
  )
  const gate = await run(code, { ...engine, createGate, authzen, openfga, spicedb }, 'gate')
  await expect(gate.filter({ ...ann, groups: ['hr'] }, ['a'])).rejects.toThrow('500')
  expect(fetch.mock.calls[0][1].body).toContain(words)
})

test('adapters.md: a query of your own', async () => {
  const db = await createRequire(join(ROOT, 'tests/parts/'))('@electric-sql/pglite').PGlite.create()
  onTestFinished(() => db.close())
  await db.exec("create table grants as select 'acme' tenant_id, 'ann' principal_id, 'a' document_id")
  await expectHit(await run(fragment('adapters.md', 1), { createGate, db }, 'gate'))
})

test('adapters.md: Redis', async () => {
  const redis = await startRedis()
  const process = { env: { REDIS_URL: `redis://127.0.0.1:${redis.port}`, MAYREAD_SECRET: SECRET } }
  const [gate, client] = await run(fragment('adapters.md', 6), { authorize, process }, '[gate, client]')
  onTestFinished(() => client.close().then(redis.stop))
  await expectHit(gate)
})
