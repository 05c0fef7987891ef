import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { unstable_readConfig } from 'wrangler'
import { adviceIn, createProject } from '../../support/recipes/project.js'
import { chat } from '../../support/traffic/chat.js'
import { POLL } from '../../support/traffic/site.js'
import { startWorker } from '../../support/workerd.js'
import { SECRET } from '../../support/world.js'

const [OPEN, PAY] = ['text of holiday', 'text of เงินเดือน']

let project

beforeAll(async () => {
  project = await createProject()
})
beforeEach(() => {
  project.denied = { bob: ['เงินเดือน'] }
})
afterAll(() => project.stop())

/** Keeps a server until the test ends, by when it must have given no advice but what the test expects. */
async function running(starting) {
  const server = { ...(await starting), advice: [] }
  onTestFinished(async () => {
    await server.stop()
    expect(adviceIn(server.log())).toEqual(server.advice)
  })
  return server
}

const onNode = (name, env) => running(project.serve(process.execPath, [name], env))
const inWorkerd = (name) => running(loggingWorker(project.path(name)))

async function loggingWorker(path, options) {
  const lines = []
  const worker = await startWorker(path, { handleStructuredLogs: ({ message }) => lines.push(message), ...options })
  return { ...worker, log: () => lines.join('\n') }
}

function exportOnNode(name) {
  const script = `import { serve } from '@hono/node-server'
    import app from './${name}'
    serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT) })`
  return running(project.serve(process.execPath, ['--input-type=module', '--eval', script]))
}

async function post(url, who, { question = 'What is my pay?', headers } = {}) {
  const authorization = `Bearer ${who && (await project.token(who))}`
  const init = {
    method: 'POST',
    headers: { authorization, 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ question }),
  }
  const response = await fetch(`${url}/ask`, init)
  return { status: response.status, headers: response.headers, text: await response.text() }
}

/** What every recipe is for. `ask` gives the text of an answer, which is new each time that it is made. */
async function expectSafeCache(ask) {
  const sources = (text) => [OPEN, PAY].filter((it) => text.replace(/\\u(.{4})/g, unescaped).includes(it))
  const first = await ask('แอน')
  expect([sources(first), await ask('แอน')]).toEqual([[OPEN, PAY], first])
  expect(sources(await ask('bob'))).toEqual([OPEN])
  project.denied = { แอน: ['เงินเดือน'] }
  expect([sources(await ask('แอน')), sources(await ask('bob'))]).toEqual([[OPEN], [OPEN, PAY]])
}

/** Two people with the same access get one answer, and not once one of them has lost a source of it. */
async function expectSharing(ask) {
  const first = await ask('ann')
  expect([first.includes(PAY), await ask('cat')]).toEqual([true, first])
  project.denied = { cat: ['เงินเดือน'] }
  const after = await ask('cat')
  expect([after.includes(OPEN), after.includes(PAY), await ask('ann')]).toEqual([true, false, first])
}

const unescaped = (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))

/** Advice is for a route that has not hit yet, so a healthy one has to miss a few times to show that it gets none. */
async function missAtFirst(ask) {
  for (const topic of ['leave', 'travel', 'pensions', 'parking']) await ask('แอน', `What about ${topic}?`)
}

async function expectSafeServer({ url }) {
  expect((await post(url, undefined)).status).toBe(401)
  await missAtFirst((who, question) => post(url, who, { question }))
  await expectSafeCache(async (who) => (await post(url, who)).text)
}

test('the page has no code that these tests do not run', () => {
  const onNode = ['server.js', 'express.js', 'fastify.js']
  const others = ['worker.js', 'wrangler.jsonc', 'app.js']
  expect(project.recipes).toEqual(['identify.js', 'cached.js', ...onNode, ...others])
})

test.each(['server.js', 'express.js', 'fastify.js'])('%s caches safely', async (name) => {
  await expectSafeServer(await onNode(name))
})

test('the worker on the core alone has under 60 lines, caches safely, and refuses what is no question', async () => {
  expect(readFileSync(project.path('core-worker.js'), 'utf8').trim().split('\n').length).toBeLessThan(60)
  const worker = await inWorkerd('core-worker.js')
  const ask = async (who) => JSON.parse((await post(worker.url, who)).text)
  expect((await post(worker.url, undefined)).status).toBe(401)
  const first = await ask('ann')
  expect([first.texts, await ask('ann'), (await ask('bob')).texts]).toEqual([[OPEN, PAY], first, [OPEN]])
  project.denied = { ann: ['เงินเดือน'] }
  expect((await ask('ann')).texts).toEqual([OPEN])
  for (const question of ['', 7, 'a'.repeat(4001), '\ud800']) {
    expect((await post(worker.url, 'ann', { question })).status).toBe(400)
  }
  expect((await post(worker.url, 'ann', { question: 'เ'.repeat(4000) })).status).toBe(200)
})

