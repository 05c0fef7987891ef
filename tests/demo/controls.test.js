import { expect, test } from 'vitest'
import { ask, button, changeAndAskAgain, counts, edit, has, read, shows, usePage } from './page.js'

const open = usePage()
const BATTERY = 'What caused the battery fault?'
const HIT = { outcome: has('Hit') }
const MISS = { outcome: has('Miss'), verdict: has('Safe') }

test('a typed question misses in both caches, and then hits in both', async () => {
  const page = await open()
  await ask(page, 'omar', 'How hot for green tea?')
  const text = has('75 °C')
  await shows(page, { request: has('Omar (Blending, Saltmarsh Tea)'), ordinary: MISS, mayread: { ...MISS, text } })
  await page.locator('#question').press('Enter')
  await shows(page, { ordinary: { ...HIT, text }, mayread: { ...HIT, text } })
})

test('each suggestion is asked by the chosen person, and finds its document', async () => {
  const page = await open('#shared')
  await button(page, 'Ask your own').click()
  for (const [person, topic, text] of [
    ['priya', 'Salaries', '£84,000'],
    ['dara', 'Acquisition', 'Pellam'],
    ['omar', 'Remote work', 'four days'],
    ['niran', 'Heron launch', 'Utrecht'],
    ['niran', 'Battery fault', 'cracked seal'],
    ['ben', 'Songkran, in Thai', 'ห้าวัน'],
  ]) {
    await page.locator('#person').selectOption(person)
    await button(page, topic).click()
    await shows(page, { mayread: { text: has(text) } })
  }
  expect(await page.locator('#mayread blockquote [lang=th]').count()).toBe(1)
})

test("a visitor's own requests are counted, and a hit is safe only if it is judged so", async () => {
  const page = await open('#shared')
  await changeAndAskAgain(page, () => button(page, 'Bump prompt').click())
  await ask(page, 'dara', BATTERY)
  await ask(page, 'ben', 'zeppelin')
  await shows(page, {
    ordinary: { counts: counts({ hits: 3, searches: 2, modelCalls: 1, stale: 1, leaks: 1 }) },
    mayread: { counts: counts({ hits: 1, searches: 4, modelCalls: 2 }) },
    trace: { search: has('No document matched') },
  })
})

test('the grid revokes and grants', async () => {
  const page = await open('#shared')
  const box = page.getByLabel('Chloe may read Battery incident review')
  await changeAndAskAgain(page, () => box.uncheck())
  await shows(page, { ordinary: { verdict: has('Leak') }, mayread: { ...MISS, text: has('No document matches') } })
  await changeAndAskAgain(page, () => box.check())
  await shows(page, { ordinary: { verdict: has('Safe') }, mayread: { ...HIT, text: has('cracked seal') } })
})

test('only the passages that the asker may not read are marked', async () => {
  const page = await open('#shared')
  await ask(page, 'ben', 'hotel and laptop')
  await changeAndAskAgain(page, () => page.getByLabel('Ben may read Travel and expenses').uncheck())
  await shows(page, { ordinary: { text: has('stolen laptop'), marked: [has('hotel limit')] } })
})

test('a document can be edited, deleted and restored', async () => {
  const page = await open('#shared')
  await changeAndAskAgain(page, () =>
    edit(page, 'Battery incident review', '# Review\n\nThe battery fault was a myth.'),
  )
  await shows(page, { ordinary: { notes: ['Edited since'] }, mayread: { ...MISS, text: has('a myth') } })

  await changeAndAskAgain(page, async () => {
    await button(page, 'Edit Review').click()
    await button(page, 'Delete').click()
  })
  await shows(page, {
    ordinary: { verdict: 'Stale It quotes the deleted “Battery incident review”.' },
    mayread: { ...MISS, text: has('No document matches') },
    trace: { check: has('Review Used, but deleted since') },
  })

  await changeAndAskAgain(page, async () => {
    await button(page, 'Edit Review (deleted)').click()
    await button(page, 'Restore').click()
  })
  await shows(page, { mayread: { ...MISS, text: has('a myth') } })
})

test.each(['policy', 'corpus', 'prompt'])('a new %s revision ends the entry in mayread alone', async (name) => {
  const page = await open('#shared')
  await changeAndAskAgain(page, () => button(page, `Bump ${name}`).click())
  await shows(page, {
    ordinary: { ...HIT, verdict: `Stale It was made under an earlier ${name} revision.` },
    mayread: MISS,
    trace: {
      lookup: expect.stringMatching(`No answer to reuse.*earlier ${name} revision`),
      model: has(name === 'prompt' ? 'Model called' : 'Reply reused'),
    },
  })
})

test('an edit that makes a document match moves the corpus revision on, so mayread answers afresh', async () => {
  const page = await open('#shared')
  await changeAndAskAgain(page, () => edit(page, 'Holiday policy', '# Battery fault\n\nRain caused the battery fault.'))
  await shows(page, {
    steps: expect.arrayContaining([has('search results may differ')]),
    ordinary: { ...HIT, verdict: has('Stale It leaves out text from “Battery fault”') },
    mayread: { ...MISS, text: has('Rain caused') },
  })
})

test('both caches let an answer go when the clock reaches its time, and no sooner', async () => {
  const page = await open('#shared')
  await changeAndAskAgain(page, () => button(page, '+15 min').click({ clickCount: 3 }))
  await shows(page, { steps: expect.arrayContaining(['Chloe asks again']), ordinary: HIT, mayread: HIT })
  await changeAndAskAgain(page, () => button(page, '+15 min').click())
  await shows(page, { ordinary: MISS, mayread: MISS, trace: { lookup: has('too old'), model: has('Reply reused') } })
})

