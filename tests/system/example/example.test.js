import { once } from 'node:events'
import { request } from 'node:http'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { clientOf, npmStart, SALARY } from '../../support/example.js'
import { createSigner } from '../../support/issuer.js'

let server, post, signIn, ask
beforeAll(async () => {
  server = await npmStart()
  ;({ post, signIn, ask } = clientOf(server.url))
})
afterAll(() => server?.stop())

const cited = ({ json }) => [...new Set(json.citations.map(({ documentId }) => documentId))]

test('a revoked source is gone from the very next answer, and a grant brings it back', async () => {
  const question = 'What is the revenue forecast?'
  const change = { person: 'dara', document: 'fernwick/forecast' }
  const first = await ask('dara', question)
  expect(first).toMatchObject({ status: 200, cache: 'fwd=miss', text: expect.stringContaining('£18.2 million') })
  expect(await ask('dara', question)).toMatchObject({ status: 200, cache: 'hit', text: first.text })

  expect((await post('/dev/revoke', change)).json).toEqual({ ...change, readable: false })
  const after = await ask('dara', question)
  expect(after).toMatchObject({ status: 200, cache: 'fwd=miss' })
  expect(after.json).toEqual({ answer: 'No document matches this question.', citations: [] })

  await post('/dev/grant', change)
  expect((await ask('dara', question)).text).toBe(first.text)
})

test('a new grant ends the poorer answer', async () => {
  const question = 'When is the Heron launch?'
  await ask('chloe', question)
  const poorer = await ask('chloe', question)
  expect([poorer.cache, cited(poorer)]).toEqual(['hit', ['fernwick/heron-overview']])
  await post('/dev/grant', { person: 'chloe', document: 'fernwick/heron-launch' })
  expect(await ask('chloe', question)).toMatchObject({ cache: 'fwd=miss', text: expect.stringContaining('Utrecht') })
})

test('an answer cites its passages by number, document and title', async () => {
  const text = 'Each new parent gets 20 weeks of parental leave on full pay, after a birth or an adoption.'
  const { json } = await ask('ben', 'How many weeks of parental leave?')
  expect(json.citations[0]).toEqual({ number: 1, documentId: 'fernwick/parental-leave', title: 'Parental leave', text })
  expect(json.answer).toContain(`${text} [1]`)
})

test('a passage that shares one word with the question by chance is left out', async () => {
  expect(cited(await ask('ben', 'How many days of holiday do I get?'))).toEqual(['fernwick/holiday'])
})

test('a colleague and another tenant each get an answer from their own documents', async () => {
  await ask('priya', SALARY)
  expect(await ask('priya', SALARY)).toMatchObject({ cache: 'hit', text: expect.stringContaining('£84,000') })
  const [ben, mei] = [await ask('ben', SALARY), await ask('mei', SALARY)]
  expect([ben.cache, cited(ben)]).toEqual(['fwd=miss', ['fernwick/pay-policy']])
  expect([mei.cache, cited(mei)]).toEqual(['fwd=miss', ['saltmarsh/salary-bands']])
  expect(mei.text).toContain('€68,000')
  expect(ben.text + mei.text).not.toContain('84,000')
})

test('a document that may not be read looks like one that does not exist', async () => {
  const [hidden, absent] = [await ask('ben', 'Pellam acquisition'), await ask('ben', 'zeppelin')]
  expect((await ask('dara', 'Pellam acquisition')).text).toContain('£4.1 million')
  expect([hidden.status, hidden.cache, hidden.text]).toEqual([absent.status, absent.cache, absent.text])
})

test('a question in Thai finds the Thai document, and its hit is the same text', async () => {
  const question = 'สงกรานต์หยุดกี่วัน'
  const first = await ask('niran', question)
  expect(first.json.citations[0]).toMatchObject({
    title: 'คู่มือสำนักงานกรุงเทพ',
    text: 'พนักงานได้หยุดเทศกาลสงกรานต์ห้าวันโดยได้รับค่าจ้างเต็มจำนวน',
  })
  expect(await ask('niran', question)).toMatchObject({ cache: 'hit', text: first.text })
})

test('the log has each decision, and no question or answer', async () => {
  await ask('omar', 'What is the recipe for Harbour Blend?')
  await expect.poll(() => server.output, { timeout: 60_000 }).toMatch(/^\{.*"outcome":"miss".*harbour-blend.*\}$/m)
  expect(server.output).not.toMatch(/recipe|Assam/)
})

test("the stand-in model is called through the gate with the prompt's sources, and its reply is shared", async () => {
  const question = 'What caused the battery fault?'
  const [first, colleague] = [await ask('ben', question), await ask('niran', question)]
  expect(colleague).toMatchObject({ cache: 'fwd=miss', text: first.text })
  const decisions = () => (server.output.match(/^\{.*battery-incident.*\}$/gm) ?? []).map((line) => JSON.parse(line))
  const sourceIds = ['fernwick/battery-incident']
  await expect.poll(decisions, { timeout: 60_000 }).toMatchObject([
    { principalId: 'ben', level: 'model', outcome: 'miss', stored: true, sourceIds },
    { principalId: 'ben', level: 'answer', outcome: 'miss', stored: true },
    { principalId: 'niran', level: 'model', outcome: 'hit', sourceIds },
    { principalId: 'niran', level: 'answer', outcome: 'miss', stored: true },
  ])
})