test('the Cloudflare Worker caches safely, in KV', async () => {
  const config = unstable_readConfig({ config: project.path('wrangler.jsonc') })
  const worker = await running(
    loggingWorker(config.main, {
      compatibilityDate: config.compatibility_date,
      kvNamespaces: config.kv_namespaces.map(({ binding }) => binding),
      bindings: { CACHE_SECRET: SECRET },
    }),
  )
  await expectSafeServer(worker)
  const namespace = await worker.miniflare.getKVNamespace('CACHE')
  // The tenant's generation, a generation and an entry for each of the two, the four first answers, and a generation for each of the five questions.
  await expect.poll(async () => (await namespace.list()).keys.length, POLL).toBe(14)
})

describe.each([
  ['in workerd', inWorkerd],
  ['on Node', exportOnNode],
])('%s', (_, start) => {
  test('the Hono app caches safely', async () => {
    await expectSafeServer(await start('app.js'))
  })

  test('the Hono app lets its page, and no other, read a preflight, a refusal, a miss and a hit', async () => {
    const { url } = await start('app.js')
    const headers = { origin: 'https://app.example.com' }
    const replies = [
      await fetch(`${url}/ask`, { method: 'OPTIONS', headers }),
      await post(url, undefined, { headers }),
      await post(url, 'ann', { headers }),
      await post(url, 'ann', { headers }),
      await post(url, 'ann', { headers: { origin: 'https://other.example.com' } }),
    ]
    expect(
      replies.map((it) => [it.status, it.headers.get('cache-status'), it.headers.get('access-control-allow-origin')]),
    ).toEqual([
      [204, null, headers.origin],
      [401, 'mayread', headers.origin],
      [200, 'mayread; fwd=miss', headers.origin],
      [200, 'mayread; hit', headers.origin],
      [200, 'mayread; hit', null],
    ])
  })

  test('the Hono app does not keep half an answer, and says so if it has no other', async () => {
    const server = await start('app.js')
    server.advice = [expect.stringContaining('mayread: POST /ask has never hit. end_unknown')]
    for (const _ of [1, 2, 3]) {
      const { headers, text } = await post(server.url, 'ann', { question: 'fail' })
      expect(headers.get('cache-status')).toBe('mayread; fwd=miss')
      expect(text).toBe(`data: ${OPEN}\n\ndata: ${PAY}\n\n`)
    }
    await expect.poll(() => adviceIn(server.log()), POLL).toEqual(server.advice)
  })

  describe('the AI SDK chat', () => {
    async function asking() {
      const { url } = await start('chat.js')
      return async (who, turns = ['And my pay?'], trigger = undefined) =>
        (await chat(url, await project.token(who), turns, trigger)).parts.find(({ type }) => type === 'text').text
    }

    test('caches safely, though each request has new ids', async () => {
      const ask = await asking()
      await missAtFirst((who, question) => ask(who, [question]))
      await expectSafeCache(ask)
    })

    test('shares an answer whose sources a tool found, until one of them is revoked', async () => {
      await expectSharing(await asking())
    })

    test("keeps what a tool found in one person's earlier turn out of another's later one", async () => {
      const { url } = await start('chat.js')
      async function secondTurn(who) {
        const [token, first] = [await project.token(who), 'What is my pay? Be brief.']
        const reply = await chat(url, token, [first])
        expect(reply.parts.at(-1).text).toBe('Found it.')
        return (await chat(url, token, [first, reply, 'And my holiday?'])).parts.at(-1).text
      }
      const [anns, bobs] = [await secondTurn('ann'), await secondTurn('bob')]
      expect([anns.includes(PAY), bobs.includes(PAY)]).toEqual([true, false])
      expect(await secondTurn('cat')).toBe(anns)
    })

    test('counts earlier turns, and regenerates when asked to', async () => {
      const ask = await asking()
      const turns = ['Hello', 'Hi', 'And my pay?']
      const [alone, later] = [await ask('ann'), await ask('ann', turns)]
      expect([alone.includes('Hello'), later.includes('Hello'), await ask('ann', turns)]).toEqual([false, true, later])
      const again = await ask('ann', turns, 'regenerate-message')
      expect([again === later, await ask('ann', turns)]).toEqual([false, again])
    })
  })
})

describe('the LangChain.js agent', () => {
  test('caches safely', async () => {
    await expectSafeServer(await exportOnNode('agent.js'))
  })

  test.each(['misses', 'hits'])('shares an answer whose search %s, until a source is revoked', async (how) => {
    const { url } = await exportOnNode('agent.js')
    if (how === 'hits') await post(url, 'dan', { question: 'Another question' })
    await expectSharing(async (who) => (await post(url, who)).text)
  })
})
