import { drain } from './world.js'

export const DOCUMENTS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h']
export const LIMIT = 2
/**
 * The steps that answer each question: a search, which knows nothing of tenants, a call of the wrapped
 * function for another question, or a careless tool that names a document and does not filter it.
 */
export const QUESTIONS = [
  [{ ranking: DOCUMENTS }],
  [{ ranking: DOCUMENTS.toReversed() }],
  [{ ranking: ['e', 'f'] }, { inner: 0 }],
  [{ ranking: ['h', 'g'], byGate: true }, { inner: 2 }],
  [{ inner: 0 }, { unfiltered: ['g'] }],
]

/**
 * The app behind a gate in a random history. Gives a function that sends it a request through `wrap`, as
 * JSON or as a stream, and gives `{ answer, hit, pieces }`. A refusal has no answer, but may follow some pieces.
 */
export function assistant(gate, model, { through, secret }) {
  async function generate(question, context, send = () => {}) {
    const { principal, env: request } = context
    const { now: at, revision } = model
    const answer = { question, asker: principal, number: ++model.begun, at, revision, secret, context: [] }
    // The innermost call alone knows that the answer is personal.
    if (request.personal && QUESTIONS[question].length === 1) {
      answer.personal = true
      context.keepPrivate()
    }
    for (const step of QUESTIONS[question]) {
      await request.pause()
      const from = request.views.length - 1
      const texts = await take(step, answer, context)
      answer.context.push(...texts)
      send({ from, context: texts })
    }
    await request.pause()
    request.answeredAt = request.views.length - 1
    return answer
  }

  async function take({ ranking, byGate, inner, unfiltered }, answer, { principal, filter, used, env: request }) {
    if (ranking) {
      const options = { limit: LIMIT }
      const ids = await (byGate ? gate.filter(principal, ranking, options) : filter(ranking, options))
      await request.pause()
      return ids.map((id) => model.textOf(id))
    }
    if (unfiltered) {
      used(unfiltered.map((id) => ({ id, version: model.documents.get(id)?.version })))
      return unfiltered.map((id) => model.textOf(id))
    }
    const { value, hit } = await wrapped(principal, inner, { env: request })
    if (hit) answer.at = Math.min(answer.at, value.at)
    answer.personal ||= value.personal
    return value.context
  }

  /** Begins when it is read, so that every source is late. Its last line is the whole answer. */
  function stream(question, context) {
    async function pull(controller) {
      const send = (line) => controller.enqueue(new TextEncoder().encode(`${JSON.stringify(line)}\n`))
      send({ answer: await generate(question, context, send) })
      controller.close()
    }
    return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), {
      headers: { 'content-type': 'application/x-ndjson' },
    })
  }

  const wrapped = gate.wrap('ask', generate)
  const json = async (question, context) => Response.json({ answer: await generate(question, context) })
  const origin = async (request, context) => ({ json, stream })[through](await request.json(), context)
  const handle = gate.handler(origin, { identify: (_, { env }) => env.reader })

  async function overHttp(request) {
    const body = `${request.question}`
    const response = await handle(new Request('https://rag.test', { method: 'POST', body }), request).catch(refusal)
    if (!response.ok) return {}
    const lines = (await drain(response)).text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []))
    const hit = response.headers.get('cache-status')?.endsWith('hit')
    return { answer: lines.at(-1)?.answer, hit, began: true, pieces: lines.filter((line) => !line.answer) }
  }

  async function throughWrap(request) {
    const { value, hit } = await wrapped(request.reader, request.question, { env: request }).catch(refusal)
    return { answer: value, hit }
  }

  return async (request) => {
    const result = await (through === 'wrap' ? throughWrap : overHttp)(request)
    if (through === 'stream') return { pieces: [], ...result }
    return { ...result, pieces: result.answer ? [{ from: request.answeredAt, context: result.answer.context }] : [] }
  }
}

const refusal = (error) => (error.name === 'MayreadError' ? {} : Promise.reject(error))
