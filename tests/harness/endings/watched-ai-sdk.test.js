// The AI SDK's calls are watched with no code from the user, whatever bytes the app makes of them.
import {
  createTextStreamResponse,
  generateText,
  simulateReadableStream,
  stepCountIs,
  streamText,
  tool,
  toUIMessageStream,
} from 'ai'
import { MockLanguageModelV4 } from 'ai/test'
import { Hono } from 'hono'
import { streamText as honoText, streamSSE } from 'hono/streaming'
import { mayread } from 'mayread/hono'
import { beforeAll, describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { ann, bob, deferred, fail, world } from '../../support/world.js'

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
const finish = (unified) => ({ type: 'finish', finishReason: { unified }, usage })
const says = (...deltas) => [
  { type: 'text-start', id: '1' },
  ...deltas.map((delta) => ({ type: 'text-delta', id: '1', delta })),
  { type: 'text-end', id: '1' },
]
const calls = (toolName) => [{ type: 'tool-call', toolCallId: 'c', toolName, input: '{}' }, finish('tool-calls')]
const TEXT = says('You get ', '25 days.')
const WHOLE = [...TEXT, finish('stop')]

const tools = {
  search: tool({ inputSchema: z.object({}), execute: () => 'found' }),
  book: tool({ inputSchema: z.object({}), execute: () => 'booked' }),
  broken: tool({ inputSchema: z.object({}), execute: fail }),
}

/** Streams a call whose model sends these parts, a list for each step. */
function run(...steps) {
  const delays = { initialDelayInMs: null, chunkDelayInMs: null }
  const doStream = async () => ({ stream: simulateReadableStream({ chunks: steps.shift(), ...delays }) })
  return streamText({
    model: new MockLanguageModelV4({ doStream }),
    prompt: 'q',
    tools,
    stopWhen: stepCountIs(3),
    onError() {},
  })
}

function generate(text, unified) {
  const doGenerate = { content: [{ type: 'text', text }], finishReason: { unified }, usage, warnings: [] }
  return generateText({ model: new MockLanguageModelV4({ doGenerate }), prompt: 'q' })
}

function app(route) {
  const w = world()
  w.handle = new Hono()
    .use(
      mayread(w.gate, { identify: ({ headers }) => (headers.has('x-bob') ? bob : ann), tools: ['search', 'broken'] }),
    )
    .post('/ask', async (c) => (await c.var.mayread.filter(['a'])) && route(c)).fetch
  return w
}

/** `hit`, or why the first of two answers was not stored. */
async function verdictOn(w, delivered) {
  expect((await w.ask()).text).toContain(delivered)
  const { notStored } = w.last
  expect((await w.ask()).hit).toBe(!notStored)
  return notStored ?? 'hit'
}

// Hono prints what a stream's callback throws.
beforeAll(() => vi.spyOn(console, 'error').mockImplementation(() => {}).mockRestore)

const ENDINGS = [
  ['a good end', [WHOLE], 'hit'],
  ['a tool that only reads', [calls('search'), WHOLE], 'hit'],
  ['a token limit', [[...TEXT, finish('length')]], 'stopped_early'],
  ['a filter', [[...TEXT, finish('content-filter')]], 'stopped_early'],
  ['an error part', [[...TEXT, { type: 'error', error: 'overloaded' }]], 'answer_error'],
  ['an error part and a good end', [[...TEXT, { type: 'error', error: 'overloaded' }, finish('stop')]], 'answer_error'],
  ['a cut', [TEXT.slice(0, 2)], 'unfinished'],
  ['a tool that writes', [calls('book'), WHOLE], 'tool_ran'],
  ['a tool that throws', [calls('broken'), WHOLE], 'answer_error'],
  ['the last allowed step', Array(3).fill([...TEXT, ...calls('search')]), 'tool_call'],
]

describe.each([
  ['textStream', (result) => result.textStream],
  ['a UI message stream', ({ stream }) => toUIMessageStream({ stream })],
])('%s through gate.stream', (_, chunksOf) => {
  test.each(ENDINGS)('is delivered after %s: $2', async (_, steps, verdict) => {
    const w = world()
    const compute = async (_, { filter }) => (await filter(['a'])) && chunksOf(run(...steps))
    const ask = w.gate.stream('ask', compute, { tools: ['search', 'broken'] })
    w.ask = async () => {
      const { chunks, hit } = await ask(ann, 'q')
      return { hit, text: JSON.stringify(await Array.fromAsync(chunks)) }
    }
    expect(await verdictOn(w, 'You get')).toBe(verdict)
  })
})

describe.each([
  ['createTextStreamResponse', (_, start) => createTextStreamResponse({ stream: start().textStream })],
  [
    "Hono's streamText",
    (c, start) =>
      honoText(c, async (out) => {
        for await (const text of start().textStream) await out.write(text)
      }),
  ],
  [
    "Hono's streamSSE",
    (c, start) =>
      streamSSE(c, async (out) => {
        for await (const data of start().textStream) await out.writeSSE({ data })
      }),
  ],
])('textStream through %s', (_, respond) => {
  test.each(ENDINGS)('is delivered after %s: $2', async (_, steps, verdict) => {
    const w = app((c) => respond(c, () => run(...steps)))
    expect(await verdictOn(w, 'You get')).toBe(verdict)
  })
})

test.each([
  ['stop', 'hit'],
  ['length', 'stopped_early'],
])("generateText that ends in %s, in JSON of the app's own or as a value: %s", async (reason, verdict) => {
  const w = app(async (c) => c.json({ answer: (await generate('You get', reason)).text }))
  expect(await verdictOn(w, 'You get')).toBe(verdict)

  const ask = w.gate.wrap('ask', async (_, { filter }) => (await filter(['a'])) && (await generate('Yes', reason)).text)
  await ask(ann, 'q')
  expect(await ask(ann, 'q')).toMatchObject({ value: 'Yes', hit: verdict === 'hit' })
})

test('complete() overrides no call that ended badly', async () => {
  const w = app((c) =>
    honoText(c, async (out) => {
      await out.write(await run([...TEXT, finish('length')]).text)
      c.var.mayread.complete()
    }),
  )
  expect(await verdictOn(w, 'You get')).toBe('stopped_early')
})

test.each([
  ['words', ['You get ', 'many days.']],
  ['a number', ['Your days: ', '25']],
  ['all', ['Answer: ', '25'], ['25']],
])('a call that ended well does not vouch for a stream that broke off before %s of its text', async (_, sent, said) => {
  const w = app((c) =>
    honoText(c, async (out) => {
      await run([...says(...(said ?? sent)), finish('stop')]).text
      await out.write(sent[0])
      fail()
    }),
  )
  expect(await verdictOn(w, sent[0])).toBe('end_unknown')
})

test('a call that rewrote the question does not vouch for the answer', async () => {
  const w = app(async (c) => {
    await generate('holiday days', 'stop')
    return honoText(c, (out) => out.write('Your holiday days are'))
  })
  expect(await verdictOn(w, 'Your')).toBe('end_unknown')
})

test("a call that ends badly keeps nobody else's answer out", async () => {
  const both = deferred()
  let arrived = 0
  const w = app(async (c) => {
    if (++arrived === 2) both.resolve()
    await both.promise
    const reason = c.req.header('x-bob') ? 'length' : 'stop'
    return createTextStreamResponse({ stream: run([...TEXT, finish(reason)]).textStream })
  })
  const askBoth = () => Promise.all([w.ask(ann), w.ask(bob, { headers: { 'x-bob': '1' } })])
  await askBoth()
  expect(await askBoth()).toMatchObject([{ hit: true }, { hit: false }])
})

test('a hit has saved the tokens of every step, and those of an inner answer', async () => {
  const w = world()
  const inner = w.gate.wrap('inner', async () => (await generate('a rewritten question', 'stop')).text)
  async function compute(_, { principal, filter }) {
    await Promise.all([filter(['a']), inner(principal, 'q')])
    return run(calls('search'), WHOLE).textStream
  }
  const ask = w.gate.stream('ask', compute, { tools: ['search'] })
  for (const _ of [1, 2]) await Array.fromAsync((await ask(ann, 'q')).chunks)
  expect(w.last.saved).toMatchObject({ inputTokens: 3, outputTokens: 3 })
})
