// Hits and misses through `handler`, `wrap` and `stream` on Node, each beside a cache on a hash of its input.
import { hash } from 'node:crypto'
import { createGate } from 'mayread'
import { BROWSER_HEADERS, ids, READER } from './fixture.js'
import { interleave, printRatio } from './measure.js'

const SENTENCE = 'Die Mitarbeiter in Zürich haben "25" Urlaubstage.\n'

/** A chat of so many turns, and an answer of so many chunks. */
const SIZES = { small: { turns: 1, chunks: 40 }, large: { turns: 500, chunks: 1000 } }

function waysFor({ chunks }) {
  const pieces = [...Array(chunks).fill({ text: SENTENCE }), { done: true }]
  const value = { answer: SENTENCE.repeat(chunks) }
  async function* streamed() {
    yield* pieces
  }
  const request = (input) => {
    const body = JSON.stringify(input)
    const headers = { ...BROWSER_HEADERS, 'content-length': `${Buffer.byteLength(body)}` }
    return new Request('https://rag.test/ask', { method: 'POST', headers, body })
  }
  const byHash = (make, give) => {
    const kept = new Map()
    return async (text) => {
      const key = hash('sha256', text)
      if (kept.size > 200) kept.clear()
      if (!kept.has(key)) kept.set(key, JSON.stringify(await make()))
      return give(kept.get(key))
    }
  }
  const gate = createGate({ authorize: (_, ids) => ids, onAdvice() {} })
  const searching =
    (make) =>
    (_, { filter }) =>
      filter(ids(8)).then(make)
  const handler = gate.handler(
    searching(() => Response.json(value)),
    { identify: () => READER },
  )
  const wrapped = gate.wrap(
    'wrap',
    searching(() => value),
  )
  const stream = gate.stream('stream', searching(streamed))
  const plain = {
    handler: byHash(
      () => value,
      (json) => new Response(json),
    ),
    wrap: byHash(() => value, JSON.parse),
    stream: byHash(
      () => Array.fromAsync(streamed()),
      (json) => ReadableStream.from(JSON.parse(json)),
    ),
  }
  return {
    handler: {
      hash: async (input) => (await plain.handler(await request(input).text())).text(),
      gate: async (input) => (await handler(request(input))).text(),
    },
    wrap: {
      hash: (input) => plain.wrap(JSON.stringify(input)),
      gate: async (input) => (await wrapped(READER, input)).value,
    },
    stream: {
      hash: async (input) => Array.fromAsync(await plain.stream(JSON.stringify(input))),
      gate: async (input) => Array.fromAsync((await stream(READER, input)).chunks),
    },
  }
}

export async function ways() {
  let asked = 0
  for (const [size, shape] of Object.entries(SIZES)) {
    const earlier = Array(shape.turns - 1).fill({ role: 'assistant', content: SENTENCE.repeat(2) })
    for (const [way, contenders] of Object.entries(waysFor(shape))) {
      for (const isNew of [false, true]) {
        const repeating = (ask) => async (count) => {
          let result
          while (count-- > 0)
            result = await ask({ messages: [...earlier, { role: 'user', content: `Frage ${isNew && asked++}` }] })
          return result
        }
        const times = await interleave({ hash: repeating(contenders.hash), gate: repeating(contenders.gate) })
        printRatio(`${way}, a ${size} ${isNew ? 'miss' : 'hit'}`, times.gate, times.hash, "the hash's time")
      }
    }
  }
}
