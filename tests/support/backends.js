import { hash, randomUUID } from 'node:crypto'
import { json } from 'node:stream/consumers'
import { listen } from './server.js'

export const DIMENSIONS = 256

/** Texts that share words get near vectors. */
function embed(text) {
  const vector = Array(DIMENSIONS).fill(0.001)
  for (const word of text.toLowerCase().match(/[a-z]{4,}/g) ?? []) vector[hash('sha256', word, 'buffer')[0]] += 1
  const length = Math.hypot(...vector)
  return vector.map((it) => it / length)
}

/** LightRAG's graph gets one entity, which every document describes. So its other modes mix all documents. */
function complete(prompt) {
  const facts = [...new Set(prompt.match(/FACT\[[^\]]+\]/g))].join(' ')
  if (prompt.includes('high_level_keywords'))
    return '{"high_level_keywords":["company"],"low_level_keywords":["company"]}'
  if (prompt.includes('<|COMPLETE|>')) return `entity<|#|>Company<|#|>organization<|#|>Company ${facts}\n<|COMPLETE|>`
  return `Answer ${randomUUID()}: ${facts}`
}

/** A mock of an OpenAI-compatible service. Its answer repeats each `FACT[...]` that it was shown. */
export function startModel() {
  return listen(async (request, response) => {
    const send = (body) => response.setHeader('content-type', 'application/json').end(JSON.stringify(body))
    if (request.method === 'GET') return send({ object: 'list', data: [{ id: 'm', object: 'model' }] })
    const { input, encoding_format, messages, stream } = await json(request)
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 }
    if (input) {
      const encoded = (it) =>
        encoding_format === 'base64' ? Buffer.from(Float32Array.from(it).buffer).toString('base64') : it
      return send({
        model: 'e',
        usage,
        data: [input].flat().map((it, index) => ({ index, embedding: encoded(embed(it)) })),
      })
    }
    const content = complete(JSON.stringify(messages))
    const reply = (object, choice) => ({ id: 'c', created: 1, model: 'm', object, choices: [{ index: 0, ...choice }] })
    if (!stream)
      return send({
        ...reply('chat.completion', { message: { role: 'assistant', content }, finish_reason: 'stop' }),
        usage,
      })
    response.setHeader('content-type', 'text/event-stream')
    for (const choice of [
      { delta: { content }, finish_reason: null },
      { delta: {}, finish_reason: 'stop' },
    ]) {
      response.write(`data: ${JSON.stringify(reply('chat.completion.chunk', choice))}\n\n`)
    }
    response.end('data: [DONE]\n\n')
  })
}

/** Calls a back end past the proxy, as its administrator would, and gives the JSON of a 200. */
export async function call(url, headers, body) {
  const isJson = body !== undefined && !(body instanceof FormData)
  const response = await fetch(url, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { ...(isJson && { 'content-type': 'application/json' }), ...headers },
    body: isJson ? JSON.stringify(body) : body,
  })
  if (!response.ok) throw new Error(`${url}: ${response.status} ${await response.text()}`)
  return response.json()
}
