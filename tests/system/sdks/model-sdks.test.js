// `gate.modelFetch` from the packed tarball, under each real SDK, with a mock provider on loopback.
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { createConsumer } from '../../support/consumer.js'
import { CLIENTS } from '../../support/provider/clients.js'
import { serveProvider } from '../../support/provider/serve.js'
import { ann, bob, deferred, until } from '../../support/world.js'

vi.stubEnv('LANGSMITH_TRACING', 'false')
globalThis.AI_SDK_LOG_WARNINGS = false

let consumer, createGate, provider
beforeAll(async () => {
  ;[consumer, provider] = await Promise.all([createConsumer(), serveProvider()])
  ;({ createGate } = await import(join(consumer.folder, 'node_modules/mayread/www/harness/dist/default/index.js')))
})
afterAll(() => Promise.all([consumer?.remove(), provider?.stop()]))

const TEXT = 'You get 25 days.'
const SCRIPTS = {
  text: () => ({ text: TEXT }),
  image: () => ({ text: 'One pixel.' }),
  reasoning: () => ({ text: TEXT, reasoning: 'The handbook says so.' }),
  structured: () => ({ text: '{"days": 25}' }),
  tools: (_, sent) =>
    sent.includes('Booked')
      ? { text: TEXT }
      : { reasoning: 'Two bookings.', calls: [1, 2].map((days) => ({ name: 'book', input: { days } })) },
}

/** A result with no ids, counts of tokens or headers. The counts go to `counts`. */
function comparable(result, counts = []) {
  return JSON.parse(JSON.stringify(result), (name, value) => {
    if (typeof value === 'number' && /token/i.test(name)) return void counts.push(value)
    return /^(id|responseId|toolCallId|itemId|_request_id|sdkHttpResponse)$/.test(name) ||
      /^usage/.test(name) ||
      name === 'tokenUsage'
      ? undefined
      : value
  })
}

describe.each(Object.entries(CLIENTS))('%s', (name, client) => {
  const isResponses = name.includes('Responses')

  function app(script, stream, kind) {
    const it = { decisions: [], booked: [], readable: ['handbook'] }
    Object.assign(provider, { script }).requests.length = 0
    it.gate = createGate({
      authorize: () => it.readable,
      onDecision: (decision) => it.decisions.push(decision),
      onAdvice() {},
      onError() {},
    })
    const book = (id) => it.booked.push(id) && 'Booked'
    it.call = (fetch, signal) => client({ fetch, url: provider.url, stream, signal, kind, book })
    it.ask = async (user, { signal, ...options } = {}) => {
      const result = await it.call(it.gate.modelFetch(user, { sources: ['handbook'], ...options }), signal)
      await until(() => it.decisions.filter(({ outcome }) => outcome !== 'hit').length === provider.requests.length)
      return result
    }
    return it
  }

  describe.each([
    ['whole', false],
    ['streamed', true],
  ])('%s', (_, stream) => {
    test.each(['text', 'image', 'reasoning', 'structured'])(
      'gives the same result for a hit as for the miss: %s',
      async (kind) => {
        const it = app(SCRIPTS[kind], stream, kind)
        const [miss, hit, counts] = [await it.ask(ann), await it.ask(bob), []]
        expect(comparable(hit, counts)).toEqual(comparable(miss))
        expect([provider.requests.length, counts.filter(Boolean)]).toEqual([1, []])
        expect(it.decisions[1]).toMatchObject({ outcome: 'hit', saved: { inputTokens: 120, outputTokens: 30 } })
        expect(comparable(miss)).toEqual(comparable(await it.call(fetch)))
      },
    )

    test('runs a tool that writes every time, under an id of its own', async () => {
      const it = app(SCRIPTS.tools, stream, 'tools')
      const [miss, again] = [await it.ask(ann), await it.ask(bob)]
      expect([new Set(it.booked).size, JSON.stringify(again)]).toEqual([4, expect.stringContaining('25')])
      if (isResponses) return expect(it.decisions[0].notStored).toBe('tool_call')
      expect([provider.requests.length, comparable(again)]).toEqual([2, comparable(miss)])
    })

    test('stores no error and no cut reply', async () => {
      const it = app(() => ({ status: 500 }), stream)
      await expect(it.ask(ann)).rejects.toThrow(/Overloaded/)
      provider.script = () => ({ text: 'You get', isCut: true })
      await it.ask(ann)
      if (stream) {
        provider.script = () => ({ text: TEXT, closesAfter: 3 })
        await it.ask(ann).catch(() => {})
      }
      provider.script = SCRIPTS.text
      expect(JSON.stringify(await it.ask(ann))).toContain('days')
      expect(it.decisions.map(({ notStored }) => notStored)).toEqual([
        'status',
        'stopped_early',
        ...(stream ? ['unfinished'] : []),
        undefined,
      ])
    })

    test('stores nothing after an abort', async () => {
      const [stop, end] = [new AbortController(), deferred()]
      const it = app(() => ({ text: TEXT, waitsFor: end.promise }), stream)
      const asking = it.ask(ann, { signal: stop.signal }).catch(() => {})
      await until(() => provider.requests.length === 1)
      stop.abort()
      await until(() => it.decisions.length === 1)
      end.resolve()
      await asking
      expect(it.decisions[0]).toMatchObject({ stored: false, notStored: 'aborted' })
    })

    test('shows a stale index as a clear error, before the provider has seen the prompt', async () => {
      const it = Object.assign(app(SCRIPTS.text, stream), { readable: [] })
      await expect(it.ask(ann)).rejects.toThrow(/the asker may not read a source of this prompt/)
      expect(provider.requests).toEqual([])
    })

    test.each([
      ['ends well', SCRIPTS.text, undefined],
      ['is cut', () => ({ text: 'You get', isCut: true }), 'stopped_early'],
      ['calls a tool that writes', SCRIPTS.tools, 'tool_ran'],
    ])('tells the answer around it that its call %s', async (_, script, notStored) => {
      const it = app(script, stream, script === SCRIPTS.tools && 'tools')
      async function* compute(_, { principal }) {
        await it.call(it.gate.modelFetch(principal, { sources: ['handbook'] }))
        yield TEXT
      }
      const answer = it.gate.stream('answer', compute, { tools: ['search'] })
      // The second answer is made from the first one's replies, where those were stored.
      for (const user of [ann, bob]) {
        await Array.fromAsync((await answer(user, 'q')).chunks)
        const decision = it.decisions.findLast(({ level }) => level === 'answer')
        expect([decision.notStored, decision.sourceIds]).toEqual([notStored, ['handbook']])
      }
    })
  })
})
