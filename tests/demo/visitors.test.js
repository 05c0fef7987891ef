// What a new visitor does, off the stories' path.
import { expect, test } from 'vitest'
import { ask, button, changeAndAskAgain, edit, has, read, shows, usePage } from './page.js'

const open = usePage()
const NARROW = { width: 360, height: 640 }

const isInView = (locator) =>
  locator.evaluate((it) => it.getBoundingClientRect().top >= -1 && it.getBoundingClientRect().bottom <= innerHeight + 1)

test('a question with a typo finds its passage, and one that no document covers says so', async () => {
  const page = await open()
  for (const [person, question, text, verdict] of [
    ['dara', 'what did the board decide about the aquisition', '£4.1 million', 'may read all of this'],
    ['ben', 'whats my holiday allowance', '25 days', 'may read all of this'],
    ['ben', 'how many sick days do i get', 'No document matches', 'nothing to leak'],
    ['ben', 'revenue forcast', 'No document matches', 'Ben may not read it'],
  ]) {
    await ask(page, person, question)
    await shows(page, { request: has(question), mayread: { text: has(text), verdict: has(verdict) } })
  }
  expect((await read(page)).steps).toContain('Ben asks “revenue forcast”')
})

test('a document that is deleted and restored is back in the next answer', async () => {
  const page = await open('#granted')
  for (const [title, action, text] of [
    ['Edit Heron launch plan', 'Delete', expect.not.stringContaining('14 September')],
    ['Edit Heron launch plan (deleted)', 'Restore', has('14 September')],
  ]) {
    await changeAndAskAgain(page, async () => {
      await button(page, title).click()
      await button(page, action).click()
    })
    await shows(page, { before: undefined, mayread: { verdict: has('Safe'), text } })
  }
})

test.each([
  ['Save', ['“Holiday policy” is edited']],
  ['Cancel', []],
])('a double click on %s is one action, whatever lies beneath', async (name, steps) => {
  const page = await open('#shared')
  await button(page, 'Access and settings').click()
  for (const share of [0.1, 0.5, 0.9]) {
    const before = (await read(page)).steps
    await button(page, 'Edit Holiday policy').dblclick()
    const { width } = await button(page, name).boundingBox()
    await button(page, name).dblclick({ position: { x: share * width, y: 10 } })
    await shows(page, { steps: [...before, ...steps] })
  }
})

test('after a revocation and Close, the answers are marked as from before it', async () => {
  const page = await open('#shared')
  await button(page, 'Access and settings').click()
  await page.getByLabel('Chloe may read Battery incident review').uncheck()
  await button(page, 'Close').click()
  await shows(page, { before: has('Chloe loses access'), mayread: { verdict: has('At that time Chloe could') } })
  await button(page, 'Ask it now').click()
  await shows(page, { before: undefined, ordinary: { verdict: has('Leak') }, mayread: { text: has('No document') } })
})

test('a question that was typed before the settings were opened is the one that they ask', async () => {
  const page = await open()
  await button(page, 'Ask your own').click()
  await page.locator('#question').fill('revenue forecast')
  await button(page, 'Access and settings').click()
  await page.getByLabel('Ben may read Revenue forecast').check()
  await button(page, 'Ask your question as Ben').click()
  await shows(page, { request: has('revenue forecast'), mayread: { text: has('£18.2 million') } })
})

test('on a short screen, "Next story" stays under the pointer', async () => {
  const page = await open('', { viewport: { width: 1366, height: 657 } })
  const { x, y } = await page.getByRole('link', { name: 'Next story' }).boundingBox()
  for (const story of ['Access is revoked', 'Another tenant asks the same', 'The policy is updated']) {
    await page.mouse.click(x + 20, y + 10)
    await shows(page, { story })
  }
})

test.each(['salary', 'revoked', 'granted', 'tool'])(
  'at 360 px, each step of #%s brings both verdicts into view, and the focus too',
  async (id) => {
    const page = await open(`#${id}`, { viewport: NARROW })
    for (const step of await page.locator('#steps button').all()) {
      await step.click()
      const seen = () =>
        Promise.all(['#ordinary .verdict', '#mayread .verdict'].map((it) => isInView(page.locator(it))))
      await expect.poll(seen, { timeout: 30_000 }).toEqual([true, true])
      const { top, bottom } = await page.evaluate(() => document.activeElement.getBoundingClientRect().toJSON())
      expect([bottom > 0, top < NARROW.height]).toEqual([true, true])
    }
  },
)

test('a document with a subheading and a list answers with its text', async () => {
  const page = await open()
  await changeAndAskAgain(page, () =>
    edit(page, 'Holiday policy', '# Visitors\n\n## Parking\n\nYou may use:\n\n- the yard\n- the street'),
  )
  await ask(page, 'ben', 'where can i park')
  await shows(page, { mayread: { text: 'Parking: You may use: the yard; the street' } })
})
