import axe from 'axe-core'
import { describe, expect, test } from 'vitest'
import { ask, button, changeAndAskAgain, edit, has, shows, summaryInView, usePage, verdictsInView } from './page.js'

const open = usePage()
const NARROW = { width: 360, height: 640 }

/** Takes the page through every kind of verdict and every control, and calls `inspect` at each. */
async function walk(page, inspect) {
  await inspect('a leak')
  await page.getByRole('link', { name: 'The policy is updated' }).click()
  await page.getByText('The decision event').click()
  await button(page, 'Ask your own').click()
  await inspect('a stale answer, the form and the event')
  await changeAndAskAgain(page, async () => {
    await inspect('the controls')
    await button(page, 'Edit Holiday policy').click()
    await inspect('the editor')
    await page.keyboard.type('x')
    await page.keyboard.press('Escape')
    await inspect('the question before discarding')
    await page.keyboard.press('Escape')
    await button(page, 'Delete').click()
    await button(page, 'Discard and delete').click()
    await page.getByLabel('Take it down').check()
  })
  await shows(page, { mayread: { outcome: 'Blocked' } })
  await inspect('a refusal')
  await button(page, /^1 Chloe/).click()
  await inspect('an answer from before a change')
  for (const story of ['An upload costs no model call', 'The search index is out of date']) {
    await page.getByRole('link', { name: story }).click()
    await shows(page, { story })
    await inspect(story)
  }
  await button(page, 'Access and settings').click()
  await inspect('the controls of the index')
}

/** The page, or the parts of it, whose content is wider than they are. */
const sideways = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('html, dialog, .panes, article, pre, #trace > li')]
      .filter((it) => it.scrollWidth > it.clientWidth)
      .map((it) => it.id || it.className || it.tagName),
  )

