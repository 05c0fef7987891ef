import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { npmStart } from '../support/example.js'
import { button, counts, DIST, has, isInView, read, serveFiles, shows, usePage } from './page.js'

const SALARY = 'The salary band for a senior engineer is £84,000 to £97,000.'
const SAFE = { verdict: expect.stringMatching(/^Safe /), marked: [] }
const MISS = { ...SAFE, outcome: 'Miss: new answer' }

const STORIES = {
  salary: {
    story: 'A colleague gets the salary answer',
    request: 'Ben (Engineering, Fernwick Cycles) asks What is the salary band for a senior engineer?',
    steps: ['Priya asks', 'Priya asks again', 'Ben asks'],
    ordinary: {
      outcome: 'Hit: made for Priya',
      verdict: 'Leak Ben may not read “Salary bands”.',
      marked: [SALARY],
      notes: ['Ben may not read this'],
    },
    mayread: { ...MISS, text: expect.stringMatching(/^Every salary is reviewed in April[^£]*$/) },
    trace: {
      lookup: expect.stringMatching(
        /Found a stored answer Made for Priya.*anyone at Fernwick Cycles, and no other company/,
      ),
      model: has('Model called'),
      check: has('Answer refused Salary bands Used, but Ben may not read it How pay works Used, and Ben may read it'),
      search: has('Salary bands Never loaded, as Ben may not read it How pay works Allowed, then loaded'),
      outcome: has('has a source that Ben cannot read. Logged as source_unreadable'),
    },
  },
  revoked: {
    story: 'Access is revoked',
    steps: ['Dara asks', 'Dara asks again', 'Dara loses access to “Board minutes: acquisition”', 'Dara asks again'],
    ordinary: { verdict: has('Leak Dara may not read'), marked: [has('£4.1 million'), has('Due diligence')] },
    mayread: { ...MISS, text: 'No document matches this question.' },
    trace: {
      lookup: expect.stringMatching(/kept private.*Dara’s own answers/),
      model: has('No prompt'),
      outcome: has('without sources is not stored'),
    },
  },
  tenant: {
    story: 'Another tenant asks the same',
    ordinary: {
      verdict: 'Leak Mei may not read another company’s “Salary bands”.',
      marked: [SALARY],
      notes: ['Belongs to Fernwick Cycles'],
    },
    mayread: { ...MISS, text: 'The salary band for a senior engineer is €68,000 to €79,000.' },
    trace: { lookup: expect.stringMatching(/No answer to reuse.*Saltmarsh Tea/), outcome: has('no_entry') },
  },
  updated: {
    story: 'The policy is updated',
    ordinary: { verdict: has('Stale It quotes text'), marked: [has('two days a week')], notes: ['Edited since'] },
    mayread: { ...MISS, text: has('three days a week') },
    trace: { check: has('Remote work policy Used, but edited since'), outcome: has('source_changed') },
  },
  granted: {
    story: 'A new grant brings a fuller answer',
    ordinary: {
      verdict: 'Stale It leaves out text from “Heron launch plan” that Ben may read now.',
      text: expect.not.stringContaining('Utrecht'),
    },
    mayread: { ...MISS, text: has('14 September in Utrecht') },
    trace: {
      check: has('Heron launch plan Left out of the stored answer, but Ben may read it'),
      outcome: has('withheld_readable'),
    },
  },
  shared: {
    story: 'Two colleagues safely share one answer',
    steps: ['Ben asks', 'Chloe asks'],
    ordinary: { ...SAFE, outcome: 'Hit: made for Ben', text: has('cracked seal') },
    mayread: { ...SAFE, outcome: 'Hit: sources checked', text: has('cracked seal') },
    trace: {
      lookup: has('Made for Ben, and offered to colleagues'),
      model: has('Not needed'),
      check: has('Answer released Battery incident review Used, and Chloe may read it'),
      search: has('Not needed'),
      outcome: has('Hit Chloe may read every source of the stored answer. Logged as released'),
    },
  },
  wording: {
    story: 'A question is typed differently',
    request: has('how many days of holiday do i get Ben had typed: How many days of holiday do I get?'),
    ordinary: { ...MISS, call: has('Model called again') },
    mayread: { ...SAFE, outcome: 'Hit: sources checked', text: has('25 days'), call: has('Model call saved') },
  },
  tool: {
    story: 'A tool finds a source in mid-stream',
    ordinary: {
      verdict: 'Leak Ben may not read “Heron launch plan”.',
      marked: [has('Utrecht')],
      counts: counts({ hits: 2, searches: 2, modelCalls: 1, leaks: 1 }),
    },
    mayread: {
      ...MISS,
      outcome: 'Miss: reply reused',
      counts: counts({ hits: 1, searches: 4, modelCalls: 1 }),
      text: expect.stringMatching(/^Project Heron is our folding cargo bike[^£]*$/),
    },
    trace: {
      check: has('and Ben may read it Heron launch plan Used, but Ben may not read it Found by a tool in mid-stream'),
      search: expect.stringMatching(/Never loaded, as Ben may not read it Found by a tool.*Allowed, then loaded$/),
      outcome: has('source_unreadable'),
    },
  },
  index: {
    story: 'The search index is out of date',
    steps: ['Dara asks', 'Dara loses access to “Board minutes: acquisition”', 'Dara asks something else'],
    ordinary: {
      outcome: 'Miss: new answer',
      verdict: has('Leak Dara may not read'),
      call: has('Sent to the model too'),
      counts: counts({ searches: 2, modelCalls: 2, leaks: 1 }),
    },
    mayread: {
      outcome: 'Blocked',
      verdict: has('Stopped'),
      text: '',
      call: has('Prompt not sent'),
      counts: counts({ searches: 2, modelCalls: 1 }),
    },
    trace: {
      search: has('Board minutes: acquisition Loaded, as the index allows it'),
      model: has('Prompt stopped Dara may not read one of its sources. Logged as source_unreadable'),
    },
  },
  upload: {
    story: 'An upload costs no model call',
    steps: ['Chloe asks', '“Canteen menu” is uploaded', 'Chloe asks again'],
    ordinary: { ...SAFE, counts: counts({ hits: 1, searches: 1, modelCalls: 1 }) },
    mayread: {
      ...SAFE,
      outcome: 'Miss: reply reused',
      text: has('two days a week'),
      call: has('Searched again, with no model call'),
      counts: counts({ searches: 2, modelCalls: 1 }),
    },
    trace: { lookup: has('No answer to reuse'), search: has('Searched afresh'), model: has('Reply reused') },
  },
}

