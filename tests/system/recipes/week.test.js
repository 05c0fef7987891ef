// The recipes that cache the step inside a route. Next.js has a file of its own.
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { build } from 'esbuild'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { unstable_readConfig } from 'wrangler'
import { Client, StreamableHTTPClientTransport } from '../../parts/libraries.js'
import { launchChromium } from '../../support/browser.js'
import { filesOf, read } from '../../support/recipes/files.js'
import { adviceIn, serve } from '../../support/recipes/project.js'
import { expectFairReport } from '../../support/report.js'
import { CHAT, createApp, inBrowser, linesAboutCache, seedDatabase, send } from '../../support/week/app.js'
import { COLLEAGUE, expectSameWeek, playWeek } from '../../support/week/script.js'
import { startModel } from '../../support/week/scripted.js'
import { startWorker } from '../../support/workerd.js'

const AGENTS = Object.fromEntries(filesOf('docs/agents.md'))
const FIVE_LINES = Object.fromEntries(filesOf('docs/five-lines.md'))
const YOURS = `${read('tests/support/week/yours.js')}\nexport * from './models.js'`
const CHAT_MODEL = `import { ChatOpenAI } from '@langchain/openai'
  export const chatModelWith = (fetch) =>
    new ChatOpenAI({ model: 'week', apiKey: 'k', configuration: { fetch, baseURL: process.env.MODEL_URL } })`
const as = (who) => ({ cookie: `session=${who}` })

test.each([
  ['the Worker', [CHAT['answer.js'], CHAT['worker.js'], CHAT['db.js'], CHAT['page.jsx']]],
  ['LangGraph.js', [AGENTS['graph.js'], AGENTS['threads.js']]],
  ['MCP', [AGENTS['mcp.js']]],
  ['Next.js', filesOf('docs/nextjs.md').map(([, code]) => code)],
  ['FastAPI', [Object.fromEntries(filesOf('docs/backends.md'))['app.py']]],
])('the recipe for %s has at most ten lines about the cache', (_, files) => {
  expect(linesAboutCache(...files).length).toBeLessThanOrEqual(10)
})

test('the smallest recipe marks every line about the cache, and has five', () => {
  const lines = FIVE_LINES['app.js'].split('\n')
  const marked = lines.filter((line) => line.endsWith('// The cache'))
  expect([marked.length, lines.filter((line) => /mayread|gate|sources/i.test(line))]).toEqual([5, marked])
})

describe('a Worker with Hono, D1 and useChat', () => {
  let app, browser
  beforeAll(async () => {
    const main = `import { createRoot } from 'react-dom/client'
      import Page from './page.jsx'
      createRoot(document.body).render(<Page />)`
    ;[app, browser] = await Promise.all([createApp({ ...CHAT, 'yours.js': YOURS, 'main.jsx': main }), launchChromium()])
  })
  afterAll(() => Promise.all([app?.remove(), browser?.close()]))

  test('has the same week with the cache as without', { timeout: 400_000 }, async () => {
    const page = await build({
      entryPoints: [join(app.folder, 'main.jsx')],
      bundle: true,
      minify: true,
      write: false,
      jsx: 'automatic',
    })
    const config = unstable_readConfig({ config: join(app.folder, 'wrangler.jsonc') })
    await expectSameWeek(async (CACHE) => {
      const [model, log] = [await startModel(), []]
      const worker = await startWorker(config.main, {
        d1Databases: config.d1_databases.map(({ binding }) => binding),
        compatibilityDate: config.compatibility_date,
        bundle: { define: { 'process.env': JSON.stringify({ CACHE, MODEL_URL: model.url }) } },
        handleStructuredLogs: ({ message }) => log.push(message),
      })
      onTestFinished(worker.stop)
      const d1 = await worker.miniflare.getD1Database('DB')
      const database = await seedDatabase(
        async (sql, ...values) =>
          (
            await d1
              .prepare(sql)
              .bind(...values)
              .all()
          ).results,
      )
      const { ask, chatIds } = inBrowser(browser, worker.url, async (context) => {
        await context.route(`${worker.url}/`, (route) =>
          route.fulfill({ contentType: 'text/html', body: '<body><script src="main.js"></script>' }),
        )
        await context.route('**/main.js', (route) =>
          route.fulfill({ contentType: 'text/javascript', body: page.outputFiles[0].text }),
        )
      })
      const week = await playWeek(
        {
          ...database,
          ask,
          deleteChat: (who, chat) => send(`${worker.url}/api/chat/${chatIds[chat]}`, 'DELETE', as(who)),
          upload: (who, document) => send(`${worker.url}/api/documents`, 'POST', as(who), document),
        },
        model,
      )
      expect([adviceIn(log.join('\n')), (await send(`${worker.url}/api/chat`, 'POST')).status]).toEqual([[], 401])
      if (CACHE !== 'none') expectFairReport(log.join('\n'), CACHE === 'shared')
      return week
    })
  })
})

