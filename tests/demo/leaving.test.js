// Back, reload and the other ways to leave something that is open or typed.
import { expect, test } from 'vitest'
import { ask, button, edit, has, shows, usePage } from './page.js'

const open = usePage()
const REVOKED = 'Access is revoked'

const dialogsAre = (page, ids) =>
  expect.poll(() => page.locator('dialog[open]').evaluateAll((all) => all.map(({ id }) => id))).toEqual(ids)

const goBack = (page) => page.evaluate(() => history.back())

async function openEditor(page) {
  await button(page, 'Access and settings').click()
  await button(page, 'Edit Holiday policy').click()
}

/** Opens the page at one story and goes on to another, so that Back has somewhere to go. */
async function openSecondStory(options) {
  const page = await open('#tenant', options)
  await page.getByRole('link', { name: REVOKED }).click()
  await shows(page, { story: REVOKED })
  return page
}

test('Back closes one dialog at a time and keeps the steps, and then leads to the story before', async () => {
  const page = await openSecondStory()
  await ask(page, 'ben', 'holiday')
  await openEditor(page)
  for (const left of [['controls'], []]) {
    await goBack(page)
    await dialogsAre(page, left)
    await shows(page, { story: REVOKED, request: has('holiday') })
  }
  await goBack(page)
  await shows(page, { story: has('Another tenant') })
})

test('Back closes a dialog on a page that was opened at that story', async () => {
  const page = await open()
  await button(page, 'Access and settings').click()
  await goBack(page)
  await dialogsAre(page, [])
  await shows(page, { story: has('salary') })
})

test('a dialog that was closed by its button, or by a reload, costs no press of Back', async () => {
  const page = await openSecondStory()
  const isRewound = () => expect.poll(() => page.evaluate(() => history.state)).toBe(null)
  await openEditor(page)
  await button(page, 'Cancel').click()
  await button(page, 'Close').click()
  await isRewound()
  await openEditor(page)
  await page.reload()
  await isRewound()
  await goBack(page)
  await shows(page, { story: has('Another tenant') })
})

test('a story that is chosen in the moment after a dialog closes is played', async () => {
  const page = await openSecondStory()
  await button(page, 'Access and settings').click()
  await page.evaluate(async () => {
    document.querySelector('#close-controls').click()
    await Promise.resolve()
    document.querySelector('[href="#upload"]').click()
  })
  await shows(page, { story: has('An upload') })
  await goBack(page)
  await shows(page, { story: REVOKED })
})

test.each([
  ['Delete', (page) => button(page, 'Delete').click()],
  ['Tab and Enter', (page) => page.keyboard.press('Tab').then(() => page.keyboard.press('Enter'))],
  ['Back', goBack],
  ['a jump back to another story', (page) => page.evaluate(() => history.go(-3))],
  ['an address with another story', (page) => page.evaluate(() => location.assign('#upload'))],
])('%s asks before text in the editor is lost, and Enter keeps it', async (_, leave) => {
  const page = await openSecondStory()
  await openEditor(page)
  await page.locator('#markdown').fill('A draft')
  for (let round = 0; round < 2; round++) {
    await page.locator('#markdown').focus()
    await leave(page)
    await dialogsAre(page, ['controls', 'editor', 'discard'])
    await page.keyboard.press('Enter')
    await dialogsAre(page, ['controls', 'editor'])
    await expect.poll(() => page.evaluate(() => history.state)).toEqual({ dialogs: 2 })
  }
  expect(await page.locator('#markdown').inputValue()).toBe('A draft')
  await shows(page, { story: REVOKED, before: undefined })
  await button(page, 'Save').click()
  await button(page, 'Close').click()
  await expect.poll(() => page.evaluate(() => [history.state, location.hash])).toEqual([null, '#revoked'])
  await shows(page, { story: REVOKED, before: has('is edited') })
})

test('a reload asks first if it would lose typed text, and not otherwise', async () => {
  const page = await open('', { expected: /^a dialog: $/ })
  const asked = []
  page.on('dialog', (dialog) => asked.push(dialog.type()))
  /** The page's own listener dismisses the question, so the page stays. */
  async function reloadAsks() {
    await page.evaluate(() => location.reload())
    await expect.poll(() => asked).toEqual(['beforeunload'])
    asked.length = 0
  }

  await ask(page, 'ben', 'holiday')
  await openEditor(page)
  await page.reload()
  expect(asked).toEqual([])

  await button(page, 'Ask your own').click()
  await page.locator('#question').fill('A draft')
  await reloadAsks()
  await button(page, 'Ask').click()

  await openEditor(page)
  await page.locator('#markdown').fill('A draft')
  await reloadAsks()
  await button(page, 'Cancel').click()
  await button(page, 'Discard').click()

  await edit(page, 'Holiday policy', 'Saved, in this page alone')
  await reloadAsks()
})

test('a question that was typed and not asked outlasts a change of story', async () => {
  const page = await open()
  await button(page, 'Ask your own').click()
  await page.locator('#question').fill('A draft')
  await page.getByRole('link', { name: 'Next story' }).click()
  await shows(page, { story: REVOKED })
  expect(await page.locator('#question:visible').inputValue()).toBe('A draft')
})
