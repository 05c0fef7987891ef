import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest'
import { clientOf, SALARY } from '../../support/example.js'
import { ROOT } from '../../support/root.js'
import { listen } from '../../support/server.js'
import { startWorker } from '../../support/workerd.js'

const completion = (content, finish_reason = 'stop') =>
  JSON.stringify({ choices: [{ finish_reason, message: { role: 'assistant', content } }] })
const finish = (response) => response.end(completion('From the model [1].'))

// A mock of the chat completions API, which keeps what it is sent.
let model, worker, ask, post, reply, calls
beforeAll(async () => {
  model = await listen(async (request, response) => {
    calls.push({ url: request.url, key: request.headers.authorization, body: await json(request) })
    reply(response)
  })
  worker = await startWorker(join(ROOT, 'www/worker/dev/index.ts'), {
    // As they come from a file or a pipe.
    bindings: { OPENAI_BASE_URL: ` ${model.url}/v1/\n`, OPENAI_API_KEY: 'a-test-key\r\n', OPENAI_MODEL: 'small' },
    handleStructuredLogs() {},
  })
  ;({ ask, post } = clientOf(worker.url))
})
afterAll(() => Promise.all([worker?.stop(), model?.stop()]))
beforeEach(() => {
  calls = []
  reply = finish
})

test('the model writes the answer once, and a hit spares it', async () => {
  const question = 'How many days of holiday?'
  const first = await ask('ben', question)
  expect(first).toMatchObject({ cache: 'fwd=miss', json: { answer: 'From the model [1].' } })
  expect(await ask('ben', question)).toMatchObject({ cache: 'hit', text: first.text })
  expect(calls).toMatchObject([{ url: '/v1/chat/completions', key: 'Bearer a-test-key', body: { model: 'small' } }])
  expect(JSON.parse(calls[0].body.messages.at(-1).content)).toEqual({ question, passages: first.json.citations })
})

test('text that the asker may not read is never sent to the model', async () => {
  await ask('priya', SALARY)
  // In other words, as Priya's last prompt would otherwise be Ben's, and get his reply.
  await ask('ben', `Tell me: ${SALARY}`)
  await post('/dev/revoke', { person: 'priya', document: 'fernwick/salary-bands' })
  await ask('priya', SALARY)
  const [allowed, ...denied] = calls.map(({ body }) => JSON.stringify(body))
  expect(allowed).toContain('£84,000')
  expect(allowed).not.toContain('€')
  expect(denied).toHaveLength(2)
  for (const sent of denied) expect(sent).not.toMatch(/£|€|salary-bands/)
})

test("a colleague's search that gives the same prompt spares the model, and another tenant's does not", async () => {
  const question = 'How many days can I work remotely?'
  const [first, colleague] = [await ask('ben', question), await ask('chloe', question)]
  expect(colleague).toMatchObject({ cache: 'fwd=miss', text: first.text })
  expect(calls).toHaveLength(1)
  await ask('omar', question)
  expect(calls).toHaveLength(2)
})

test('with nothing readable, the model is not called', async () => {
  expect((await ask('ben', 'Pellam acquisition')).json.citations).toEqual([])
  expect(calls).toEqual([])
})

test.each([
  ['an error status', (response) => response.writeHead(429).end('secret detail'), 'status 429'],
  ['a redirect', (response) => response.writeHead(307, { location: `${model.url}/moved` }).end(), 'status 307'],
  ['an answer cut at the token limit', (response) => response.end(completion('secret de', 'length')), 'did not finish'],
  ['an empty answer', (response) => response.end(completion(' ')), 'did not finish'],
  ['an error under a 200', (response) => response.end('{"error":"secret detail"}'), 'did not finish'],
  ['null', (response) => response.end('null'), 'did not finish'],
  ['half a body', (response) => response.write(completion('secret').slice(0, -9), () => response.destroy()), 'JSON'],
  ['a dropped connection', (response) => response.destroy(), 'could not be reached'],
])('%s from the model gives 502, and is not cached', async (name, failure, words) => {
  const question = `What is the hotel limit? (${name})`
  reply = failure
  const failed = await ask('ben', question)
  expect(failed).toMatchObject({ status: 502, json: { detail: expect.stringContaining(words) } })
  expect(failed.text).not.toContain('secret')
  reply = finish
  expect(await ask('ben', question)).toMatchObject({ cache: 'fwd=miss', json: { answer: 'From the model [1].' } })
  expect(calls.map(({ url }) => url)).toEqual(['/v1/chat/completions', '/v1/chat/completions'])
})

test('an answer is held back if its source is revoked while the model writes', async () => {
  reply = async (response) => {
    await post('/dev/revoke', { person: 'dara', document: 'fernwick/forecast' })
    response.end(completion('It is £18.2 million [1].'))
  }
  const { status, text } = await ask('dara', 'What is the revenue forecast?')
  expect(status).toBe(403)
  expect(text).not.toContain('18.2')
})
