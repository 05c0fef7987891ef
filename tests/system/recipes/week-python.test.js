// The recipe for Python, with two replicas of `mayread serve` from the packed tarball on one Redis.
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { buffer } from 'node:stream/consumers'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../../support/consumer.js'
import { inVenv } from '../../support/parts.js'
import { STORE_SECRET } from '../../support/proxy.js'
import { adviceIn, serve } from '../../support/recipes/project.js'
import { startRedis } from '../../support/redis.js'
import { createSite } from '../../support/serve.js'
import { listen } from '../../support/server.js'
import { snippetsOf } from '../../support/snippets.js'
import { POLL } from '../../support/traffic/site.js'
import { seedDatabase, send } from '../../support/week/app.js'
import { expectSameWeek, playWeek } from '../../support/week/script.js'
import { startModel } from '../../support/week/scripted.js'

const [, APP, SETTINGS] = snippetsOf('docs/python.md').map(({ code }) => code)

let site
beforeAll(async () => {
  site = await createSite()
  cpSync(join(ROOT, 'tests/support/week/yours.py'), join(site.folder, 'yours.py'))
  await site.write('model.env', SETTINGS)
})
afterAll(() => site?.stop())

async function kept(starting) {
  const started = await starting
  onTestFinished(started.stop)
  return started
}

/** Sends each request to the next of `replicas`. */
const balancerOf = (replicas) =>
  listen(async (request, response) => {
    replicas.push(replicas.shift())
    const { url, method, headers } = request
    try {
      const reply = await fetch(replicas[0].url + url, { method, headers, body: await buffer(request) })
      response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') }).end(await reply.text())
    } catch {
      response.destroy()
    }
  })

async function start(hasProxy) {
  const [model, DATABASE, replicas] = [await startModel(), join(site.folder, `${crypto.randomUUID()}.db`), []]
  const db = new DatabaseSync(DATABASE)
  const database = await seedDatabase((sql, ...values) => db.prepare(sql).all(...values))
  db.exec('create table revoked (tenant text, id text, person text)')
  const base = hasProxy ? (await kept(balancerOf(replicas))).url : model.url
  await site.write('chat.py', APP.replace('http://127.0.0.1:8787', base))
  const env = { DATABASE, OPENAI_API_KEY: 'k' }
  const uvicorn = (name) =>
    kept(serve('sh', ['-c', `exec "$0" chat:${name} --port $PORT`, inVenv('fastapi', 'uvicorn')], env, site.folder))
  const [app, inner] = await Promise.all([uvicorn('app'), hasProxy && uvicorn('inner')])
  if (hasProxy) {
    const REDIS_URL = `redis://127.0.0.1:${(await kept(startRedis())).port}`
    const settings = {
      MODEL_URL: model.url,
      ENGINE_URL: `${inner.url}/readable`,
      REDIS_URL,
      STORE_SECRET,
      TIMEOUT_MS: '30000',
    }
    for (const _ of [1, 2]) replicas.push(await kept(site.serve(['model.env'], settings)))
  }
  const ask = async (who, chat, asked) =>
    send(`${app.url}/chats/${chat}`, 'POST', { authorization: `Bearer ${await site.token(who)}` }, asked)
  return { model, replicas, db, driver: { ...database, ask } }
}

test('the recipe marks every line about the cache, and has four', () => {
  const lines = APP.split('\n')
  const marked = lines.filter((line) => line.endsWith('# The cache'))
  expect([marked.length, lines.filter((line) => /mayread|asker|8787/i.test(line))]).toEqual([4, marked])
})

test('it has the same week with the proxy as without, with no more calls than a hash, and an exact audit', {
  timeout: 400_000,
}, async () => {
  const runs = {}
  await expectSameWeek(async (mode) => {
    // Its replies are shared as it is.
    if (mode === 'shared') return runs.recipe.week
    const run = await start(mode !== 'none')
    runs[mode] = { ...run, week: await playWeek(run.driver, run.model) }
    return runs[mode].week
  })
  const { model, replicas } = runs.recipe
  const prompts = runs.none.model.requests.map(({ body }) => JSON.stringify(body))
  expect(model.calls).toBeLessThanOrEqual(new Set(prompts).size)
  expect(adviceIn(replicas.flatMap(({ events }) => events).join('\n'))).toEqual([])

  await expect.poll(() => replicas.flatMap(({ lines }) => lines).length, POLL).toBe(prompts.length)
  await site.write('proxy.log', replicas.flatMap(({ lines }) => lines).join('\n'))
  const listed = await site.run(process.execPath, [site.command, 'report', 'proxy.log', '--source', 'pay', '--json'])
  const people = Array.from(String(listed.stdout ?? listed).matchAll(/"principalId": ?"(\w+)"/g), ([, name]) => name)
  expect([...new Set(people)].sort()).toEqual(['ann', 'cat'])
  expect(people).toHaveLength(
    prompts.filter((prompt) => JSON.parse(prompt).messages[0].content.includes('91000')).length,
  )
})

test('no prompt leaves from a stale index, or while the proxy is down', async () => {
  const { driver, db, model, replicas } = await start(true)
  const ask = (who) => driver.ask(who, 'one', { question: 'How much leave?', workspace: 'uk', language: 'English' })
  db.exec("insert into revoked select * from grants where id = 'pay'; delete from grants where id = 'pay'")
  expect((await ask('ann')).status).toBe(403)
  await Promise.all(replicas.map((it) => it.stop()))
  expect((await ask('bob')).status).toBe(503)
  expect(model.calls).toBe(0)
})
