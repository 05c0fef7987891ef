// The settings of docs/backends.md for any back end, in front of a fictional one that knows nothing of the proxy.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { createSite } from '../../support/serve.js'
import { listen } from '../../support/server.js'

let site, backEnd, readable
beforeAll(async () => {
  site = await createSite()
  backEnd = await listen((request, response) => {
    const [, route, id] = request.url.split('/')
    const answer = { answer: 'You get 25 days.', sources: [{ id: 'handbook' }] }
    response.writeHead(route !== 'documents' || readable.includes(id) ? 200 : 404, {
      'content-type': 'application/json',
    })
    request.resume().on('end', () => response.end(JSON.stringify(route === 'me' ? { id: 'ann' } : answer)))
  })
  await site.writeRecipe('generic.env', { 8000: backEnd.url })
})
afterAll(() => Promise.all([site?.stop(), backEnd?.stop()]))

async function serve(env) {
  readable = ['handbook']
  const proxy = await site.serve(['generic.env'], env)
  onTestFinished(proxy.stop)
  return () => proxy.post('/ask', 'ann-token', { question: 'How much holiday?' })
}

test('an answer hits until the back end denies its source', async () => {
  const ask = await serve()
  expect([(await ask()).cache, (await ask()).cache]).toEqual(['miss', 'hit'])
  readable = []
  expect(await ask()).toMatchObject({ status: 403, text: expect.not.stringContaining('25 days') })
})

test("the log names the setting to check if the identity's reply lacks the person", async () => {
  const ask = await serve({ PRINCIPAL_CLAIM: 'sub' })
  expect(await ask()).toMatchObject({ status: 401, log: { detail: expect.stringContaining('PRINCIPAL_CLAIM') } })
})
