// The FastAPI recipe, with `mayread serve` from the packed tarball.
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../../support/consumer.js'
import { inVenv } from '../../support/parts.js'
import { adviceIn, serve } from '../../support/recipes/project.js'
import { createSite } from '../../support/serve.js'
import { POLL } from '../../support/traffic/site.js'
import { seedDatabase, send } from '../../support/week/app.js'
import { expectSameWeek, playWeek } from '../../support/week/script.js'
import { startModel } from '../../support/week/scripted.js'
import { deferred } from '../../support/world.js'

let site
beforeAll(async () => {
  site = await createSite()
  cpSync(join(ROOT, 'tests/support/week/yours.py'), join(site.folder, 'yours.py'))
})
afterAll(() => site?.stop())

/** With no cache, the app calls its inner app straight. */
async function start(mode) {
  const [model, DATABASE] = [await startModel(), join(site.folder, `${crypto.randomUUID()}.db`)]
  const db = new DatabaseSync(DATABASE)
  const database = await seedDatabase((sql, ...values) => db.prepare(sql).all(...values))
  async function uvicorn(name) {
    const args = ['-c', `exec "$0" app:${name} --port $PORT`, inVenv('fastapi', 'uvicorn')]
    const server = await serve(
      'sh',
      args,
      { DATABASE, MODEL_URL: model.url, PYTHONDONTWRITEBYTECODE: '1' },
      site.folder,
    )
    onTestFinished(server.stop)
    return server
  }
  await site.writeRecipe('app.py', { 8787: 'http://127.0.0.1' })
  const inner = await uvicorn('inner')
  await site.writeRecipe('fastapi.env', { 8001: inner.url })
  const proxy = await site.serve(['fastapi.env'], {
    TIMEOUT_MS: '30000',
    ...(mode === 'shared' && { SHARE: 'tenant' }),
  })
  onTestFinished(proxy.stop)
  await site.writeRecipe('app.py', { 8787: mode === 'none' ? inner.url : proxy.url })
  const { url } = await uvicorn('app')
  const ask = async (who, chat, asked) =>
    send(`${url}/chats/${chat}`, 'POST', { authorization: `Bearer ${await site.token(who)}` }, asked)
  return { model, proxy, app: { ...database, ask } }
}

test('it has the same week with the cache as without', () =>
  expectSameWeek(async (mode) => {
    const { app, model, proxy } = await start(mode)
    const week = await playWeek(app, model)
    expect(adviceIn(proxy.events.join('\n'))).toEqual([])
    return week
  }, []))

test('a hit is served while the model holds every thread', async () => {
  const { app, model } = await start('recipe')
  const ask = (chat, question) => app.ask('ann', chat, { question, workspace: 'uk', language: 'English' })
  const first = await ask('first', 'How much leave?')
  const release = deferred()
  model.held = release.promise
  const waiting = []
  for (let n = 1; n <= 40; n++) {
    waiting.push(ask(`slow-${n}`, `Question ${n}`))
    await expect.poll(() => model.calls, { ...POLL, interval: 2 }).toBe(1 + n)
  }
  expect(await ask('second', 'How much leave?')).toEqual(first)
  release.resolve()
  expect((await Promise.all(waiting)).filter(({ text }) => text.includes('after'))).toHaveLength(40)
})