describe('on Node', () => {
  let app
  beforeAll(async () => {
    const db = CHAT['db.js'].replace('cloudflare:workers', './d1.js')
    app = await createApp({ ...AGENTS, ...FIVE_LINES, 'db.js': db, 'yours.js': `${YOURS}\n${CHAT_MODEL}` })
  })
  afterAll(() => app?.remove())

  async function start(file, CACHE) {
    const [model, DATABASE] = [await startModel(), join(app.folder, `${crypto.randomUUID()}.db`)]
    const db = new DatabaseSync(DATABASE)
    const database = await seedDatabase((sql, ...values) => db.prepare(sql).all(...values))
    const env = { CACHE, DATABASE, MODEL_URL: model.url, OPENAI_BASE_URL: model.url, OPENAI_API_KEY: 'k' }
    const server = await serve(process.execPath, [file], env, app.folder)
    onTestFinished(server.stop)
    return { model, database, server }
  }

  /** `driverOf` gives what is particular to the recipe in `file`. */
  const sameWeek = (file, driverOf, repliesHit) =>
    expectSameWeek(async (CACHE) => {
      const { model, database, server } = await start(file, CACHE)
      const week = await playWeek({ ...database, ...driverOf(server.url, database) }, model)
      expect(adviceIn(server.log())).toEqual([])
      if (CACHE !== 'none') expectFairReport(server.log(), CACHE === 'shared')
      return week
    }, repliesHit)

  test('the app with five lines has the same week with the cache as without', () =>
    sameWeek('app.js', (url) => ({
      ask: (who, chat, asked) =>
        send(`${url}/chats/${chat}`, 'POST', as(who), { ...asked, agent: asked.question.startsWith('Book') }),
      deleteChat: (who, chat) => send(`${url}/chats/${chat}`, 'DELETE', as(who)),
      upload: (who, document) => send(`${url}/documents`, 'POST', as(who), document),
    })))

  test('in that app, "regenerate" asks the model, and each booking runs under an id of its own', async () => {
    const { model, database, server } = await start('app.js', 'recipe')
    const asked = { question: 'Book two days', workspace: 'uk', language: 'English', agent: true }
    const calls = []
    for (const [chat, regenerate] of [['one'], ['two'], ['two', true], ['three']]) {
      await send(`${server.url}/chats/${chat}`, 'POST', as('ann'), { ...asked, regenerate })
      calls.push(model.calls)
    }
    const { chats, bookings } = await database.rows()
    const ids = new Set(chats.map(({ messages }) => messages[1].calls[0].id))
    expect([calls, bookings.length, ids.size]).toEqual([[3, 3, 6, 6], 4, 3])
  })

  test('a LangGraph.js graph with a checkpointer has the same week with the cache as without', () =>
    sameWeek('threads.js', (url, database) => {
      const threads = new Map()
      async function saved([chat, who]) {
        const { messages = [] } = JSON.parse((await send(`${url}/chats/${chat}`, 'GET', as(who))).text)
        return { messages: messages.map(({ kwargs }) => kwargs) }
      }
      return {
        ask: (who, chat, asked) => threads.set(chat, who) && send(`${url}/chats/${chat}`, 'POST', as(who), asked),
        deleteChat: (who, chat) => send(`${url}/chats/${chat}`, 'DELETE', as(who)),
        upload: (who, document) => send(`${url}/documents`, 'POST', as(who), document),
        rows: async () => ({ ...(await database.rows()), chats: await Promise.all([...threads].map(saved)) }),
      }
    }))

  test('an MCP server has the same week with the cache as without', () =>
    sameWeek(
      'mcp.js',
      (url) => {
        async function call(who, name, input) {
          const client = new Client({ name: 'week', version: '1' })
          await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: as(who) } }))
          const { content, isError } = await client.callTool({ name, arguments: input }).finally(() => client.close())
          return { status: isError ? 'error' : 'ok', text: content[0].text }
        }
        return {
          // The client's own model chooses the tool.
          async ask(who, chat, asked) {
            return asked.question.startsWith('Book')
              ? call(who, 'book_leave', { days: 2 })
              : call(who, 'search', { chat, ...asked })
          },
          upload: (who, document) => call(who, 'add_document', document),
        }
      },
      COLLEAGUE,
    ))
})
