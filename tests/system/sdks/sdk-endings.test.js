// The real SDKs inside a cached step, against a mock provider. `tests/harness/endings/watched-ai-sdk.test.js` has more on AI SDK 7.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { ChatAnthropic } from '@langchain/anthropic'
import * as ai7 from 'ai'
import { MockLanguageModelV4 } from 'ai/test'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { ai5, ai6, createOpenAI5, createOpenAI6, createOpenAI7, PQueue } from '../../parts/libraries.js'
import { QUIET } from '../../support/parts.js'
import { provider } from '../../support/provider/index.js'
import { ROOT } from '../../support/root.js'
import { ann, bob, sleep, world } from '../../support/world.js'

const TEXT = 'You get 25 days.'
const messages = [{ role: 'user', content: 'Holidays?' }]
const TOOLS = { tools: ['search'] }
/** A model that calls this tool, and then answers. */
const calling = (name) => (_, text) => (text.includes('"tool"') ? { text: TEXT } : { calls: [{ name }] })

/** `hit`, or why the first of two answers was not stored. Both are delivered. */
async function verdictOn(kind, make, options) {
  const w = world()
  const ask = w.gate[kind]('ask', async (_, context) => (await context.filter(['a'])) && make(context), options)
  const read = async () => {
    const { value, chunks, hit } = await ask(ann, 'q')
    expect(JSON.stringify(value ?? (await Array.fromAsync(chunks)))).toContain('You')
    return hit
  }
  await read()
  const { notStored } = w.last
  expect(await read()).toBe(!notStored)
  return notStored ?? 'hit'
}

describe("the OpenAI SDK's text through gate.stream", () => {
  const textOf = (said) =>
    async function* ({ complete }) {
      const { completions } = new OpenAI({ apiKey: 'k', fetch: provider(() => ({ text: TEXT, ...said })).fetch }).chat
      for await (const { choices } of await completions.create({ model: 'm', messages, stream: true })) {
        yield choices[0].delta.content ?? ''
        if (choices[0].finish_reason === 'stop') complete()
      }
    }

  test.each([
    ['ends well', {}, 'hit'],
    ['hits its limit', { isCut: true }, 'end_unknown'],
    ['closes early', { closesAfter: 3 }, 'end_unknown'],
  ])('when the model %s', async (_, said, verdict) => {
    expect(await verdictOn('stream', textOf(said))).toBe(verdict)
  })
})

describe.each([
  [5, ai5, createOpenAI5],
  [6, ai6, createOpenAI6],
  [7, ai7, createOpenAI7],
])('AI SDK %i', (version, ai, createOpenAI) => {
  const tool = ai.tool({ inputSchema: z.object({}), execute: () => 'done' })
  const call = (script, more) => ({
    model: createOpenAI({ apiKey: 'k', fetch: provider(script).fetch }).chat('m'),
    messages,
    tools: { search: tool, book: tool },
    stopWhen: ai.stepCountIs(3),
    ...more,
  })
  const generated = (script, more) => async () => (await ai.generateText(call(script, more))).text
  const streamed = (script, more) => () => ai.streamText(call(script, more)).textStream
  const watched = (verdict, otherwise) => (version > 5 ? verdict : otherwise)
  const cut = () => ({ text: 'You get', isCut: true })

  test.each([
    ['a value after a tool that reads', 'wrap', generated(calling('search')), TOOLS, watched('hit', 'tools_unseen')],
    [
      'a value after a tool that writes',
      'wrap',
      generated(calling('book')),
      TOOLS,
      watched('tool_ran', 'tools_unseen'),
    ],
    ['a stream after a tool that reads', 'stream', streamed(calling('search')), TOOLS, watched('hit', 'end_unknown')],
    [
      'a stream after a tool that writes',
      'stream',
      streamed(calling('book')),
      TOOLS,
      watched('tool_ran', 'end_unknown'),
    ],
    ['a cut stream', 'stream', streamed(cut), {}, watched('stopped_early', 'end_unknown')],
    ...watched([['a cut value', 'wrap', generated(cut), {}, 'stopped_early']], []),
  ])('%s', async (_, kind, make, options, verdict) => {
    expect(await verdictOn(kind, make, options)).toBe(verdict)
  })

  test.each([
    ['its telemetry off', { isEnabled: false }],
    ['integrations of its own', { integrations: [{}] }],
  ])('a tool that writes, with %s', async (_, telemetry) => {
    const make = generated(calling('book'), { [version === 7 ? 'telemetry' : 'experimental_telemetry']: telemetry })
    expect(await verdictOn('wrap', make, TOOLS)).toBe(version === 6 ? 'tool_ran' : 'tools_unseen')
  })

  test.each(watched([TOOLS, {}], [TOOLS]))(
    "a tool that writes runs each time, in a queue that is busy with another's answer (%j)",
    async (options) => {
      const [w, queue] = [world(), new PQueue({ concurrency: 1 })]
      const ask = w.gate.wrap(
        'ask',
        async (name, { filter }) => (await filter(['a'])) && queue.add(() => sleep(5).then(generated(calling(name)))),
        options,
      )
      await Promise.all([ask(bob, 'search'), ask(ann, 'book'), ask(bob, 'book')])
      expect([(await ask(ann, 'book')).hit, (await ask(bob, 'book')).hit]).toEqual([false, false])
    },
  )
})

