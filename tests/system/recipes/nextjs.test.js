import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../../support/browser.js'
import { ROOT } from '../../support/consumer.js'
import { filesOf } from '../../support/recipes/files.js'
import { adviceIn, serve } from '../../support/recipes/project.js'
import { createApp, inBrowser, send } from '../../support/week/app.js'
import { DOCUMENTS, expectSameWeek, PEOPLE, playWeek } from '../../support/week/script.js'
import { startModel } from '../../support/week/scripted.js'
import { streamOf } from '../../support/world.js'

const NEXT = join(ROOT, 'tests/parts/node_modules/next/dist/bin/next')
const ENV = { CHECKOUT: ROOT, NODE_ENV: undefined }

let app

beforeAll(async () => {
  app = await createApp(Object.fromEntries(filesOf('docs/nextjs.md')))
  cpSync(join(ROOT, 'tests/support/nextjs'), app.folder, { recursive: true })
  // So that the recipe is checked against the package's own types.
  await app.write('cache.d.ts', "export { createGate } from 'mayread'")
})
afterAll(() => app?.remove())

async function start(command, env) {
  const server = await serve(
    process.execPath,
    [NEXT, command, '--hostname', '127.0.0.1'],
    { ...ENV, ...env },
    app.folder,
  )
  onTestFinished(server.stop)
  return server
}

async function echoed(url, init) {
  const headers = { cookie: 'session=ann', 'mayread-principal': 'forged' }
  const response = await fetch(`${url}?q=1`, { method: 'POST', headers, duplex: 'half', ...init })
  return [response.headers.get('cache-status')?.split('; ').at(-1), await response.text()]
}

async function expectEchoes(url) {
  for (const [init, length] of [
    [{ body: 'question' }, 8],
    [{ method: 'GET' }, 0],
  ]) {
    const text = `["ann","1",${length}]`
    expect([await echoed(url, init), await echoed(url, init)]).toEqual([
      ['fwd=miss', text],
      ['hit', text],
    ])
  }
  const body = streamOf(new Uint8Array(2 ** 20), new Uint8Array(2 ** 20))
  expect(await echoed(url, { body })).toEqual(['fwd=bypass', `["ann","1",${2 ** 21}]`])
}

describe('after next build', () => {
  let browser

  beforeAll(async () => {
    await app.run(process.execPath, [NEXT, 'build'], ENV)
    browser = await launchChromium()
  }, 600_000)
  afterAll(() => browser?.close())

  async function startRecipe(CACHE) {
    const model = await startModel()
    const server = await start('start', { CACHE, SHARE: 'groups', MODEL_URL: model.url })
    const sql = async (body) => (await fetch(`${server.url}/api/admin`, { method: 'POST', body })).json()
    for (const [id, [workspace, group, body]] of Object.entries(DOCUMENTS)) {
      await sql(`insert into documents values ('${id}', 'acme', '${workspace}', '{${group}}', '${body}')`)
    }
    await sql("insert into documents values ('theirs', 'bolt', 'uk', '{staff}', 'Leave at Bolt is 91000 days')")
    for (const person of Object.keys(PEOPLE)) await sql(`insert into quotas values ('${person}', 1000)`)
    const pages = inBrowser(browser, server.url)
    const driver = {
      ask: pages.ask,
      deleteChat: (_, chat) => sql(`delete from chats where id = '${pages.chatIds[chat]}'`),
      edit: (id, body) => sql(`update documents set body = '${body}' where id = '${id}'`),
      revoke: (id) => sql(`update documents set readers = '{}' where id = '${id}'`),
      setQuota: (who, count) => sql(`update quotas set remaining = ${count} where person = '${who}'`),
      async upload(who, { workspace, body }) {
        const page = await pages.open(who, 'upload')
        await page.getByLabel('Workspace').fill(workspace)
        await page.getByLabel('New document').fill(body)
        await Promise.all([page.waitForResponse(`${server.url}/`), page.getByLabel('New document').press('Enter')])
      },
      rows: async () => ({
        chats: await sql('select person, messages from chats order by saved'),
        bookings: await sql('select * from bookings'),
        quotas: await sql('select * from quotas order by person'),
      }),
    }
    return { server, model, pages, driver }
  }

  test('the recipe has the same week with the cache as without', { timeout: 400_000 }, () =>
    expectSameWeek(async (mode) => {
      const { server, model, driver } = await startRecipe(mode)
      const week = await playWeek(driver, model)
      expect([adviceIn(server.log()), (await send(`${server.url}/api/chat`, 'POST')).status]).toEqual([[], 401])
      return week
    }),
  )

  test('an answer that was regenerated is not served again', async () => {
    const { model, pages, driver } = await startRecipe('recipe')
    const asked = { question: 'How much leave?', workspace: 'uk', language: 'English' }
    await pages.ask('ann', 'first', asked)
    await pages.answered('first', (page) => page.getByText('Regenerate').click())
    await pages.ask('ann', 'second', asked)
    // Each time that the model searches, its call has a new id.
    const [regenerated, served] = (await driver.rows()).chats.map(
      ({ messages }) => messages[1].parts.find((it) => it.toolCallId).toolCallId,
    )
    expect([model.calls, served]).toEqual([4, expect.stringMatching(regenerated)])
  })

  test.each(['echo', 'edge'])('the route %s keeps cookies and nextUrl, and passes a long body on', async (route) =>
    expectEchoes(`${(await start('start')).url}/api/${route}`),
  )
})

test('next dev serves a route through the gate', async () => expectEchoes(`${(await start('dev')).url}/api/echo`))
