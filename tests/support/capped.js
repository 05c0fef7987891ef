// Tries each limit of size, and prints what came of it. The test runs this with little heap and little wasm memory.
import { createGate } from 'mayread'
import { ann } from './plain.js'
import { SHAPES, sized } from './shapes.js'

const MIB = 2 ** 20
const ids = (count) => Array.from({ length: count }, (_, n) => `${n}`)
const letters = (length) => 'x'.repeat(length)
const FOLLOWS = { 'mayread-receipt': 'follows', 'content-type': 'text/event-stream' }

let last
const gate = createGate({ authorize: (_, ids) => ids, timeoutMs: 60_000, onDecision: (decision) => (last = decision) })
let asked = 0

/** The status, or `broken`, and the reason for a block or for not storing. */
async function ask({ who = ann, body = `${asked++}`, answer = 'yes', headers, sources = ['a'], candidates, route }) {
  async function origin(_, { used, filter }) {
    if (candidates) await filter(candidates)
    else if (sources.length > 0) used(sources)
    return new Response(answer, { headers })
  }
  const handle = gate.handler(origin, { identify: () => who, ...route })
  const response = await handle(new Request('https://rag.test/', { method: 'POST', body }))
  const status = await response.arrayBuffer().then(
    () => response.status,
    () => 'broken',
  )
  return `${status} ${last.stored ? 'stored' : last.outcome === 'miss' ? last.notStored : last.reason}`
}

const part = (length) =>
  `: Mayread-Receipt: {"used":["a"],"x":"${letters(length - 40)}"}\n\ndata: yes\n\ndata: [DONE]\n\n`

/** Each limit, and a request that has this much of what it counts. */
const LIMITS = {
  requestBytes: [MIB, (n) => ({ body: letters(n) })],
  'requestBytes, by wording': [
    MIB,
    (n) => ({ body: `{"q":"${'a b '.repeat(n).slice(0, n - 8)}"}`, route: { match: 'wording' } }),
  ],
  answerBytes: [MIB, (n) => ({ answer: letters(n) })],
  'a record that a receipt is read from': [
    MIB,
    (n) => ({ answer: `{"text":"${letters(n - 11)}"}`, route: { receipt: () => ({ used: ['a'] }) } }),
  ],
  'a part of a receipt': [MIB, (n) => ({ answer: part(n), headers: FOLLOWS, sources: [] })],
  'ids in a receipt': [1024, (n) => ({ sources: ids(n) })],
  'items in a list': [100_000, (n) => ({ sources: Array(n).fill('a') })],
  candidates: [1024, (n) => ({ candidates: ids(n) })],
  groups: [1024, (n) => ({ who: { ...ann, groups: ids(n) } })],
  'an id': [1024, (n) => ({ sources: [letters(n)] })],
}

const results = {}
for (const [name, [limit, make]] of Object.entries(LIMITS)) {
  results[name] = [await ask(make(limit)), await ask(make(limit + 1)), await ask(make(10 * limit))]
}
for (const [name, [type, make]] of Object.entries(SHAPES)) {
  results[name] = await ask({
    answer: sized(make, MIB),
    headers: { 'content-type': type },
    route: name.includes('tool') && { tools: ['s'] },
  })
}
const blank = { answer: `data: yes\n${'\n'.repeat(MIB - 10)}`, headers: FOLLOWS, route: { receipt() {} } }
results['blank lines, read for a receipt'] = await ask(blank)
// Ten times what the memory store holds.
for (let n = 0; n < 320; n++) await ask({ answer: letters(MIB) })
globalThis.gc()
globalThis.gc()
console.log(JSON.stringify({ results, buffers: process.memoryUsage().arrayBuffers }))