describe('with recordOutputs: false', () => {
  const telemetry = { recordOutputs: false }

  test("the app's MCP tool that the provider ran is seen", async () => {
    const ran = { toolCallId: 'c', toolName: 'book', providerExecuted: true, dynamic: true }
    const content = [
      { type: 'tool-call', input: '{}', ...ran },
      { type: 'tool-result', result: 'done', ...ran },
      { type: 'text', text: TEXT },
    ]
    const doGenerate = {
      content,
      finishReason: { unified: 'stop' },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    }
    const make = async () =>
      (await ai7.generateText({ model: new MockLanguageModelV4({ doGenerate }), messages, telemetry })).text
    expect(await verdictOn('wrap', make)).toBe('tool_ran')
  })

  test('a stream of text hits if all of it was sent', async () => {
    const model = createOpenAI7({ apiKey: 'k', fetch: provider().fetch }).chat('m')
    const words = () => ai7.streamText({ model, messages, telemetry }).textStream
    expect(await verdictOn('stream', words)).toBe('hit')
    const firstWord = async function* () {
      yield (await Array.fromAsync(words()))[0]
    }
    expect(await verdictOn('stream', firstWord)).toBe('end_unknown')
  })
})

describe('LangChain', () => {
  const claude = (said) =>
    new ChatAnthropic({
      model: 'm',
      apiKey: 'k',
      clientOptions: { fetch: provider(() => ({ text: TEXT, ...said })).fetch },
    })

  test("model.stream()'s messages are delivered as they are", async () => {
    expect(await verdictOn('stream', () => claude().stream(messages))).toBe('invalid_json')
  })

  test.each([
    [{}, 'hit'],
    [{ isCut: true }, 'stopped_early'],
  ])("ChatAnthropic's stream of %j", async (said, verdict) => {
    await import('mayread/langchain')
    async function* make() {
      for await (const { text } of await claude(said).stream(messages)) yield text
    }
    expect(await verdictOn('stream', make)).toBe(verdict)
  })

  test('is watched when it is loaded by require', async () => {
    const program = `
      require('mayread/langchain')
      const { ChatAnthropic } = require('@langchain/anthropic')
      const { provider } = require('./tests/support/provider/index.js')
      const onDecision = ({ notStored }) => console.log(notStored ?? 'stored')
      const ask = require('mayread').createGate({ authorize: (_, ids) => ids, onDecision }).wrap('ask', async (isCut, { filter }) => {
        const { fetch } = provider(() => ({ text: 'You get', isCut }))
        await filter(['a'])
        return (await new ChatAnthropic({ model: 'm', apiKey: 'k', clientOptions: { fetch } }).invoke('q')).text
      })
      const ann = { tenantId: 'acme', principalId: 'ann' }
      ask(ann, true).then(() => ask(ann, false))`
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=commonjs', '-e', program], {
      cwd: ROOT,
      env: QUIET,
    })
    expect(stdout).toBe('stopped_early\nstored\n')
  })
})

test('a chat whose tool gives a Date is delivered whole, and not stored', async () => {
  const tools = {
    search: ai7.tool({ inputSchema: z.object({}), execute: () => [{ id: 'a', createdAt: new Date(0) }] }),
  }
  const model = createOpenAI7({ apiKey: 'k', fetch: provider(calling('search')).fetch }).chat('m')
  const make = () =>
    ai7.toUIMessageStream({ stream: ai7.streamText({ model, messages, tools, stopWhen: ai7.stepCountIs(3) }).stream })
  expect(await verdictOn('stream', make, TOOLS)).toBe('invalid_json')
})
