// Two calls that differ in anything that reaches the provider never share a reply, but for the ids of tool calls and the
// headers that do not count.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { modelWorld } from '../../support/model-calls.js'
import { ann } from '../../support/world.js'

/** Few values, and ones that a careless key would confuse. */
const text = fc.constantFrom('a', 'A', 'a ', '', '0', '1', 'é', 'e\u0301', '\ud800', '\ud801', '","', 'call_1')
const value = fc.oneof(text, fc.constantFrom(0, 1, null, true, [], {}, ['a'], { id: 'call_1' }, { id: 'call_2' }))
const callId = fc.constantFrom('call_1', 'call_2', 'call_3')

/** Each API's path, its list of turns, and how it writes a call and a result. */
const FORMS = [
  [
    '/v1/chat/completions',
    'messages',
    (id, input) => ({ role: 'assistant', tool_calls: [{ id, function: { name: 'f', arguments: input } }] }),
    (id, content) => ({ role: 'tool', tool_call_id: id, content }),
  ],
  [
    '/v1/responses',
    'input',
    (id, input) => ({ type: 'function_call', call_id: id, arguments: input }),
    (id, output) => ({ type: 'function_call_output', call_id: id, output }),
  ],
  [
    '/v1/messages',
    'messages',
    (id, input) => ({ role: 'assistant', content: [{ type: 'tool_use', id, input }] }),
    (id, content) => ({ role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content }] }),
  ],
  [
    '/v1/models/m:generateContent',
    'contents',
    (id, args) => ({ parts: [{ functionCall: { id, args } }] }),
    (id, response) => ({ parts: [{ functionResponse: { id, response } }] }),
  ],
]

const FIELDS = {
  host: fc.constantFrom('a.test', 'b.test', 'a.test:8443'),
  query: fc.constantFrom('', '?key=1', '?key=2'),
  form: fc.nat(FORMS.length - 1),
  turns: fc.array(fc.tuple(fc.constantFrom('text', 'call', 'result'), callId, text, value), {
    minLength: 1,
    maxLength: 3,
  }),
  setting: fc.tuple(fc.constantFrom('temperature', 'Temperature', 'seed', 'user', 'id_'), value),
  header: fc.tuple(
    fc.constantFrom('authorization', 'x-api-key', 'x-goog-api-key', 'openai-project', 'anthropic-beta', 'cookie'),
    fc.constantFrom('1', '2'),
  ),
  unkeyed: fc.tuple(fc.constantFrom('user-agent', 'x-stainless-retry-count', 'traceparent'), fc.constantFrom('1', '2')),
  ids: fc.constantFrom('', 'x', 'y'),
}

/** `nameOf` writes a call's id. */
function requestOf({ host, query, form, turns, setting, header, unkeyed }, nameOf) {
  const [path, list, call, result] = FORMS[form]
  const turnOf = ([kind, id, content, input]) =>
    kind === 'text'
      ? { role: 'user', content }
      : kind === 'call'
        ? call(nameOf(id), input)
        : result(nameOf(id), content)
  const body = JSON.stringify({ [list]: turns.map(turnOf), [setting[0]]: setting[1] })
  return { url: `https://${host}${path}${query}`, body, headers: Object.fromEntries([header, unkeyed]) }
}

/** All that must count, written without the gate's rules. */
function meaningOf(fields) {
  const order = []
  const { url, body } = requestOf(fields, (id) => (order.includes(id) ? order.indexOf(id) : order.push(id) - 1))
  return JSON.stringify([url, body, fields.header])
}

test('a second call hits exactly if it means the same as the first', async () => {
  const change = fc.oneof(
    ...Object.entries(FIELDS).map(([name, field]) => field.map((it) => (fields) => ({ ...fields, [name]: it }))),
    fc
      .tuple(
        fc.nat(2),
        fc.constantFrom([1, callId], [2, text], [3, value]).chain(([at, it]) => fc.tuple(fc.constant(at), it)),
      )
      .map(([turn, [at, it]]) => (fields) => ({
        ...fields,
        turns: fields.turns.map((own, n) => (n === turn ? own.with(at, it) : own)),
      })),
  )
  const counts = { true: 0, false: 0 }
  const property = fc.asyncProperty(fc.record(FIELDS), change, async (one, changed) => {
    const [w, other] = [modelWorld(), changed(one)]
    const calls = [one, other].map((fields) => [ann, requestOf(fields, (id) => id + fields.ids)])
    const isSame = meaningOf(one) === meaningOf(other)
    expect(await w.hits(...calls)).toEqual([false, isSame])
    counts[isSame]++
  })
  await fc.assert(property, { seed: 1, numRuns: 2000 })
  expect(Math.min(counts.true, counts.false)).toBeGreaterThan(400)
})
