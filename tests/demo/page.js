import { readFile } from 'node:fs/promises'
import { extname } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { launchChromium } from '../support/browser.js'
import { listen } from '../support/server.js'

export const DIST = new URL('../../www/demo/dist/', import.meta.url)

const SUB_PATH = '/some/sub-path/'
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' }

/** The built page as a plain file server gives it, under a sub-path and with nothing above that. */
export async function serveFiles() {
  const server = await listen(async ({ url }, response) => {
    const name = url.startsWith(SUB_PATH) ? url.slice(SUB_PATH.length) || 'index.html' : 'absent'
    const body = await readFile(new URL(name, DIST)).catch(() => undefined)
    response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(name)] ?? 'text/plain' }).end(body)
  })
  return { ...server, url: server.url + SUB_PATH }
}

/**
 * Starts Chromium and a server for a test file, and gives the function that opens the page.
 * A test fails if its page logs a warning or an error, opens an alert, or asks for anything but its own files.
 */
export function usePage(serve = serveFiles) {
  let browser, server
  beforeAll(async () => {
    browser = await launchChromium()
    server = await serve()
  })
  afterAll(() => Promise.all([browser?.close(), server?.stop()]))

  return async function open(hash = '', { before, expected = /^$/, ...options } = {}) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, reducedMotion: 'reduce', ...options })
    page.setDefaultTimeout(60_000)
    const problems = []
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && problems.push(message.text()))
    page.on('pageerror', (error) => problems.push(error.message))
    page.on('dialog', (dialog) => dialog.dismiss(problems.push(`a dialog: ${dialog.message()}`)))
    const folder = new URL('.', server.url).href
    page.on('request', (request) => request.url().startsWith(folder) || problems.push(`a request: ${request.url()}`))
    onTestFinished(async () => {
      await page.close()
      expect(problems.filter((problem) => !expected.test(problem))).toEqual([])
    })
    await before?.(page)
    await page.goto(server.url + hash)
    if (options.javaScriptEnabled !== false) await page.locator('#demo').waitFor()
    return page
  }
}

/** What the page shows, as a reader takes it in. */
export function read(page) {
  return page.evaluate(() => {
    // biome-ignore lint/performance/useDomNodeTextContent: text that is not rendered must not count
    const seen = (element) => element.innerText.replace(/\s+/g, ' ').trim()
    const texts = (selector) => [...document.querySelectorAll(selector)].map(seen)
    const side = (id) => ({
      outcome: texts(`${id} .outcome`)[0],
      verdict: texts(`${id} .verdict`)[0],
      text: texts(`${id} blockquote, ${id} .nothing`).join(' '),
      marked: texts(`${id} mark`),
      notes: texts(`${id} figcaption b`),
      call: texts(`${id} .call`)[0],
      counts: texts(`${id} .counts div`).join(', '),
    })
    const [lookup, check, search, model, outcome] = texts('#trace > li')
    return {
      story: texts('#story-title')[0],
      request: texts('#request p').join(' '),
      steps: texts('#steps li').map((text) => text.replace(/^\d+ /, '')),
      before: document.querySelector('#before').hidden ? undefined : texts('#before p')[0],
      restart: texts('#restart')[0],
      ordinary: side('#ordinary'),
      mayread: side('#mayread'),
      trace: { lookup, check, search, model, outcome },
    }
  })
}

export const shows = (page, expected) => expect.poll(() => read(page), { timeout: 30_000 }).toMatchObject(expected)

export const isInView = (locator) =>
  locator.evaluate((it) => it.getBoundingClientRect().top >= -1 && it.getBoundingClientRect().bottom <= innerHeight + 1)

/** Waits until the step that is shown and the summary of both verdicts are on the screen, and gives that summary. */
export async function summaryInView(page) {
  const seen = () => Promise.all(['#steps [aria-pressed=true]', '#summary'].map((it) => isInView(page.locator(it))))
  await expect.poll(seen, { timeout: 30_000 }).toEqual([true, true])
  return (await page.locator('#summary').innerText()).replace(/\s+/g, ' ')
}

/** Waits until both verdicts are on the screen: in their summary if the screen is narrow, and else in the answers. */
export async function verdictsInView(page) {
  const verdicts = (await page.locator('#summary').isVisible()) ? '#summary p' : '.verdict'
  const seen = async () => Promise.all((await page.locator(verdicts).all()).map(isInView))
  await expect.poll(seen, { timeout: 30_000 }).toEqual([true, true])
}

/** The counts under an answer, as `read` gives them. */
export const counts = ({ hits = 0, searches, modelCalls, stale = 0, leaks = 0 }) =>
  `Hits ${hits}, Searches ${searches}, Model calls ${modelCalls}, Stale ${stale}, Leaks ${leaks}`

export const has = (text) => expect.stringContaining(text)

export const button = (page, name) => page.getByRole('button', { name, exact: typeof name === 'string' })

export async function ask(page, person, question) {
  if (await page.locator('#ask').isHidden()) await button(page, 'Ask your own').click()
  await page.locator('#person').selectOption(person)
  await page.locator('#question').fill(question)
  await button(page, 'Ask').click()
}

/** Opens the controls, makes a change, and repeats the request that is shown. */
export async function changeAndAskAgain(page, change) {
  await button(page, 'Access and settings').click()
  await change()
  await button(page, /^Ask again as/).click()
}

export async function edit(page, title, markdown) {
  await button(page, `Edit ${title}`).click()
  await page.locator('#markdown').fill(markdown)
  await button(page, 'Save').click()
}