describe('identity', () => {
  test('a request without a valid token gets 401, even when the answer is cached', async () => {
    await ask('priya', SALARY)
    const claims = { iss: 'mayread-development', aud: 'mayread-example', tenant: 'fernwick', sub: 'priya' }
    const otherKey = await (await createSigner()).sign(claims)
    for (const headers of [{}, { authorization: 'Bearer priya' }, { authorization: `Bearer ${otherKey}` }]) {
      const { status, text } = await post('/ask', { question: SALARY }, headers)
      expect(status).toBe(401)
      expect(text).not.toContain('84,000')
    }
  })

  test('claims in the body, the query or the headers change no identity', async () => {
    const priya = { tenantId: 'fernwick', principalId: 'priya', person: 'priya', sub: 'priya', tenant: 'fernwick' }
    const body = { question: SALARY, ...priya, principal: priya, groups: ['people'] }
    const path = `/ask?${new URLSearchParams(priya)}`
    const claimed = { 'x-tenant-id': 'fernwick', 'x-user-id': 'priya', 'mayread-principal': JSON.stringify(priya) }
    const send = async (person) => post(path, body, { ...claimed, ...(await signIn(person)) })
    expect((await send('priya')).text).toContain('£84,000')
    expect(cited(await send('ben'))).toEqual(['fernwick/pay-policy'])
    expect(cited(await send('omar'))).toEqual([])
    expect((await post(path, body, claimed)).status).toBe(401)
  })
})

describe('bad input', () => {
  test.each([
    ['no body', '', 400, 'must be JSON'],
    ['broken JSON', '{"question":', 400, 'must be JSON'],
    ['bytes that are not UTF-8', Buffer.from('{"question":"caf\xe9"}', 'latin1'), 400, 'UTF-8'],
    ['null', 'null', 400, 'a JSON object'],
    ['a list', ['holiday'], 400, 'a JSON object'],
    ['no question', { query: 'holiday' }, 400, '"question"'],
    ['a question that is a number', { question: 7 }, 400, '"question"'],
    ['a blank question', { question: ' \n' }, 400, '"question"'],
    ['a question past the limit', { question: 'a'.repeat(2_001) }, 400, '2000 characters'],
    ['a body past the limit', { question: 'holiday', pad: 'a'.repeat(40_000) }, 413, '32768 bytes'],
  ])('%s is refused with its cause, and never cached', async (_, body, status, words) => {
    const token = await signIn('ben')
    for (const reply of [await post('/ask', body, token), await post('/ask', body, token)]) {
      expect(reply).toMatchObject({ status, json: { detail: expect.stringContaining(words) } })
      expect(reply.cache).not.toBe('hit')
    }
  })

  test("a body of megabytes gets 413 every time, and never a 500 from wrangler's proxy", async () => {
    const [token, body] = [await signIn('ben'), new Uint8Array(3_000_000)]
    for (let round = 0; round < 30; round++) expect((await post('/ask', body, token)).status).toBe(413)
  })

  test.each([
    ['a byte order mark and CRLF', '\uFEFF{\r\n "question": "holiday"\r\n}\r\n'],
    ['capitals and spaces', { question: '  HOLIDAYS?! ' }],
    ['names of JavaScript properties', { question: 'constructor __proto__ paid holiday' }],
    ['a NUL and an unpaired surrogate', { question: 'holiday \0 \ud800' }],
    ['the longest length', { question: `holiday ${'😀'.repeat(1_992)}` }],
  ])('a question with %s is answered', async (_, body) => {
    expect((await post('/ask', body, await signIn('ben'))).text).toContain('25 days of paid holiday')
  })

  test('an unknown route gets 404, and another method 405', async () => {
    expect((await post('/answer', {})).status).toBe(404)
    for (const path of ['/ask', '/dev/sign-in', '/dev/revoke']) {
      const response = await fetch(server.url + path)
      expect([response.status, response.headers.get('allow')]).toEqual([405, 'POST'])
    }
  })
})

describe('the development routes', () => {
  test('name an unknown person or document, and grant nothing across tenants', async () => {
    const detail = async (path, body) => (await post(path, body)).json.detail
    expect(await detail('/dev/sign-in', { person: 'nobody' })).toContain('"person" must be one of priya, ben')
    for (const document of [undefined, 'constructor', 'fernwick/salary-bands']) {
      expect(await detail('/dev/grant', { person: 'omar', document })).toContain('a document of saltmarsh')
    }
  })

  test('answer neither another web page nor another host name', async () => {
    const body = { person: 'priya' }
    expect((await post('/dev/sign-in', body, { origin: server.url })).status).toBe(200)
    expect((await post('/dev/sign-in', body, { origin: 'https://elsewhere.example' })).status).toBe(403)
    // `fetch` lets no caller set Host.
    const sent = request(`${server.url}/dev/sign-in`, { method: 'POST', headers: { host: 'elsewhere.example' } })
    const [response] = await once(sent.end(JSON.stringify(body)), 'response')
    expect(response.resume().statusCode).toBe(403)
  })
})
