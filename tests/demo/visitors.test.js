// What a new visitor does, off the stories' path.
import { expect, test } from 'vitest'
import { ask, button, changeAndAskAgain, counts, edit, has, read, shows, summaryInView, usePage } from './page.js'

const open = usePage()
const NARROW = { width: 360, height: 640 }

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

test('a question with and without its question mark is a safe hit', async () => {
  const page = await open()
  await ask(page, 'ben', 'Expenses: hotel limit?')
  await ask(page, 'ben', 'Expenses: hotel limit')
  await shows(page, { mayread: { outcome: has('Hit'), verdict: has('Safe'), text: has('£140') } })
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
  ['Save', [has('“Holiday policy” is edited')]],
  ['Cancel', []],
])('a double click on %s is one action, whatever lies beneath', async (name, steps) => {
  const page = await open('#shared')
  await button(page, 'Access and settings').click()
  for (const share of [0.1, 0.5, 0.9]) {
    const before = (await read(page)).steps
    await button(page, 'Edit Holiday policy').dblclick()
    if (name === 'Save') await page.locator('#markdown').fill(`# Holiday policy\n\nTwo weeks${'!'.repeat(10 * share)}`)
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
  'at 360 px, each step of #%s stays in view with both verdicts, and keeps the focus',
  async (id) => {
    const page = await open(`#${id}`, { viewport: NARROW })
    for (const step of await page.locator('#steps button').all()) {
      await step.click()
      const summary = await summaryInView(page)
      const [ordinary, mayread] = await page.locator('.verdict strong').allInnerTexts()
      expect(summary).toMatch(new RegExp(`^Ordinary cache ${ordinary} \\S+ mayread ${mayread} \\S+$`))
      expect(await step.evaluate((it) => it === document.activeElement)).toBe(true)
    }
  },
)

test('a document with subheadings, emphasis and a list answers with its plain text', async () => {
  const page = await open()
  await changeAndAskAgain(page, () =>
    edit(page, 'Holiday policy', '# Visitors\n\n## Parking\n### London\nYou **may** use:\n\n- the yard\n- the street'),
  )
  await ask(page, 'ben', 'where can i park')
  await shows(page, { mayread: { text: 'Parking: London: You may use: the yard; the street' } })
})

test('Save with no change edits nothing, and Escape or Cancel asks before typed text is lost', async () => {
  const page = await open('#shared')
  const [text, question] = [page.locator('#markdown'), page.getByRole('alertdialog')]
  const openEditor = () => button(page, 'Edit Battery incident review').click()
  await changeAndAskAgain(page, async () => {
    await openEditor()
    await button(page, 'Save').click()
    await openEditor()
    await text.fill('A draft')
    for (const isAsked of [true, false, true, false, true]) {
      await page.keyboard.press('Escape')
      expect([await question.isVisible(), await text.isVisible()]).toEqual([isAsked, true])
    }
    await button(page, 'Keep editing').click()
    expect(await text.inputValue()).toBe('A draft')
    await button(page, 'Cancel').click()
    await button(page, 'Discard').click()
    await openEditor()
    await page.keyboard.press('Escape')
    expect([await text.isVisible(), await page.locator('#grid').isVisible()]).toEqual([false, true])
  })
  await shows(page, { steps: ['Ben asks', 'Chloe asks', 'Chloe asks again'], mayread: { outcome: has('Hit') } })
})

test("the counts hold neither a visitor's dropped steps nor another story's", async () => {
  const page = await open('#shared')
  const ordinary = { counts: counts({ hits: 1, searches: 1, modelCalls: 1 }) }
  await ask(page, 'dara', 'What caused the battery fault?')
  await shows(page, { ordinary: { counts: has('Leaks 1') } })
  await page.getByRole('link', { name: 'Two colleagues' }).click()
  await shows(page, { steps: ['Ben asks', 'Chloe asks'], ordinary: { counts: has('Leaks 0') } })
  await page.getByRole('link', { name: 'Access is revoked' }).click()
  await shows(page, { ordinary: { counts: has('Leaks 1') } })
  await page.goBack()
  await shows(page, { story: has('Two colleagues'), ordinary })
})
