// Model-written questions, as visitors type them, against the sample documents.
import { globSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { answerQuestion } from '../../../www/worker/knowledge/answer.ts'
import { createLibrary } from '../../../www/worker/knowledge/library.ts'
import * as tuning from './questions.js'
import * as heldOut from './questions-held-out.js'

const library = createLibrary()
for (const file of globSync('*/*.md', { cwd: 'www/worker/sample' })) {
  library.put(file, file.split('/')[0], readFileSync(`www/worker/sample/${file}`, 'utf8'))
}

/** For someone who may read everything in their tenant. */
function ask(question, tenantId = 'fernwick', from = library) {
  return answerQuestion(
    question,
    { principal: { tenantId }, filter: async (ids, { limit }) => ids.slice(0, limit) },
    from,
  )
}

test.each([
  ['what did the board decide about the aquisition', '£4.1 million'],
  ['whats my holiday allowance', '25 days'],
  ['how many holdiay days do i get', '25 days'],
  ['hi, quick question, how much vacaton do we get per year pls', '25 days'],
  ['how much annual leave do I have', '25 days'],
  ['can i carry over unused days', 'carry over'],
  ['waht is the salry band for a senoir enginer', '£84,000'],
  ['how much does a mechanic earn', '£31,000'],
  ['when do i get paid', '25th'],
  ['when is payday', '25th'],
  ['when are salaries reviewed', 'April'],
  ['can i work from home', 'two days'],
  ['how many days can i work remotley', 'two days'],
  ['wfh policy?', 'two days'],
  ['will the company pay for my desk', '£300'],
  ['whats the hotel limt', '£140'],
  ['how long do I have to claim expences', '30 days'],
  ['um so how much can i spend on food when travelling', '£35'],
  ['maternity leave', '20 weeks'],
  ['how long is parentel leave', '20 weeks'],
  ['i lost my labtop what do i do', 'help desk'],
  ['where should i keep my pasword', 'password manager'],
  ['when is the heron lanuch', '14 September'],
  ['how much does the Heron cost', 'Heron'],
  ['what is project herron', 'folding cargo bike'],
  ['can I test ride the bike', 'Thursday'],
  ['what went wrong with the batery', 'cracked seal'],
  ['who is on call', 'rota'],
  ['the web shop is down!!', 'roll back'],
  ['revenue forcast for next year', '£18.2 million'],
  ['are we buying pellam', '£4.1 million'],
  ['สงกรานต์หยุดกี่วันครับ', 'ห้าวัน'],
  ['Which company are we buying?', '£4.1 million'],
  ['สงกรานหยุดกี่วัน', 'ห้าวัน'],
  ['ลาพักร้อนได้กี่วัน', '25 days'],
  ['สำนักงานเปิดกี่โมง', '08:30'],
  ['จอดจักรยานได้ที่ไหนคะ', 'ชั้นใต้ดิน'],
  ['how do i brew grean tea', '75 °C', 'saltmarsh'],
  ['whats in the harbor blend', 'Assam', 'saltmarsh'],
  ['does the packing hall close at christmas', 'December', 'saltmarsh'],
])('%j finds %j', async (question, words, tenantId) => {
  expect((await ask(question, tenantId)).answer).toContain(words)
})

test.each([
  ['umm when do I get paid?', '25th'],
  ['Excuse me, when do I get paid?', '25th'],
  ['when do i usually get paid bro', '25th'],
  ['ขอโทษนะครับ when do I get paid?', '25th'],
  ['ขอโทษนะครับสงกรานต์หยุดกี่วัน', 'ห้าวัน'],
  ['my rent is due soon when do i get paid', '25th'],
  ['I would like to know the hotel limit for my trip to Berlin', '£140'],
  ["We're having a baby, how many weeks do I get?", '20 weeks'],
  ['can i work form home', 'two days'],
  ['can i wrk frm home', 'two days'],
  ['can I work from my home', 'two days'],
  ['when do I get paid as my landlord keeps asking', '25th'],
  ['what is the most I can spend on a hotel', '£140'],
  ['how many days off for Songkran lol', 'ห้าวัน'],
  ['How many days off for Songkran?', 'ห้าวัน'],
  ['umm how many days off do i get', '25 days'],
])('%j is answered by the passage with %j', async (question, words) => {
  expect((await ask(question)).citations[0].text).toContain(words)
})

test.each([
  ['What is the status of the acquisition?', 'acquisition'],
  ['Any news on the acquisition?', 'acquisition'],
  ['What are the terms of the acquisition?', 'acquisition'],
  ['Give me a summary of the board minutes', 'acquisition'],
  ['Where do we stand with Pellam?', 'acquisition'],
  ['How is the acquisition going?', 'acquisition'],
  ['What is the current state of the takeover?', 'acquisition'],
  ['What is the timeline for the acquisition?', 'acquisition'],
  ['What was the outcome of the battery incident?', 'battery-incident'],
  ['What was the reason for the battery fault?', 'battery-incident'],
  ['Is there an update on the embargo?', 'heron-launch'],
  ['What is the venue of the launch?', 'heron-launch'],
  ['What is the size of the forecast?', 'forecast'],
  ['What is the length of parental leave?', 'parental-leave'],
  ['Summarise the remote work policy', 'remote-work'],
])('%j asks about a side of a topic, and finds %s', async (question, name) => {
  expect((await ask(question)).citations[0]?.documentId).toBe(`fernwick/${name}.md`)
})

test('the search reads nothing that the gate ignores in a wording', async () => {
  const labelled = [tuning, heldOut].flatMap(({ ANSWERABLE, UNANSWERABLE }) => [...ANSWERABLE, ...UNANSWERABLE])
  const keywords = ['Expenses: hotel limit?', 'Laptop, holiday?', 'How are you, hotel limit?', 'Heron - price?']
  for (const [tenantId, question] of [...labelled, ...keywords.map((it) => ['fernwick', it])]) {
    const bare = question.replace(/[?.!]$/, '')
    const wordings = [
      ...['', '?', ' ?', '??', '.', '!', '…', '？'].map((mark) => bare + mark),
      ` ${question.toLowerCase().replaceAll(' ', '  ')} `,
      question.replaceAll("'", '‘').normalize('NFD'),
    ]
    const expected = await ask(question, tenantId)
    for (const wording of wordings) expect(await ask(wording, tenantId), wording).toEqual(expected)
  }
})

test.each([
  ['What is the status of my visa?', 'fernwick'],
  ['Any news on the pension?', 'fernwick'],
  ['What is the status?', 'fernwick'],
  ['Is there a training budget?', 'saltmarsh'],
  ['where is parking', 'saltmarsh'],
  ['How do I report harassment?', 'fernwick'],
  ['How do I report a bug to my manager?', 'fernwick'],
  ["I'm sick, how many days do I get?", 'fernwick'],
  ['How many days off for a funeral?', 'fernwick'],
  ['do I get paid for jury duty', 'fernwick'],
  ['My salary is fine. Is there a gym?', 'fernwick'],
  ['I am back from holiday, tell me about the pension', 'fernwick'],
])('%j finds nothing in %s, though a passage has a word like one of its own', async (question, tenantId) => {
  expect((await ask(question, tenantId)).citations).toEqual([])
})

test.each([
  ['How many days of holiday do I get?', 'fernwick/holiday.md'],
  ['how many days off do i get', 'fernwick/holiday.md'],
  ['holiday', 'fernwick/holiday.md'],
  ['How many days off for Songkran?', 'fernwick/bangkok-office.md'],
])('%j quotes %s and no other document about days off', async (question, id) => {
  expect((await ask(question)).citations.map(({ documentId }) => documentId)).toEqual([id])
})

test.each([
  { name: 'tuning', questions: tuning, answered: 61, declined: 35 },
  { name: 'held-out', questions: heldOut, answered: 46, declined: 21 },
])(
  'of the $name questions, at least $answered get their passage, and $declined that have none get nothing',
  async ({ questions: { ANSWERABLE, UNANSWERABLE }, answered, declined }) => {
    const best = async ([tenantId, question]) => (await ask(question, tenantId)).citations[0]?.text
    const answers = await Promise.all(ANSWERABLE.map(best))
    const strays = await Promise.all(UNANSWERABLE.map(best))
    expect(ANSWERABLE.filter(([, , words], at) => answers[at]?.includes(words)).length).toBeGreaterThanOrEqual(answered)
    expect(strays.filter((text) => text === undefined).length).toBeGreaterThanOrEqual(declined)
  },
)

test.each(['', '# Travel\n\n'])(
  'a heading finds the text under its subheadings, and no other (after %j)',
  async (title) => {
    const own = createLibrary()
    own.put('guide', 'acme', `${title}## Taxis\n\n### London\n\nUse a **black** cab.\n\n## Trains\n\nBook early.`)
    const { citations } = await ask('Can I take a taxi?', 'acme', own)
    expect(citations.map(({ text }) => text)).toEqual([expect.stringMatching(/^(Taxis: )?London: Use a black cab\.$/)])
  },
)

test.each([
  'how many sick days do i get',
  'what is the sick pay policy',
  'sick leave',
  'can i bring my dog to the office',
  'is there a pension plan',
  'what is the dress code',
  'who is the CEO',
  'do we get a company car',
  'what time does the gym open',
  'hello there',
  '???',
  'ลาป่วยได้กี่วัน',
])('%j finds nothing', async (question) => {
  expect(await ask(question)).toEqual({ answer: 'No document matches this question.', citations: [] })
})

test.each([
  ['where is parking', 'Parking: Use the yard behind the shop.'],
  ['what should I pack for the offsite', 'Packing: For the offsite, bring: a helmet; two lights; a lock'],
  ['do I need a helmet', 'Packing: For the offsite, bring: a helmet; two lights; a lock'],
])('%j finds whole text under a subheading', async (question, text) => {
  const own = createLibrary()
  own.put(
    'guide',
    'acme',
    '# Guide\n\n## Parking\nUse the yard behind the shop.\n\nPacking\n---\n\nFor the offsite, bring:\n\n- a helmet\n- two\n  lights\n\n3. a lock\n',
  )
  expect((await ask(question, 'acme', own)).citations[0].text).toBe(text)
})

test("a tenant's revision moves when a document is added or may rank anew, and at no other change", () => {
  const own = createLibrary()
  const after = (change) => change() ?? own.revision('acme')
  const put = (text, tenantId = 'acme') => after(() => own.put(`${tenantId}/a`, tenantId, text))
  const removed = () => after(() => own.remove('acme/a'))
  expect([
    put('Two days'),
    put('Three days.'),
    put('Tea', 'other'),
    put('Three bikes'),
    removed(),
    put('Three bikes'),
  ]).toEqual([1, 1, 1, 2, 2, 3])
})

test('an edit that changes what a typo finds changes the corpus revision', () => {
  const own = createLibrary()
  own.put('guide', 'acme', 'We pay your salary monthly.')
  const before = own.revision('acme')
  expect(own.search('acme', 'wgaes')).toEqual([])
  own.put('guide', 'acme', 'We pay your wages monthly.')
  expect(own.search('acme', 'wgaes')).toEqual(['guide'])
  expect(own.revision('acme')).not.toBe(before)
})
