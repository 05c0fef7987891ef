// The recipes of docs/matching.md that need no model: the service is a mock, and pgvector runs in PGlite.
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { similar } from 'mayread/similar'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { createConsumer, ROOT } from '../../support/consumer.js'
import { startProxy } from '../../support/proxy.js'
import { startServe } from '../../support/proxy-entries.js'
import { signedIn, startMocks } from '../../support/proxy-mocks.js'
import { filesOf } from '../../support/recipes/files.js'
import { listen } from '../../support/server.js'
import { POLL } from '../../support/traffic/site.js'
import { ann, bob, mapStore, SECRET, world } from '../../support/world.js'

const FILES = Object.fromEntries(filesOf('docs/matching.md'))
const [FIRST, SAME, NEAR, FAR] = ['how do I book leave', 'how can I reserve leave', 'how do I cancel leave', 'my pay']
const EXPECTED = ['fwd=miss', 'detail=similar', 'fwd=miss', 'fwd=miss']
const vectorOf = (text) => (text.includes('leave') ? [1, text.length / 100] : [0, 1])

let project
let models

beforeAll(async () => {
  project = await createConsumer(join(ROOT, '.target'))
  models = await listen(async (request, response) => {
    const { model, input, messages } = await json(request)
    const content = messages?.[1].content.includes('cancel') ? 'No.' : 'Yes.'
    const thinking = `<think>No, or yes?</think>\n${content}`
    const reply = {
      '/v1/embeddings vectors': input && { data: [{ embedding: vectorOf(input) }] },
      '/v1/chat/completions judge': { choices: [{ message: { content } }] },
      '/azure/chat/completions?api-version=1 thinker': { choices: [{ message: { content: thinking } }] },
    }[`${request.url} ${model}`]
    const { authorization, 'api-key': key } = request.headers
    response.writeHead(reply && (authorization === 'Bearer key' || key === 'key') ? 200 : 400, {
      'content-type': 'application/json',
    })
    response.end(JSON.stringify(reply))
  })
})
afterAll(() => Promise.all([project.remove(), models.stop()]))

async function load(name) {
  await project.write(name, FILES[name])
  return import(join(project.folder, name))
}

async function outcomes(ask) {
  const all = []
  for (const question of [FIRST, SAME, NEAR, FAR]) all.push(await ask(JSON.stringify({ question })))
  return all
}

test('the page has no code that neither these tests nor the benchmark run', () => {
  expect(Object.keys(FILES)).toEqual(['local.js', 'remote.js', 'questions.sql', 'pgvector.js'])
})

test('an OpenAI-compatible service embeds and confirms', async () => {
  const env = {
    OPENAI_BASE_URL: `${models.url}/v1`,
    OPENAI_API_KEY: 'key',
    EMBED_MODEL: 'vectors',
    CONFIRM_MODEL: 'judge',
  }
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
  onTestFinished(() => vi.unstubAllEnvs())
  const { embed, confirm } = await load('remote.js')
  const w = world({ timeoutMs: 60_000 })
  w.route({ match: similar({ embed, confirm }) })
  expect(await outcomes(async (body) => (await w.ask(ann, { body })).cache)).toEqual(EXPECTED)
})

test('pgvector lets one process find what another was asked, and holds no text', async () => {
  const fromParts = createRequire(join(ROOT, 'tests/parts/'))
  const { vector } = fromParts('@electric-sql/pglite-pgvector')
  const db = await fromParts('@electric-sql/pglite').PGlite.create({ extensions: { vector } })
  onTestFinished(() => db.close())
  await db.exec(FILES['questions.sql'])
  const { pgvector } = await load('pgvector.js')
  const store = mapStore()
  async function askNewProcess(body, who = ann) {
    const w = world({ store, secret: SECRET, timeoutMs: 60_000 })
    w.route({ match: similar({ embed: vectorOf, confirm: (text) => text !== NEAR, index: pgvector(db) }) })
    return (await w.ask(who, { body })).cache
  }
  expect(await outcomes(askNewProcess)).toEqual(EXPECTED)
  expect(await askNewProcess(JSON.stringify({ question: SAME }), bob)).toBe('fwd=miss')
  const { rows } = await db.query('select * from questions')
  expect([rows.length, /leave|ann|acme/.test(JSON.stringify(rows))]).toEqual([4, false])
})

test.each([
  ['the Worker', startProxy, '/v1/chat/completions', { CONFIRM_MODEL: 'judge', CONFIRM_TOKEN: 'key' }],
  [
    'mayread serve',
    startServe,
    '/azure?api-version=1',
    { CONFIRM_MODEL: 'thinker', CONFIRM_HEADERS: '{"api-key":"key"}' },
  ],
])('%s takes MATCH=similar', async (_, start, path, judge) => {
  const mocks = await startMocks()
  onTestFinished(mocks.stop)
  const proxy = await start({
    ...mocks.settings,
    ...{ MATCH: 'Similar', EMBED_URL: `${models.url}/v1/`, EMBED_MODEL: 'vectors', EMBED_TOKEN: 'key' },
    ...{ CONFIRM_URL: models.url + path, ...judge },
  })
  onTestFinished(proxy.stop)
  const headers = { ...(await signedIn()), 'content-type': 'application/json' }
  async function ask(body) {
    const response = await fetch(`${proxy.url}/ask`, { method: 'POST', headers, body })
    await response.text()
    return response.headers.get('cache-status').split('; ').at(-1)
  }
  // The Worker stores in the background, so a question is put until its answer is there.
  await expect.poll(() => ask(JSON.stringify({ question: FIRST })), POLL).toBe('hit')
  expect(await outcomes(ask)).toEqual(['hit', ...EXPECTED.slice(1)])
})