describe.each([
  ['wide', { width: 1280, height: 800 }],
  ['360 px', NARROW],
])('%s', (_, viewport) => {
  test.each(['light', 'dark'])('and %s, axe finds no violation and nothing scrolls sideways', async (colorScheme) => {
    const page = await open('', { viewport, colorScheme })
    await page.evaluate(axe.source)
    const background = await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor)
    expect(Number(background.match(/\d+/)) < 128).toBe(colorScheme === 'dark')
    await walk(page, async (state) => {
      // To preload, axe would fetch the style sheet, which the page's policy forbids.
      const { violations } = await page.evaluate(() => window.axe.run({ preload: false }))
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`))
      expect({ state, found, sideways: await sideways(page) }).toEqual({ state, found: [], sideways: [] })
    })
  })
})

test('at 360 px, long words without a break push nothing sideways', async () => {
  const page = await open('#shared', { viewport: NARROW })
  const word = 'W'.repeat(140)
  await changeAndAskAgain(page, async () => {
    await edit(page, 'Battery incident review', `# ${word}\n\nThe battery fault ${word}`)
    expect(await sideways(page)).toEqual([])
  })
  await ask(page, 'ben', `battery ${word}`)
  await shows(page, { request: has(word), mayread: { text: has(word) } })
  expect(await sideways(page)).toEqual([])
})

test('at 360 px with text at 200%, the counts wrap and nothing is cut off', async () => {
  const page = await open('', { viewport: NARROW })
  await page.evaluate(() => document.documentElement.style.setProperty('font-size', '200%'))
  await walk(page, async (state) => expect({ state, sideways: await sideways(page) }).toEqual({ state, sideways: [] }))
})

test('at 360 px, a chosen story comes into view, and so do its verdicts while the form is open', async () => {
  const page = await open('', { viewport: NARROW })
  for (const name of ['Access is revoked', 'Next story']) {
    await page.getByRole('link', { name }).click()
    const top = async () => Math.abs((await page.locator('#story-title').boundingBox()).y)
    await expect.poll(top, { timeout: 30_000 }).toBeLessThan(50)
  }
  await ask(page, 'ben', 'holiday')
  await shows(page, { request: has('holiday') })
  expect(await summaryInView(page)).toBe('Ordinary cache Safe (miss) mayread Safe (miss)')
  await page.getByRole('link', { name: 'Next story' }).click()
  await shows(page, { story: 'The policy is updated' })
  expect(await summaryInView(page)).toBe('Ordinary cache Stale (hit) mayread Safe (miss)')
})

test.each(['salary', 'revoked', 'tenant', 'updated', 'granted', 'shared', 'wording', 'tool', 'upload'])(
  'at 360 px, the link #%s opens with its step and both verdicts in view',
  async (id) => {
    const page = await open(`#${id}`, { viewport: NARROW })
    expect(await summaryInView(page)).toMatch(
      /^Ordinary cache (Leak|Stale|Safe) \((hit|miss)\) mayread Safe \((hit|miss)\)$/,
    )
  },
)

test('at 360 px, the link #index opens with the stopped prompt in view, and its card in the row', async () => {
  const page = await open('#index', { viewport: NARROW })
  expect(await summaryInView(page)).toBe('Ordinary cache Leak (miss) mayread Stopped')
  const { x, width } = await page.locator('#stories [aria-current]').boundingBox()
  expect([x > 0, x + width < NARROW.width]).toEqual([true, true])
})

test('at 360 px, the page opens at its top without a link to a story, and has both verdicts in view', async () => {
  const page = await open('', { viewport: NARROW })
  expect(await summaryInView(page)).toBe('Ordinary cache Leak (hit) mayread Safe (miss)')
  expect(await page.evaluate(() => scrollY)).toBe(0)
})

test.each([
  [320, 568],
  [360, 640],
  [640, 360],
  [768, 600],
  [1024, 600],
  [1366, 657],
])(
  'at %i by %i, both verdicts are in view on opening and in each story, whatever the form holds',
  async (width, height) => {
    const page = await open('', { viewport: { width, height } })
    await verdictsInView(page)
    const titles = await page.locator('#stories a').allInnerTexts()
    for (const [position, story] of titles.slice(1).entries()) {
      if (await page.locator('#ask').isHidden()) await button(page, 'Ask your own').click()
      // A typed question keeps the form open.
      if (position === 4) await page.locator('#question').fill('A draft')
      await page.getByRole('link', { name: 'Next story' }).click()
      await shows(page, { story })
      await verdictsInView(page)
    }
    await button(page, 'Access and settings').click()
    await button(page, '+15 min').click()
    await button(page, 'Close').click()
    await verdictsInView(page)
  },
)

test.each([360, 768])('at %i px, the settings come before the grid', async (width) => {
  const page = await open('', { viewport: { ...NARROW, width } })
  await button(page, 'Access and settings').click()
  const [last, grid] = [await page.getByLabel('Take it down').boundingBox(), await page.locator('#grid').boundingBox()]
  expect(last.y).toBeLessThan(Math.min(grid.y, NARROW.height))
})

test('the keyboard alone plays a story, asks, revokes, edits and asks again, with the focus in sight', async () => {
  const page = await open()
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  const focused = (locator) => locator.evaluate((it) => it === document.activeElement)
  async function tabTo(locator, key = 'Tab') {
    for (let presses = 0; presses < 20 && !(await focused(locator)); presses++) await press(key)
    expect(await focused(locator)).toBe(true)
    expect(await locator.evaluate((it) => getComputedStyle(it).outlineStyle)).toBe('solid')
  }

  await tabTo(page.getByRole('link', { name: 'Two colleagues' }))
  await press('Enter')
  await shows(page, { steps: ['Ben asks', 'Chloe asks'] })

  await tabTo(button(page, 'Ask your own'))
  await press('Enter', 'p', 'Tab')
  await page.keyboard.type('salary band')
  await press('Enter')
  await shows(page, { request: 'Priya (People, Fernwick Cycles) asks salary band', mayread: { text: has('£') } })

  await tabTo(button(page, 'Access and settings'), 'Shift+Tab')
  await press('Enter')
  await tabTo(button(page, 'Edit How pay works'))
  await press('Enter')
  await page.keyboard.type('# Pay\n')
  await tabTo(button(page, 'Save'))
  await press('Enter')
  expect(await focused(button(page, 'Edit Pay'))).toBe(true)
  await press('ArrowUp', 'ArrowDown', 'ArrowRight', 'Space')
  expect(await page.locator('#last-change').innerText()).toBe('Priya loses access to “Salary bands”.')
  await tabTo(button(page, 'Ask again as Priya'))
  await press('Enter')
  await shows(page, { ordinary: { verdict: has('Leak') }, mayread: { text: expect.not.stringContaining('£') } })
  expect(await focused(button(page, 'Access and settings'))).toBe(true)
  expect(await page.locator('#status').textContent()).toContain('Ordinary cache: Leak. mayread: Safe.')

  await press('Enter', 'Escape')
  await tabTo(button(page, '1 Ben asks'))
  await press('Space')
  await shows(page, { request: has('Ben (Engineering') })
  expect(await focused(page.getByRole('button', { pressed: true }))).toBe(true)
})