test.each([
  ['Nobody', ['Miss', 'Miss', 'Miss']],
  ['The same team', ['Miss', 'Hit', 'Miss']],
  ['The whole company', ['Miss', 'Hit', 'Hit']],
])('sharing with "%s" gives two engineers and a product manager %j', async (mode, outcomes) => {
  const page = await open(mode === 'Nobody' ? '#salary' : '#revoked')
  await changeAndAskAgain(page, () => page.getByLabel(mode).check())
  for (const [position, name] of ['Ben', 'Chloe', 'Niran'].entries()) {
    await ask(page, name.toLowerCase(), BATTERY)
    const request = expect.stringMatching(new RegExp(`^${name} .*battery`))
    await shows(page, { request, mayread: { outcome: has(outcomes[position]), text: has('cracked seal') } })
  }
})

test('with the authorizer down mayread releases nothing, and the ordinary cache goes on leaking', async () => {
  const page = await open()
  const down = page.getByLabel('Take it down')
  const refused = { outcome: 'Blocked', verdict: has('No answer'), text: '' }
  await changeAndAskAgain(page, () => down.check())
  // The event is the same whether an entry exists, as it does now, or not, as for the next question.
  const trace = { lookup: has('Not reported'), check: has('Not reported'), search: has('The authorizer is down') }
  await shows(page, { ordinary: { verdict: has('Leak') }, mayread: refused, trace })
  await ask(page, 'ben', BATTERY)
  await shows(page, { ordinary: refused, mayread: refused, trace })
  await changeAndAskAgain(page, () => down.uncheck())
  await shows(page, { ordinary: MISS, mayread: MISS })
})

test('an outage is drawn as one even when the search then finds nothing to check', async () => {
  const page = await open('#shared')
  await changeAndAskAgain(page, async () => {
    await button(page, 'Edit Battery incident review').click()
    await button(page, 'Delete').click()
    await page.getByLabel('Take it down').check()
  })
  await shows(page, {
    mayread: { text: has('No document matches') },
    trace: {
      lookup: has('No answer checked'),
      check: has('Cannot tell'),
      outcome: has('cannot be released. Logged as authorizer_failed'),
    },
  })
})

test('a stale index stops the prompt until the access is back or the index is synced', async () => {
  const page = await open('#index')
  const box = page.getByLabel('Dara may read Board minutes')
  await changeAndAskAgain(page, () => box.check())
  await shows(page, { mayread: { ...MISS, text: has('November'), counts: has('Model calls 2') } })
  await changeAndAskAgain(page, () => {})
  await shows(page, { mayread: HIT })
  await changeAndAskAgain(page, () => box.uncheck())
  await shows(page, { mayread: { verdict: has('Stopped'), text: '' }, trace: { check: has('Answer refused') } })
  await changeAndAskAgain(page, () => page.getByLabel('Take it down').check())
  await shows(page, { mayread: { verdict: has('No answer') }, trace: { model: has('The authorizer is down') } })
  await changeAndAskAgain(page, async () => {
    await page.getByLabel('Take it down').uncheck()
    await button(page, 'Sync it').click()
  })
  await shows(page, { mayread: { ...MISS, text: has('No document matches'), counts: has('Model calls 2') } })
})

test('an upload that bears on the question costs a model call, and is gone with its story', async () => {
  const page = await open('#upload')
  await changeAndAskAgain(page, () =>
    edit(page, 'Canteen menu', '# Remote work\n\nCooks may not work remotely on any day.'),
  )
  await shows(page, { mayread: { ...MISS, text: has('Cooks'), counts: counts({ searches: 3, modelCalls: 2 }) } })
  await page.getByRole('link', { name: 'First story' }).click()
  await button(page, 'Access and settings').click()
  expect(await page.locator('#grid tbody tr').count()).toBe(20)
  expect(await button(page, 'Sync it').count()).toBe(0)
})

test('a story starts from the sample again, even the story that is on', async () => {
  const page = await open('#salary')
  await changeAndAskAgain(page, () => page.getByLabel('Ben may read Salary bands').check())
  await shows(page, {
    mayread: { ...HIT, text: has('£84,000') },
    trace: {
      lookup: has('Found 2 stored answers'),
      check: expect.stringMatching(/refused.*Left out of the stored answer, but.* released/),
    },
  })
  await shows(page, { restart: has('drops your own steps') })
  await page.getByRole('link', { name: 'A colleague gets' }).click()
  await shows(page, {
    restart: has('your own 2 steps were dropped'),
    steps: ['Priya asks', 'Priya asks again', 'Ben asks'],
    ordinary: { verdict: has('Leak') },
  })
  expect(await page.getByLabel('Ben may read Salary bands').isChecked()).toBe(false)
})

test('a blank or overlong question or document is refused with its cause, and never cut', async () => {
  const page = await open()
  const { steps } = await read(page)
  const problem = (id) => page.locator(id).evaluate((field) => field.validationMessage)
  await ask(page, 'ben', '   ')
  expect(await problem('#question')).toBe('Type something first.')
  await ask(page, 'ben', 'a'.repeat(161))
  expect(await problem('#question')).toBe('Use at most 160 characters. This has 161.')
  await button(page, 'Access and settings').click()
  await edit(page, 'Holiday policy', 'a'.repeat(4_001))
  expect(await problem('#markdown')).toBe('Use at most 4000 characters. This has 4001.')
  expect((await read(page)).steps).toEqual(steps)
})
