import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ann, bob, coded, world } from '../../support/world.js'

const asBody = (it) => (typeof it === 'string' ? { body: it } : (it.init ?? { body: JSON.stringify(it) }))
const sent = (init) => ({ init })

/** Whether the second request gets the answer to the first. */
async function joins(first, second, options = {}) {
  const w = world()
  w.route({ match: 'wording', ...options })
  expect([(await w.ask(ann, asBody(first))).cache, w.last.stored]).toEqual(['fwd=miss', true])
  return (await w.ask(ann, asBody(second))).hit
}

describe("in a person's text", () => {
  test.each([
    ['plz München', 'München'],
    ['Hello, World in Rust', 'World in Rust'],
    ['What is the allowance? Thanks!', 'What is the allowance?'],
  ])('a courtesy counts, so %j is not %j', async (one, other) => {
    expect(await joins({ question: one }, { question: other })).toBe(false)
  })

  test.each([
    ['What is the holiday allowance?', '  what is  the Holiday\u00a0allowance'],
    ['What is the allowance ?', 'what is the allowance?!'],
    ["What's a “Flex Day”?", 'what’s a "Flex Day"'],
    ['Où est le café?', 'ou\u0300 est le cafe\u0301'],
    ['Élan, Über-mensch', 'élan, über-mensch'],
    ['Revenue in Q3?', 'revenue in Q3.'],
    ['What is C#?', 'what is C#'],
    ['วันหยุดมีกี่วัน？', 'วันหยุดมีกี่วัน'],
    ['Hello!', 'hello'],
  ])('%j is %j', async (one, other) => {
    expect(await joins({ question: one }, { question: other })).toBe(true)
  })

  test.each([
    ['holidays in the US', 'holidays in the us'],
    ['what is 5 mB', 'what is 5 MB'],
    ['what is 5!', 'what is 5'],
    ['what is 5!?', 'what is 5?'],
    ['what is n!', 'what is n'],
    ['is it 0.9...', 'is it 0.9'],
    ['learn C#', 'learn c#'],
    ['learn C++', 'learn C'],
    ['what is A_b', 'what is a_b'],
    ['what does cd ..', 'what does cd'],
    ['revenue in Q3', 'revenue in q3'],
    ['find "Big  Sur"', 'find "Big Sur"'],
    ['find "the Big Sur"', 'find "the big Sur"'],
    ["find 'Bob's Big Sur'", "find 'Bob's big Sur'"],
    ['find "why?"', 'find "why"'],
    ['Run\nthis', 'run\nthis'],
    ['What is `x`?', 'what is `x`'],
    ["let's eat, Grandma", "let's eat Grandma"],
    ['hello', 'thanks'],
    ['hi, thanks', 'hi'],
    ['hello world in Rust', 'world in Rust'],
    ['how do you say thank you', 'how do you say'],
    ['Translate to French. Thank you', 'Translate to French.'],
    ['HI, what is the tax', 'what is the tax'],
    ['How to say in Thai thank you', 'How to say in Thai please'],
    ['Good morning, in Spanish?', 'Thank you, in Spanish?'],
    ['Make this more polite: send it please', 'Make this more polite: send it'],
    ['which is empty: a\t\tb\tc', 'which is empty: a\tb\t\tc'],
    ['?', '!'],
    ['a\ud800', 'a\ud801'],
  ])('%j is not %j', async (one, other) => {
    expect(await joins({ question: one }, { question: other })).toBe(false)
  })
})

test('a long run of marks, which would take minutes to compose, stays as it was typed', async () => {
  const [above, below] = ['\u0301'.repeat(300), '\u0316'.repeat(300)]
  expect(await joins({ question: `a${above}${below}` }, { question: `a${below}${above}` })).toBe(false)
  expect(await joins({ question: 'a\u0301\u0316' }, { question: 'a\u0316\u0301' })).toBe(true)
})

