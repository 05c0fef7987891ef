// An answer is stored only if it is known to have ended well.
import { Hono } from 'hono'
import { stream, streamSSE, streamText } from 'hono/streaming'
import { mayread } from 'mayread/hono'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { answers } from '../../fixtures/agent-answers.json'
import { events, lines, NDJSON, readUntil, SSE, streamed } from '../../support/streams.js'
import { ann, fail, openBody, sleep, until, world } from '../../support/world.js'

const token = { token: 'You get 25 days.' }
const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] })
const ui = (finish) => [
  { type: 'text-start', id: '1' },
  { type: 'text-delta', id: '1', delta: 'You get' },
  { type: 'text-end', id: '1' },
  { type: 'finish', ...finish },
  '[DONE]',
]

/** Asks twice. The first answer must arrive as it was sent. Gives `hit`, or why that answer was not stored. */
async function verdictOn(w, text) {
  expect((await w.ask()).text).toBe(text)
  const { notStored } = w.last
  const again = await w.ask()
  expect([again.text, again.hit]).toEqual([text, !notStored])
  return notStored ?? 'hit'
}

function streaming(type, text, before = () => {}) {
  const w = world()
  w.answerWith((context) => before(context) ?? streamed(type, text))
  return w
}

describe('a stream', () => {
  test.each([
    ['[DONE]', SSE, events(token, '[DONE]')],
    ['event: done', SSE, `${events('You get 25 days.')}event: done\ndata:\n\n`],
    ['{"done":true}', NDJSON, lines(token, { done: true })],
    ['{"type":"end"}', SSE, events(token, { type: 'end' })],
    ['a closing record and then its usage', SSE, events(token, { done: true }, { usage: { tokens: 5 } })],
    ['finish_reason: stop and no [DONE]', SSE, events(chunk({ content: '25 days' }), chunk({}, 'stop'))],
    ['a closing record with no line feed', NDJSON, lines(token, { done: true }).trim()],
    ["the AI SDK's finish with a reason", SSE, events(...ui({ finishReason: 'stop' }))],
    ['the last bracket of its JSON', 'application/json', '{"answer":"25 days"}'],
  ])('that ends in %s hits', async (_, type, text) => {
    expect(await verdictOn(streaming(type, text), text)).toBe('hit')
  })

  test.each([
    ['plain text', 'text/plain', 'You get', 'end_unknown'],
    ['a token', SSE, events(token), 'end_unknown'],
    ['a line', NDJSON, lines(token), 'end_unknown'],
    ['the end of one step', SSE, events(token, { step: 'search', status: 'done' }), 'end_unknown'],
    ['text after a closing record', SSE, events(token, { done: true }, token), 'end_unknown'],
    ["the AI SDK's finish with no reason", SSE, events(...ui({})), 'end_unknown'],
    ['an error that is no JSON', SSE, events(token, '{"error": "model "x" timed out"}'), 'answer_error'],
    ['the same, and then [DONE]', SSE, events(token, '{"error": "model "x" timed out"}', '[DONE]'), 'answer_error'],
    ["Python's str of an error", SSE, events(token, "{'error': 'timed out'}", '[DONE]'), 'answer_error'],
    ['a bare message, and then [DONE]', SSE, events(token, 'model timed out', '[DONE]'), 'end_unknown'],
    ['half a last line', NDJSON, `${lines(token)}{"done":tr`, 'unfinished'],
    ['half its JSON', 'application/json', '{"answer":"25', 'unfinished'],
    ['a token limit', SSE, events(chunk({ content: '25' }), chunk({}, 'length'), '[DONE]'), 'stopped_early'],
  ])('that ends in %s is delivered, and not stored', async (_, type, text, reason) => {
    expect(await verdictOn(streaming(type, text), text)).toBe(reason)
  })

  test.each([
    ['vouches for plain text', 'text/plain', 'You get 25 days.', 'hit'],
    ['vouches for a finish with no reason', SSE, events(...ui({})), 'hit'],
    ['overrides no stated error', SSE, events(token, { error: 'timed out' }), 'answer_error'],
    ['overrides no token limit', SSE, events(...ui({ finishReason: 'length' })), 'stopped_early'],
    ['overrides no missing last event', SSE, events(chunk({ content: '25' })), 'unfinished'],
  ])('with context.complete(), which %s', async (_, type, text, verdict) => {
    const w = streaming(type, text, (context) => context.complete())
    expect(await verdictOn(w, text)).toBe(verdict)
  })

  test.each([
    ['a string', () => new Response('You get 25 days.')],
    ['a declared length', () => streamed('text/plain', 'You get 25 days.', { 'content-length': '16' })],
  ])('is not what %s is, which needs no stated end', async (_, make) => {
    const w = world()
    w.answerWith(make)
    expect(await verdictOn(w, 'You get 25 days.')).toBe('hit')
  })

  test.each([
    ['as its last record is no end', `${events(token)}: mayread-receipt {"used":["a"]}\n\n`, 'end_unknown'],
    ['ahead of its text is no end', `: mayread-receipt {"used":["a"]}\n\n${events(token)}`, 'end_unknown'],
  ])('with a receipt part, which %s', async (_, text, verdict) => {
    const w = world()
    w.origin = () => streamed(SSE, text, { 'mayread-receipt': 'follows' })
    expect(await verdictOn(w, events(token))).toBe(verdict)
  })

  const sources = ['a']
  test.each([
    ['after its text are no end', [token, { sources }], 'end_unknown'],
    ['beside its text are no end', [token, { ...token, sources }], 'end_unknown'],
    ['follow its closing record', [token, { done: true }, { sources }], 'hit'],
    ['stand in its closing record', [token, { sources, done: true }], 'hit'],
  ])('with sources in its records, which %s', async (_, records, verdict) => {
    const w = world()
    w.origin = () => streamed(SSE, events(...records))
    w.route({ receipt: (record) => record.sources && { used: record.sources } })
    expect(await verdictOn(w, events(...records))).toBe(verdict)
  })
})