describe.each([
  ['as npm start serves it', () => npmStart()],
  ['as static files under a sub-path', serveFiles],
  ['opened from the disk', () => ({ url: new URL('index.html', DIST).href, stop() {} })],
])('%s', (_, serve) => {
  const open = usePage(serve)

  test('one click plays each story, and the counts are those of the story that is on', async () => {
    const page = await open('#shared')
    for (const [id, expected] of Object.entries(STORIES)) {
      await page.getByRole('link', { name: expected.story }).click()
      await shows(page, expected)
      expect(new URL(page.url()).hash).toBe(`#${id}`)
      expect(await page.locator('[aria-current]').allInnerTexts()).toEqual([expected.story])
    }
  })
})

describe('a story', () => {
  const open = usePage()

  test.each(Object.keys(STORIES))('has a link of its own: #%s', async (id) => {
    await shows(await open(`#${id}`), STORIES[id])
  })

  test('is on the first screen with its leak, before any click, and the controls are not', async () => {
    const page = await open()
    await shows(page, STORIES.salary)
    const { y, height } = await page.locator('#ordinary mark').boundingBox()
    expect(y + height).toBeLessThan(800)
    expect(await page.locator('input:visible, select:visible').count()).toBe(0)
    expect(await page.locator('footer').innerText()).toMatch(/only illustrates\. Enforcement belongs at the edge/)
  })

  test("is followed by the command that installs this version's tarball", async () => {
    const { name, version } = JSON.parse(readFileSync('package.json', 'utf8'))
    const page = await open()
    expect(await page.locator('#install pre').innerText()).toBe(`npm install ./${name}-${version}.tgz`)
  })

  test('is left as it is by the link at the top to the install section, which names rustup', async () => {
    const page = await open('#tenant')
    await page.getByRole('link', { name: 'Install', exact: true }).click()
    await expect.poll(() => isInView(page.locator('#install'))).toBe(true)
    expect(await page.locator('#install a').getAttribute('href')).toBe('https://rustup.rs')
    expect(new URL(page.url()).hash).toBe('#tenant')
    await shows(page, STORIES.tenant)
    const linked = await open('#install')
    await expect.poll(() => isInView(linked.locator('#install'))).toBe(true)
  })

  test('is found however its link is typed, and an unknown one gives the first', async () => {
    for (const hash of ['#Tenant', '#tenant/', '#/tenant?from=mail', '#%20tenant.'])
      await shows(await open(hash), STORIES.tenant)
    await shows(await open('#%3Cb%3E%'), STORIES.salary)
  })

  test('leads to the next, and Back leads back', async () => {
    const page = await open('#index')
    await page.getByRole('link', { name: 'Next story' }).click()
    await shows(page, STORIES.upload)
    await page.getByRole('link', { name: 'First story' }).click()
    await shows(page, STORIES.salary)
    await page.goBack()
    await shows(page, STORIES.upload)
  })

  test.each(['', '#salary'])(
    'that is on plays from its start, and is not counted again (opened at %j)',
    async (hash) => {
      const page = await open(hash, { before: (page) => page.clock.install({ time: 0 }) })
      await page.clock.pauseAt(3_600_000)
      await page.getByRole('link', { name: STORIES.salary.story }).click()
      await shows(page, {
        request: has('Priya'),
        ordinary: { ...MISS, counts: counts({ searches: 1, modelCalls: 1 }) },
      })
      await page.clock.runFor(1200)
      await shows(page, { request: has('Priya'), ordinary: { outcome: has('Hit') } })
      await page.clock.runFor(1200)
      await shows(page, {
        request: has('Ben'),
        ordinary: { counts: counts({ hits: 2, searches: 1, modelCalls: 1, leaks: 1 }) },
      })
      expect(await page.locator('#requests').innerText()).toContain('over 3 requests')
    },
  )

  test('shows an earlier request as it was, with the counts of that moment', async () => {
    const page = await open('#revoked')
    await button(page, '2 Dara asks again').click()
    await shows(page, {
      before: has('Dara loses access'),
      ordinary: { ...SAFE, counts: counts({ hits: 1, searches: 1, modelCalls: 1 }) },
      mayread: { ...SAFE, outcome: 'Hit: sources checked', text: has('£4.1 million') },
    })
  })

  test('is drawn from the decision events that the page shows', async () => {
    const page = await open()
    await page.getByText('The decision events').click()
    const eventIn = async (id) => JSON.parse(await page.locator(id).innerText())
    const event = await eventIn('#event')
    expect(event).toMatchObject({ principalId: 'ben', withheldIds: ['fernwick/salary-bands'], stored: true })
    expect(await eventIn('#model-event')).toMatchObject({ level: 'model', sourceIds: ['fernwick/pay-policy'] })
    await shows(page, { trace: { lookup: has('Made for Priya'), outcome: has('The new answer is stored') } })
    await button(page, '1 Priya asks').click()
    expect(await eventIn('#event')).toMatchObject({ principalId: 'priya', entryId: event.checks[0].entryId })
  })

  test('has a trace in plain words at each step, and events with the time of the visit', async () => {
    const before = Date.now()
    const page = await open()
    for (const { story } of Object.values(STORIES)) {
      await page.getByRole('link', { name: story }).click()
      await shows(page, { story })
      for (const [position, step] of (await page.locator('#steps button').all()).entries()) {
        await step.click()
        const { trace } = await read(page)
        expect(Object.values(trace).join(' ')).not.toMatch(/\b[\da-f]{6}\b|\bentry\b|undefined|earlier asker/i)
        if (position === 0) expect(await page.locator('#trace > li').first().getAttribute('class')).toBe('skipped')
        const time = Date.parse(JSON.parse(await page.locator('#event').textContent()).time)
        expect(time).toBeGreaterThanOrEqual(before)
        expect(time).toBeLessThanOrEqual(Date.now())
      }
    }
  })
})
