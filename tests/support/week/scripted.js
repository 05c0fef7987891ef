// The model of the week. Its answer shows all that it was given, so that a wrong hit would show too.
import { toNodeHandler } from 'srvx/node'
import { onTestFinished } from 'vitest'
import { provider } from '../provider/index.js'
import { listen } from '../server.js'

const textOf = ({ content }) => (Array.isArray(content) ? content.map(({ text }) => text).join('') : (content ?? ''))
/** A real model answers two spellings of a question alike. */
const plainly = (turn) => textOf(turn).toLowerCase().replace('?', '')

/** If it has those tools, it searches before it answers, and books leave when it is asked to. */
function reply({ messages: [system, ...turns], tools = [] }, fails) {
  const has = (name) => turns.at(-1).role === 'user' && tools.some((it) => it.function.name === name)
  const calls = [
    ...(has('search') ? [{ name: 'search', input: { query: 'leave' } }] : []),
    ...(has('bookLeave') && plainly(turns.at(-1)).startsWith('book')
      ? [{ name: 'bookLeave', input: { days: 2 } }]
      : []),
  ]
  if (calls.length > 0) return { calls }
  const start = [system, ...turns.filter(({ role }) => role === 'tool')].map(textOf).join(' ')
  const said = turns.map((turn) => (turn.role === 'user' ? plainly(turn) : `${textOf(turn).length} letters`))
  if (!fails) return { text: `${start}, after: ${said.join(' / ')}` }
  // An agent's stream breaks off with an error. Any other call reaches its token limit, which its text does not show.
  const error = { error: { type: 'server_error', message: 'Overloaded' } }
  return turns.at(-1).role === 'tool' ? { text: start, closesAfter: 4, lastEvent: error } : { text: start, isCut: true }
}

/** Calls wait while `held` is a promise. A model that is scripted in Python reports by a GET, and hears whether to fail. */
export async function startModel() {
  const model = { calls: 0, fails: false }
  const mock = provider((body) => reply(body, model.fails))
  const server = await listen(
    toNodeHandler(async (request) => {
      model.calls++
      await model.held
      if (request.method === 'GET') return Response.json(model.fails)
      return mock.fetch(request.url, { method: 'POST', body: await request.text() })
    }),
  )
  onTestFinished(server.stop)
  return Object.assign(model, { url: server.url, requests: mock.requests })
}