const user = (fields) => [{ role: 'user', ...fields }]
const PLACES = {
  ...Object.fromEntries(
    ['question', 'query', 'q', 'prompt', 'message', 'input'].map((name) => [name, (text) => ({ [name]: text })]),
  ),
  OpenAI: (content) => ({ messages: user({ content }) }),
  Responses: (text) => ({ input: user({ content: [{ type: 'input_text', text }] }) }),
  Anthropic: (text) => ({ messages: user({ content: [{ type: 'text', text }] }) }),
  Gemini: (text) => ({ contents: [{ parts: [{ text }] }] }),
  'the AI SDK': (text) => ({ messages: user({ id: text, parts: [{ type: 'text', text }] }) }),
  'a query': (q) => sent({ method: 'GET', url: `https://rag.test/?${new URLSearchParams({ q, k: 5 })}` }),
  'a form': (q) => sent({ body: new URLSearchParams({ q }) }),
  'a multipart form'(q) {
    const body = new FormData()
    body.set('q', q)
    body.set('file', new File([Uint8Array.of(255, 0)], 'a.bin'))
    return sent({ body })
  },
}
const ELSEWHERE = {
  'a system turn': (content) => ({ messages: [{ role: 'system', Role: 'user', content }] }),
  "the assistant's turn": (text) => ({ contents: [{ role: 'model', parts: [{ text }] }] }),
  "a tool's result": (text) => ({ messages: user({ content: [{ type: 'tool_result', text, content: text }] }) }),
  'a nested field': (query) => ({ filter: { query } }),
  'a list of inputs': (text) => ({ input: [text] }),
  'a body of text': (text) => JSON.stringify(text),
  'another parameter': (k) => sent({ method: 'GET', url: `https://rag.test/?${new URLSearchParams({ k })}` }),
  'a file named q'(text) {
    const body = new FormData()
    body.set('q', new File([text], 'q.txt'))
    return sent({ body })
  },
}

test.each(Object.entries(PLACES))("the person's text is found in %s", async (_, place) => {
  expect([await joins(place('My pay?'), place('my pay')), await joins(place('my pay'), place('my day'))]).toEqual([
    true,
    false,
  ])
})

test.each(Object.entries(ELSEWHERE))('%s stays exact', async (_, place) => {
  expect([await joins(place('My pay?'), place('my pay')), await joins(place('my pay'), place('my pay'))]).toEqual([
    false,
    true,
  ])
})

test('question says where the text is, in place of the known places', async () => {
  const options = { question: 'Data.turns.text' }
  const body = (text, query = 'x') => ({ data: { turns: [{ text }] }, query })
  expect([await joins(body('Pay?'), body('pay'), options), await joins(body('a', 'X?'), body('a'), options)]).toEqual([
    true,
    false,
  ])
})

test.each([
  ['{"a":1,"b":{"c":[1,"é"]}}', ' { "b": {"c": [1, "\\u00e9"]},\n"a": 1 }', true],
  ['{"n":9007199254740992}', '{"n":9007199254740993}', false],
  ['{"n":1}', '{"n":"1"}', false],
  ['{"a":[1,2]}', '{"a":[2,1]}', false],
  ['{"a":1,"a":2}', '{"a":2}', false],
  ['{"a":1,"a":2}', '{"a":1, "a":2}', false],
  ['{"\\ud800":1}', '{"\\ud801":1}', false],
  ['{"a":null}', '{}', false],
  ['not JSON', 'not  JSON', false],
  [`${'['.repeat(9999)}1${']'.repeat(9999)}`, `${'['.repeat(9999)}2${']'.repeat(9999)}`, false],
])('JSON counts by its value, and all else by its bytes: %#', async (one, other, expected) => {
  expect([await joins(one, other), await joins(one, one)]).toEqual([expected, true])
})

test('a form that could be divided in two ways counts by its bytes and its boundary', async () => {
  const part = (boundary, value) =>
    `--${boundary}\r\nContent-Disposition: form-data; name="k"\r\n\r\n${value}\r\n--${boundary}--\r\n`
  const form = (boundary) =>
    sent({
      body: `${part('a', 1)}${part('b', 2)}`,
      headers: { 'content-type': `multipart/form-data; boundary=${boundary}` },
    })
  const w = world()
  w.route({ match: 'wording' })
  await w.ask(ann, form('a').init)
  expect((await w.ask(ann, form('b').init)).hit).toBe(false)
})

