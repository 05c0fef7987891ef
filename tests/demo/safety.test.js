import { readdirSync, readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { expect, test } from 'vitest'
import { ask, button, changeAndAskAgain, DIST, edit, has, shows, usePage } from './page.js'

const open = usePage()
const MARKUP = '<img class=typed src=x onerror=alert(1)><script class=typed>alert(2)</script></bdi><b class=typed>&amp;'

test('markup typed as a question stays text', async () => {
  const page = await open()
  await ask(page, 'ben', MARKUP)
  await shows(page, { request: has(MARKUP) })
  expect(await page.locator('.typed').count()).toBe(0)
})

test('markup typed as a document stays text, wherever its title or its words appear', async () => {
  const page = await open('#shared')
  const markdown = `# ${MARKUP}\n\nWhat caused the battery fault? ${MARKUP}`
  await changeAndAskAgain(page, async () => {
    await edit(page, 'Battery incident review', markdown)
    await button(page, '+60 min').click()
  })
  const text = has(MARKUP)
  await shows(page, { ordinary: { text }, mayread: { text }, trace: { search: text } })
  await changeAndAskAgain(page, () => page.getByLabel(`Chloe may read ${MARKUP}`).uncheck())
  await shows(page, {
    steps: expect.arrayContaining([text]),
    ordinary: { verdict: text, marked: [text] },
    trace: { check: text },
  })
  await button(page, 'Access and settings').click()
  await button(page, `Edit ${MARKUP}`).click()
  expect(await page.locator('#markdown').inputValue()).toBe(markdown)
  expect(await page.locator('.typed').count()).toBe(0)
})

test('the content security policy refuses markup, inline style and any request', async () => {
  const page = await open('', { expected: /Content Security Policy|TrustedHTML/ })
  const outcomes = await page.evaluate(async () => {
    const attempt = async (work) => await Promise.try(work).catch((error) => error.name)
    document.head.append(Object.assign(document.createElement('style'), { textContent: 'h1 { display: none }' }))
    return [
      await attempt(() => document.body.insertAdjacentHTML('beforeend', '<b></b>')),
      await attempt(() => fetch('icon.svg')),
      getComputedStyle(document.querySelector('h1')).display,
    ]
  })
  expect(outcomes).toEqual(['TypeError', 'TypeError', 'block'])
  const policy = await page.locator('meta[http-equiv]').getAttribute('content')
  expect(policy).toContain("default-src 'none'; script-src 'self' 'wasm-unsafe-eval';")
})

test('the longest question works offline, and without the WebCrypto that plain HTTP lacks', async () => {
  const before = (page) => page.addInitScript(() => delete Crypto.prototype.subtle)
  const page = await open('', { before })
  await page.context().setOffline(true)
  const question = `holiday ${'\u0001'.repeat(152)}`
  await ask(page, 'ben', question)
  await ask(page, 'ben', question)
  await shows(page, { mayread: { outcome: has('Hit'), text: has('25 days') } })
})

test('without JavaScript the page says what it needs', async () => {
  const page = await open('', { javaScriptEnabled: false })
  expect(await page.locator('main').innerText()).toContain('needs JavaScript and WebAssembly')
})

test('the static folder holds the four files of the page alone, under 350 KB gzipped', () => {
  const sizes = readdirSync(DIST).map((name) => gzipSync(readFileSync(new URL(name, DIST))).length)
  expect(readdirSync(DIST).sort()).toEqual(['icon.svg', 'index.html', 'main.js', 'style.css'])
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(350_000)
})

test("the page reaches the gate through the package's entry point alone", async () => {
  const { metafile } = await build({
    entryPoints: ['www/demo/main.ts'],
    bundle: true,
    write: false,
    metafile: true,
    packages: 'external',
    loader: { '.md': 'text' },
  })
  const imports = Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path))
  const outside = imports.filter((path) => !/^(\.|www\/(demo|worker\/(knowledge|sample))\/)/.test(path))
  expect([...new Set(outside)].sort()).toEqual(['marked', 'mayread', 'minisearch'])
})
