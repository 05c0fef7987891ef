// A mock of the model APIs. It speaks OpenAI's chat completions and Responses, Anthropic's messages and Gemini's generateContent.
import { anthropic } from './anthropic.js'
import { chat } from './chat.js'
import { gemini } from './gemini.js'
import { responses } from './responses.js'

const FORMATS = [
  [/\/chat\/completions$/, chat],
  [/\/responses$/, responses],
  [/\/messages$/, anthropic],
  [/[gG]enerateContent$/, gemini],
]

/**
 * `script(body, text)` gives what the model says: `{ text, reasoning, calls: [{ name, input }] }`. It may add `isCut` for
 * a token limit, `status` for an error, `closesAfter` so many events and perhaps a `lastEvent`,
 * or a promise that the last event `waitsFor`.
 */
export function provider(script = () => ({ text: 'You get 25 days.' })) {
  const it = { script, requests: [] }
  let ids = 0
  const newId = (prefix) => `${prefix}${(++ids * 7919).toString(36).padStart(20, 'Qx4')}`

  it.fetch = async (input, init) => {
    const request = new Request(input, init)
    const [{ pathname }, text] = [new URL(request.url), await request.text()]
    const [, format] = FORMATS.find(([path]) => path.test(pathname)) ?? []
    const body = format ? JSON.parse(text) : text
    it.requests.push({ url: request.url, headers: request.headers, body })
    if (!format) return Response.json({ number: it.requests.length })
    const said = { text: '', calls: [], ...(await it.script(body, text)) }
    const headers = {
      'x-request-id': newId('req_'),
      'x-ratelimit-remaining-requests': '9',
      'openai-organization': 'o',
      vary: 'Origin, Referer',
    }
    if (said.status)
      return Response.json({ error: { type: 'api_error', message: 'Overloaded' } }, { status: said.status, headers })
    const { whole, events } = format(said, newId, body)
    if (!body.stream && !pathname.includes(':stream'))
      return Response.json(await Promise.resolve(said.waitsFor).then(() => whole), { headers })
    return new Response(streamOf(events, said, request.signal), {
      headers: { ...headers, 'content-type': 'text/event-stream' },
    })
  }
  return it
}

function streamOf(all, { closesAfter, lastEvent = [], waitsFor }, signal) {
  const events = all.slice(0, closesAfter).concat(lastEvent)
  async function pull(controller) {
    if (events.length === 1) await waitsFor
    if (signal.aborted) throw signal.reason
    const event = events.shift()
    if (!event) return controller.close()
    const data = typeof event === 'string' ? event : JSON.stringify(event)
    controller.enqueue(new TextEncoder().encode(`${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`))
  }
  return new ReadableStream({ pull })
}