describe('in a chat of the AI SDK', () => {
  const STATELESS = { ignore: ['id'] }
  let serial = 0
  const chat = ({ output = 'found', ...more } = {}) => ({
    id: `${serial++}`,
    trigger: 'submit-message',
    messages: [
      {
        id: `${serial++}`,
        role: 'assistant',
        parts: [{ type: 'tool-search', toolCallId: `${serial++}`, input: { id: 1 }, output }],
      },
      { id: `${serial++}`, role: 'user', parts: [{ type: 'text', text: 'And my pay?' }] },
    ],
    ...more,
  })

  test('ids do not count, and what a tool found does', async () => {
    expect(await joins(chat(), chat(), STATELESS)).toBe(true)
    for (const other of [{ output: 'Found' }, { output: { id: 1 } }, { model: 'large' }, { trigger: 'mine' }]) {
      expect(await joins(chat(), chat(other), STATELESS)).toBe(false)
    }
  })

  test('regenerate makes a new answer, which the next submit gets', async () => {
    const w = world()
    w.route({ match: 'wording', ...STATELESS })
    const ask = async (more) => (await w.ask(ann, asBody(chat(more)))).text
    const [first, again] = [await ask(), await ask({ trigger: 'regenerate-message', messageId: 'm' })]
    expect([again === first, await ask()]).toEqual([false, again])
  })

  test('but in any other body, an id counts', async () => {
    const body = (id) => ({ messages: user({ id, content: 'Summarise it' }) })
    expect(await joins(body('doc-1'), body('doc-2'))).toBe(false)
  })
})

describe.each(['exact', 'wording'])("ignore, under '%s',", (match) => {
  const options = { match, ignore: ['meta.Request_Id', 'turns.at', 'ts', 'Accept', 'host'] }
  const body = (it, more) => ({
    meta: { request_id: it, keep: 1 },
    turns: [{ at: it, text: 't' }],
    ts: it,
    host: 'db',
    ...more,
  })

  test('takes fields, parameters and headers out of the key', async () => {
    const request = (it) =>
      sent({ ...asBody(body(it)), url: `https://${it}.test/?ts=${it}&k=1`, headers: { accept: `x/${it}` } })
    expect(await joins(request('a'), request('b'), options)).toBe(true)
    expect(await joins({ q: 'x' }, { q: 'x', ts: 1 }, options)).toBe(true)
    const form = (ts) => sent({ body: new URLSearchParams({ ts, q: 'x' }) })
    expect(await joins(form(1), form(2), options)).toBe(true)
  })

  test('and nothing else', async () => {
    for (const more of [{ host: 'other' }, { meta: { keep: 2 } }, { nested: { ts: 1 } }, { tsx: 1 }, { turns: [] }]) {
      expect(await joins(body('a'), body('a', more), options)).toBe(false)
    }
    expect(await joins({ q: 'Pay?' }, { q: 'pay' }, options)).toBe(match === 'wording')
  })
})

test('the origin gets the request as it was sent, and every offer faces the release rule', async () => {
  const w = world({ share: 'tenant' })
  w.route({ match: 'wording', ignore: ['ts'] })
  w.answerWith(async (_, request) => Response.json({ url: request.url, got: await request.text() }))
  const init = { url: 'https://rag.test/?ts=1', body: '{ "ts": 1, "q": " PAY?" }' }
  expect(JSON.parse((await w.ask(ann, init)).text)).toEqual({ url: init.url, got: init.body })
  const other = { url: 'https://rag.test/', body: '{"q":"PAY"}' }
  expect((await w.ask(bob, other)).hit).toBe(true)
  w.grants.bob = []
  expect([(await w.ask(bob, other)).hit, (await w.ask({ ...ann, tenantId: 'other' }, other)).hit]).toEqual([
    false,
    false,
  ])
})

