// Both contenders pass a chat completion on as it comes, and keep it.
import { createGate } from 'mayread'
import { ids, READER, repeatAsync } from './fixture.js'

const chunk = (delta, finish_reason) => ({
  ...{ id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 1_800_000_000, model: 'model' },
  choices: [{ index: 0, delta, finish_reason }],
})
const EVENTS = [...Array(498).fill(chunk({ content: ' word' }, null)), chunk({}, 'stop')]
  .map((event) => JSON.stringify(event))
  .concat('[DONE]')
  .map((data) => new TextEncoder().encode(`data: ${data}\n\n`))

function model() {
  let sent = 0
  const pull = (controller) => (sent < EVENTS.length ? controller.enqueue(EVENTS[sent++].slice()) : controller.close())
  return new Response(new ReadableStream({ pull }), { headers: { 'content-type': 'text/event-stream' } })
}

/** Copies each chunk, and at the end parses each event and keeps the whole. */
function plain() {
  const kept = new Map()
  return () => {
    const [{ body, headers }, chunks] = [model(), []]
    const reader = body.getReader()
    async function pull(controller) {
      const { done, value } = await reader.read()
      if (!done) return chunks.push(value.slice()) && controller.enqueue(value)
      const whole = new Uint8Array(chunks.reduce((length, it) => length + it.length, 0))
      chunks.reduce((at, it) => whole.set(it, at) ?? at + it.length, 0)
      const events = new TextDecoder().decode(whole).split('\n\n').slice(0, -2)
      if (events.map((it) => JSON.parse(it.slice(6))).at(-1).choices[0].finish_reason === 'stop') kept.set('q', whole)
      controller.close()
    }
    return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { headers })
  }
}

function gated() {
  const onDecision = ({ stored }) => stored || console.error('the answer was not stored')
  const gate = createGate({ authorize: (_, ids) => ids, onDecision })
  return gate.handler((_, { filter }) => filter(ids(8)).then(model), { identify: () => READER })
}

let asked = 0
const asking = (handle) =>
  repeatAsync(async () => {
    const response = await handle(new Request('https://rag.test/ask', { method: 'POST', body: `${asked++}` }))
    let length = 0
    for await (const piece of response.body) length += piece.length
    return length
  })

export const STREAMED = { plain: asking(plain()), gate: asking(gated()) }
