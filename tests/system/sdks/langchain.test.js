// LangChain and LangGraph: first by the bytes of their answers alone, and then watched by `mayread/langchain`.
import { InMemoryChatMessageHistory } from '@langchain/core/chat_history'
import { RunnableLambda, RunnableWithMessageHistory } from '@langchain/core/runnables'
import { interrupt, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph'
import { beforeAll, describe, expect, test, vi } from 'vitest'
import { ScriptedModel, scriptedAgent } from '../../support/langchain.js'
import { lines, NDJSON } from '../../support/streams.js'
import { ann, world } from '../../support/world.js'

vi.stubEnv('LANGSMITH_TRACING', 'false')

const INPUT = { messages: [{ role: 'user', content: 'Holidays?' }] }
const TOOLS = { tools: ['search', 'broken'] }
const THREAD = { configurable: { thread_id: 't1' } }
const ENDINGS = [
  ['a good end', {}, 'hit'],
  ['a tool that only reads', { toolName: 'search' }, 'hit'],
  ['a token limit', { reason: 'length' }, 'stopped_early'],
  ['a filter', { reason: 'content_filter' }, 'stopped_early'],
  ['a tool that writes', { toolName: 'book' }, 'tool_ran'],
  ['a tool that throws', { toolName: 'broken' }, 'answer_error'],
]

/** Answers, and then waits for a person. */
const pausing = () =>
  new StateGraph(MessagesAnnotation)
    .addNode('answer', async ({ messages }) => ({ messages: [await new ScriptedModel().invoke(messages)] }))
    .addNode('approve', () => interrupt('Shall I book it?'))
    .addEdge(START, 'answer')
    .addEdge('answer', 'approve')

function respond(chunks, write, type = 'text/plain') {
  const transform = (chunk, controller) => controller.enqueue(new TextEncoder().encode(write(chunk)))
  const body = ReadableStream.from(chunks).pipeThrough(new TransformStream({ transform }))
  return new Response(body, { headers: { 'content-type': type } })
}

/** `hit`, or why the first of two answers was not stored. */
async function verdictOn(make, options = TOOLS) {
  const w = world()
  w.route(options)
  w.answerWith(make)
  expect((await w.ask()).text).toContain('You get')
  const { notStored } = w.last
  expect((await w.ask()).hit).toBe(!notStored)
  return notStored ?? 'hit'
}

const inMode = (streamMode) => async (graph, config) =>
  respond(await graph.stream(INPUT, { ...config, streamMode }), lines, NDJSON)

describe.each([
  ['the result of invoke', async (graph, config) => Response.json(await graph.invoke(INPUT, config))],
  ['a stream of values', inMode('values')],
  ['a stream of updates', inMode('updates')],
])('unwatched, %s', (_, send) => {
  test.each(ENDINGS)('is delivered after %s: $2', async (_, script, verdict) => {
    expect(await verdictOn(() => send(scriptedAgent(script)))).toBe(verdict)
  })

  test('is not stored after an interrupt', async () => {
    expect(await verdictOn(() => send(pausing().compile({ checkpointer: new MemorySaver() }), THREAD))).toBe(
      'tool_call',
    )
  })
})

describe('with mayread/langchain', () => {
  beforeAll(() => import('mayread/langchain'))

  const lastText = async (graph, config) => (await graph.invoke(INPUT, config)).messages.at(-1).text
  const asInTheManual = async (graph, config) => Response.json({ answer: await lastText(graph, config) })

  describe.each([
    ["the last message's text, as in the manual", asInTheManual],
    [
      'a stream of plain tokens',
      async (graph) =>
        respond(await graph.stream(INPUT, { streamMode: 'messages' }), ([it]) => (it.type === 'ai' ? it.text : '')),
    ],
    ['a stream of two modes', inMode(['updates', 'messages'])],
  ])('%s', (_, send) => {
    test.each(ENDINGS)('is delivered after %s: $2', async (_, script, verdict) => {
      expect(await verdictOn(() => send(scriptedAgent(script)))).toBe(verdict)
    })
  })

  test.each(ENDINGS)('the value of wrap after %s: $2', async (_, script, verdict) => {
    const w = world()
    const compute = async (_, { filter }) => (await filter(['a'])) && lastText(scriptedAgent(script))
    const ask = w.gate.wrap('ask', compute, TOOLS)
    await ask(ann, 'q')
    expect(w.last.notStored ?? 'hit').toBe(verdict)
    expect(await ask(ann, 'q')).toMatchObject({ value: 'You get 25 days.', hit: verdict === 'hit' })
  })

  test.each([
    ['stop', 'hit'],
    ['length', 'stopped_early'],
  ])("a model's own stream that ends in %s: %s", async (reason, verdict) => {
    const make = async () => respond(await new ScriptedModel({ reason }).stream('q'), ({ text }) => text)
    expect(await verdictOn(make)).toBe(verdict)
  })

  test("an apology for a model's error is not stored", async () => {
    const apology = () => Response.json({ answer: 'You get no answer today.' })
    expect(await verdictOn(() => asInTheManual(scriptedAgent({ reason: 'error' })).catch(apology))).toBe('answer_error')
  })

  test.each([
    ['interrupt()', () => pausing().compile({ checkpointer: new MemorySaver() })],
    ['interruptBefore', () => pausing().compile({ checkpointer: new MemorySaver(), interruptBefore: ['approve'] })],
  ])('a graph that %s has paused is not stored, though its thread is ignored', async (_, compile) => {
    expect(await verdictOn(() => asInTheManual(compile(), THREAD), { ignore: ['thread_id'] })).toBe('unfinished')
  })

  const inNode = (run) => new StateGraph(MessagesAnnotation).addNode('run', run).addEdge(START, 'run').compile()

  test.each([
    ['by itself', (run) => ({ invoke: run })],
    ['inside a chain', (run) => RunnableLambda.from(run)],
    ['inside a graph that has none', inNode],
  ])('an answer is not stored if an agent continues a saved thread %s', async (_, around) => {
    const agent = scriptedAgent({}, { checkpointer: new MemorySaver() })
    const outer = around((input) => agent.invoke(input, THREAD))
    expect(await verdictOn(() => asInTheManual(outer))).toBe('server_history')
  })

  test('a thread that is new each time hits once it is ignored', async () => {
    const w = world()
    const agent = scriptedAgent({}, { checkpointer: new MemorySaver() })
    w.answerWith(() => asInTheManual(agent, { configurable: { thread_id: crypto.randomUUID() } }))
    expect(await w.hits(ann, ann, ann)).toEqual([false, false, false])
    expect(w.advice).toEqual([expect.stringContaining('"thread_id" names a conversation')])
    w.route({ ignore: ['thread_id'] })
    expect(await w.hits(ann, ann)).toEqual([false, true])
  })

  test('an answer that RunnableWithMessageHistory made is not stored', async () => {
    const history = new InMemoryChatMessageHistory()
    const chain = new RunnableWithMessageHistory({ runnable: new ScriptedModel(), getMessageHistory: () => history })
    const make = async () => Response.json((await chain.invoke('q', { configurable: { sessionId: 's' } })).text)
    expect(await verdictOn(make)).toBe('server_history')
  })

  test('a cached step inside a graph with a thread hits', async () => {
    const w = world()
    const step = w.gate.wrap('step', async (question, { filter }) => {
      await filter(['a'])
      return (await new ScriptedModel().pipe(({ text }) => text).invoke(question)).concat(` ${++w.calls}`)
    })
    const graph = new StateGraph(MessagesAnnotation)
      .addNode('answer', async () => ({ messages: [{ role: 'ai', content: (await step(ann, 'q')).value }] }))
      .addEdge(START, 'answer')
      .compile({ checkpointer: new MemorySaver() })
    for (const _ of [1, 2]) expect(await lastText(graph, THREAD)).toBe('You get 25 days. 1')
  })
})
