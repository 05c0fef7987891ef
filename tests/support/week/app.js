// Sets a recipe up as its reader would, from its page and the packed tarball, and has what its drivers share.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { createConsumer, ROOT } from '../consumer.js'
import { filesOf } from '../recipes/files.js'
import { DOCUMENTS, PEOPLE } from './script.js'

export const CHAT = Object.fromEntries(filesOf('docs/chat.md'))

/** Under the folder of Next.js, React and the MCP SDK, so that it finds those and the checkout's other packages. */
export async function createApp(files) {
  const app = await createConsumer(join(ROOT, 'tests/parts'))
  cpSync(import.meta.dirname, app.folder, { recursive: true })
  for (const [name, code] of Object.entries(files)) {
    const cache = `${'../'.repeat(name.split('/').length - 1) || './'}cache.js`
    mkdirSync(dirname(join(app.folder, name)), { recursive: true })
    const imports = `import { createGate } from '${cache}'\n`
    writeFileSync(
      join(app.folder, name),
      code.replace(
        /^import \{ createGate,?(.*)\} from 'mayread'.*\n/m,
        (_, rest) => `${imports}${rest.trim() && `import {${rest}} from 'mayread'\n`}`,
      ),
    )
  }
  return app
}

/** Lines of a recipe that import, set up or call the cache. */
export const linesAboutCache = (...files) =>
  files
    .flatMap((code) => code.split('\n'))
    .filter((line) =>
      /mayread|\bgate\b|createGate|authorize:|revisions:|\bfilter\b|used\(|, used,|await answer\(|proxy\b|receipt|\/readable|principal: dict|"readable"/i.test(
        line,
      ),
    )

/** Fills a database that has the schema of docs/chat.md, and gives the part of a driver that changes and reads it. */
export async function seedDatabase(all) {
  for (const statement of CHAT['schema.sql'].match(/^create.*/gm)) await all(statement)
  async function addDocument(id, workspace, body, people) {
    await all("insert into documents (tenant, id, workspace, body) values ('acme', ?, ?, ?)", id, workspace, body)
    for (const person of people) await all("insert into grants values ('acme', ?, ?)", id, person)
  }
  for (const [id, [workspace, group, body]] of Object.entries(DOCUMENTS)) {
    await addDocument(
      id,
      workspace,
      body,
      Object.keys(PEOPLE).filter((name) => PEOPLE[name].includes(group)),
    )
  }
  for (const person of Object.keys(PEOPLE)) await all("insert into quotas values ('acme', ?, 1000)", person)
  return {
    upload: (who, { id, workspace, body }) => addDocument(id, workspace, body, [who]),
    deleteChat: (who, chat) => all('delete from chats where person = ? and id = ?', who, chat),
    edit: (id, body) => all('update documents set body = ?, version = version + 1 where id = ?', body, id),
    revoke: (id) => all('delete from grants where id = ?', id),
    setQuota: (who, count) => all('update quotas set remaining = ? where person = ?', count, who),
    rows: async () => ({
      chats: (await all('select * from chats order by rowid')).map((it) => ({
        ...it,
        messages: JSON.parse(it.messages),
      })),
      bookings: await all('select * from bookings'),
      quotas: await all('select * from quotas order by person'),
    }),
  }
}

/** Sends JSON as a person, and gives the status and the text of the reply. */
export async function send(url, method, headers, body) {
  const response = await fetch(url, {
    method,
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  })
  return { status: response.status, text: await response.text() }
}

/** Drives a page with `useChat`. Each chat has a tab of its own. `prepare` gets each new browser context. */
export function inBrowser(browser, url, prepare = () => {}) {
  const [contexts, pages, chatIds] = [{}, {}, {}]
  onTestFinished(() => Promise.all(Object.values(contexts).map((context) => context.close())))

  async function open(who, chat) {
    if (!contexts[who]) {
      contexts[who] = await browser.newContext()
      await contexts[who].addCookies([{ name: 'session', value: who, url }])
      await prepare(contexts[who])
    }
    if (!pages[chat]) {
      pages[chat] = await contexts[who].newPage()
      await pages[chat].goto(url)
      // Until React has taken the page over, a form would be sent the old way.
      await pages[chat].waitForFunction(() =>
        Object.keys(document.querySelector('form') ?? {}).some((it) => it.startsWith('__react')),
      )
    }
    return pages[chat]
  }

  /** Gives the status of the request that `act` makes, and the assistant's message as the page shows it. */
  async function answered(chat, act) {
    const page = pages[chat]
    const [response] = await Promise.all([page.waitForResponse('**/api/chat'), act(page)])
    chatIds[chat] = response.request().postDataJSON().id
    await page.locator('main[data-status=ready], main[data-status=error]').waitFor()
    const last = page.locator('p').last()
    const text = (await last.getAttribute('class')) === 'assistant' ? await last.textContent() : ''
    return { status: response.status(), text, shown: await page.locator('main').getAttribute('data-status') }
  }

  async function ask(who, chat, { question, workspace, language }) {
    const page = await open(who, chat)
    for (const [label, value] of Object.entries({ Workspace: workspace, Language: language, Question: question })) {
      await page.getByLabel(label).fill(value)
    }
    return answered(chat, () => page.getByLabel('Question').press('Enter'))
  }
  return { open, ask, answered, chatIds }
}