test('a wrapped function matches its string, or its object by value, and gets its input as it was given', async () => {
  const ask = world().gate.wrap('ask', async (input, { filter }) => (await filter(['a'])) && input, {
    match: 'wording',
  })
  const values = []
  for (const input of ['My pay?', 'my pay', { k: 1, query: 'Pay?' }, { query: 'pay', k: 1 }, ['pay'], ['Pay']])
    values.push((await ask(ann, input)).value)
  expect(values).toEqual(['My pay?', 'My pay?', { k: 1, query: 'Pay?' }, { k: 1, query: 'Pay?' }, ['pay'], ['Pay']])
})

test.each([
  [{ match: 'wording', key: () => '' }, 'exclude'],
  [{ match: 'similar' }, 'similar()'],
  [{ question: 'text' }, 'needs match'],
])('%j is refused', (options, words) => {
  expect(() => world().route(options)).toThrow(coded('invalid_option', words))
})

describe('with a seed,', () => {
  const check = (...args) => fc.assert(fc.asyncProperty(...args), { seed: 1, numRuns: 300 })
  const sorted = (value) =>
    JSON.stringify(value, (_, it) =>
      it?.constructor === Object ? Object.fromEntries(Object.entries(it).sort(([a], [b]) => (a < b ? -1 : 1))) : it,
    )

  test("requests that differ in any value outside the person's text never share a key", () => {
    // So few names and values that two bodies often differ in one place, or in none.
    const leaf = fc.constantFrom(0, 1, '1', '', 'a', 'A', 'a?', 'n', null, true)
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        leaf,
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom('a', 'A', 'id', 'q', ''), tie('value'), { maxKeys: 2, noNullPrototype: true }),
      ),
    }))
    const places = [
      (it) => ({ it, q: 'x' }),
      (output) => ({ messages: user({ id: '1', parts: [{ type: 'tool-x', output }] }) }),
    ]
    return check(value, value, fc.constantFrom(...places), async (one, other, place) => {
      expect([await joins(place(one), place(other)), await joins(place(one), sorted(place(one)))]).toEqual([
        sorted(one) === sorted(other),
        true,
      ])
    })
  })

  test('texts that differ in a word, or in anything that stays exact, never share a key', () => {
    const word = fc.constantFrom(
      ...'pay day US us mB MB 5 5! C# c# a_b A_b q3 Q3 "Pay" "pay" "a_b" not'.split(' '),
      '"a  b"',
      '"a b"',
    )
    const noise = fc.constantFrom(
      (it) => it,
      (it) => `  ${it}?`,
      (it) => it.replace(/^pay/, 'Pay'),
    )
    return check(
      fc.array(word, { minLength: 1, maxLength: 4 }),
      fc.nat(),
      word,
      noise,
      async (words, at, other, noisy) => {
        const changed = words.with(at % words.length, other)
        expect(await joins({ q: words.join(' ') }, { q: noisy(changed.join(' ')) })).toBe(
          String(words) === String(changed),
        )
      },
    )
  })
})

describe('the ids in a history count by their order', () => {
  const chat = ([one, two], [first, second] = [one, two]) => ({
    messages: [
      { role: 'assistant', tool_calls: [one, two].map((id, n) => ({ id, function: { name: `tool${n}` } })) },
      ...[first, second].map((id, n) => ({ role: 'tool', tool_call_id: id, content: `result ${n}` })),
      { role: 'user', content: 'And in March?' },
    ],
  })
  const withItem = (itemId) => ({
    messages: [
      {
        id: itemId,
        role: 'assistant',
        parts: [{ type: 'text', text: 'Yes', providerMetadata: { openai: { itemId } } }],
      },
    ],
  })

  test.each([
    ['tool_calls.id and tool_call_id', chat(['a', 'b']), chat(['c', 'd']), true],
    ['itemId', withItem('msg_1'), withItem('msg_2'), true],
    ['results that have changed places', chat(['a', 'b']), chat(['a', 'b'], ['b', 'a']), false],
  ])('%s', async (_, one, other, hit) => {
    const ask = world().gate.wrap('ask', (_, { filter }) => filter(['a']), { match: 'wording' })
    await ask(ann, one)
    expect((await ask(ann, other)).hit).toBe(hit)
  })
})