test.each(answers)('$name: $verdict', async ({ type, body, ignore, verdict }) => {
  const w = streaming(type, body)
  w.route({ ignore })
  expect(await verdictOn(w, body)).toBe(verdict)
})

describe.each([
  ['stream', stream, (out) => out.write('You get')],
  ['streamText', streamText, (out) => out.write('You get')],
  ['streamSSE', streamSSE, (out) => out.writeSSE({ data: 'You get' })],
])("Hono's %s", (_, helper, write) => {
  function app(last) {
    const w = world()
    w.handle = new Hono().use(mayread(w.gate, { identify: () => ann })).post('/ask', async (c) => {
      await c.var.mayread.filter(['a'])
      return helper(c, async (out) => {
        await write(out)
        last(c.var.mayread)
      })
    }).fetch
    return w
  }

  test('is delivered and not stored if its callback throws', async () => {
    onTestFinished(vi.spyOn(console, 'error').mockImplementation(() => {}).mockRestore)
    const w = app(fail)
    for (const _ of [1, 2])
      expect(await w.ask()).toMatchObject({ hit: false, text: expect.stringContaining('You get') })
    expect(w.last.stored).toBe(false)
  })

  test('hits if its callback ends in complete()', async () => {
    expect(await app((context) => context.complete()).hits(ann, ann)).toEqual([false, true])
  })
})

test.each([
  [{ text: 'You get', finishReason: 'length' }, 'stopped_early'],
  [{ text: 'You get', finishReason: 'content-filter' }, 'stopped_early'],
  [{ content: [{ type: 'text', text: 'No such index' }], isError: true }, 'answer_error'],
  [{ error: 'timed out' }, 'answer_error'],
  [{ answer: 'Sorry', success: false }, 'answer_error'],
  [{ answer: 'Shall I?', __interrupt__: [{ value: 'approve' }] }, 'tool_call'],
  ['', 'empty_answer'],
  [' \n', 'empty_answer'],
  [null, 'empty_answer'],
  [{ answer: '' }, 'empty_answer'],
  [{ text: '25 days', finishReason: 'stop' }, 'hit'],
  [{ answer: '25 days', error: null, isError: false }, 'hit'],
  [{ answer: 'The job failed twice', sources: [{ id: 'a', status: 'failed', error: 'disk full' }] }, 'hit'],
  [['one passage', 'another'], 'hit'],
  [0, 'hit'],
  [false, 'hit'],
])('the value %j of wrap is given to its caller: %s', async (value, verdict) => {
  const w = world()
  const ask = w.gate.wrap('ask', async (_, { filter }) => (await filter(['a'])) && value)
  expect(await ask(ann, 'q')).toMatchObject({ value, hit: false })
  expect(w.last.notStored ?? 'hit').toBe(verdict)
  expect(await ask(ann, 'q')).toMatchObject({ value, hit: verdict === 'hit' })
})

describe('a client that hangs up before the stream closes', () => {
  /** The authorizer is asked again when the answer is stored, and gives up if its signal has aborted. */
  async function hangUp(text, last, { aborts = true, cancels = true } = {}) {
    const w = world()
    w.authorize = async (_, ids, { signal }) => {
      await sleep(1)
      signal.throwIfAborted()
      return ids.map((id) => ({ id, version: '1' }))
    }
    w.origin = (_, { used }) => {
      used([{ id: 'a', version: '1' }])
      const body = openBody()
      body.write(text)
      return new Response(body.stream, { headers: { 'content-type': SSE } })
    }
    const client = new AbortController()
    const reader = await readUntil(await w.send(ann, { signal: client.signal }), last)
    if (aborts) client.abort()
    if (cancels) await reader.cancel().catch(() => {})
    await until(() => w.last)
    return w
  }

  test.each([
    ['[DONE]', events(chunk({ content: '25 days' }, 'stop'), '[DONE]'), {}],
    ['[DONE]', events(token, '[DONE]'), { aborts: false }],
    ['[DONE]', events(token, '[DONE]'), { cancels: false }],
    ['"done":true', events(token, { done: true }), {}],
    ['finish', events(token, { type: 'finish' }), {}],
  ])('on the last event, %s, leaves a hit (%#)', async (last, text, how) => {
    const w = await hangUp(text, last, how)
    expect(w.last).toMatchObject({ outcome: 'miss', reason: 'no_entry', stored: true })
    expect(await w.ask()).toMatchObject({ hit: true, text })
  })

  test.each([
    ['a token', events(token), 'days'],
    ['a stop reason, where [DONE] is to come', events(chunk({ content: '25 days' }, 'stop')), 'stop'],
    ['[DONE] after an error', events(token, { error: 'timed out' }, '[DONE]'), '[DONE]'],
  ])('on %s leaves nothing, and the authorizer is not blamed', async (_, text, last) => {
    expect((await hangUp(text, last)).last).toMatchObject({ reason: 'no_entry', notStored: 'aborted', stored: false })
  })
})
