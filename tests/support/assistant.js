import { similar } from 'mayread/similar'
import { deferred, drain } from './world.js'

export const DOCUMENTS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h']
export const LIMIT = 2
/** What a search finds that the route begins before its answer. */
export const EARLY_RANKING = ['d', 'c', 'f', 'e', 'b']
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

const TOPICS = ['pay', 'leave', 'travel', 'audits', 'mergers']
/** The first two are the same by their wording, and the third is a rephrasing. */
export const SPELLINGS = ['tell me about %', 'Tell me  about %?', 'describe %']
const spell = ({ question, spelling = 0 }) => SPELLINGS[spelling].replace('%', TOPICS[question])
const meaning = (text) => TOPICS.findIndex((topic) => text.includes(topic))

/**
 * `similar` with parts that lie. All questions have one vector, the index gives the newest ids of every scope and
 * some rubbish, and `confirm` says yes to two pairs in three. The model is told which pairs those were.
 */
export function lying(model) {
  const ids = []
  let calls = 0
  return similar({
    embed: () => [1],
    index: { add: (_scope, _vector, id) => ids.unshift(id), search: () => ['', ...new Set(ids.slice(0, 20))] },
    confirm: (...pair) => ++calls % 3 > 0 && Boolean(model.confirmed.add(pair.slice(0, 2).map(meaning).join())),
  })
}

/**
 * The app behind a gate in a random history. Gives a function that sends it a request through `wrap` or
 * `gate.stream`, as JSON or as a streamed response, and gives `{ answer, hit, pieces }`. A refusal has no answer, but may follow some pieces.
 */
export function assistant(gate, model, { through, secret, match, queued, callModel }) {
  /** The latest answers' async contexts, and one that is no answer's. A shared queue may run a job in any of them. */
  const workers = [worker()]
  let jobs = 0
  const enqueue = (job) => (queued ? workers[jobs++ % workers.length](job) : job())

  async function generate(text, context, send = () => {}, way = 'wrap') {
    const steps = generating(text, context, way)
    for (let step = await steps.next(); ; step = await steps.next()) {
      if (step.done) return step.value
      send(step.value)
    }
  }

  /** Yields the texts that each step adds, and returns the whole answer. */
  async function* generating(text, context, way) {
    const question = meaning(text)
    const { principal, env: request } = context
    const { now: at, revision } = model
    const answer = { question, asker: principal, number: ++model.begun, at, revision, secret, context: [], early: [] }
    const wording = match === 'exact' ? text : text.toLowerCase().replace(/\W/g, '')
    answer.asked = [principal.tenantId, way, wording].join()
    const isOutermost = !request.context
    if (way === 'http') answer.cookie = request.cookie
    request.context ??= context
    if (queued) workers.splice(1, workers.length - 3)
    if (queued) workers.push(worker())
    // The innermost call alone knows that the answer is personal.
    if (request.personal && QUESTIONS[question].length === 1) {
      answer.personal = true
      context.keepPrivate()
    }
    for (const step of QUESTIONS[question]) {
      await request.pause()
      // In a queue, an inner entry may have gained a source on a guess, which is then checked before its own step names it.
      const from = queued ? 0 : request.views.length - 1
      const texts = await take(step, answer, context)
      if (queued && step.byGate) request.guessed = { from, context: texts }
      // A source is checked once for each answer, when it is first named.
      const isNew = (text) => !answer.context.some((earlier) => earlier.split('@')[0] === text.split('@')[0])
      yield { from, context: texts.filter(isNew) }
      answer.context.push(...texts)
    }
    if (isOutermost) answer.early.push(...((await request.searching) ?? []))
    if (callModel) {
      const prompt = [question, ...answer.context].join()
      request.modelCalls.push({ prompt, asked: answer.asked, ...(await callModel(principal, prompt)) })
    }
    await request.pause()
    request.answeredAt = request.views.length - 1
    return answer
  }

  async function take({ ranking, byGate, inner, unfiltered }, answer, { principal, filter, used, env: request }) {
    if (ranking) {
      const options = { limit: LIMIT }
      // A job in a queue has the app's own object for the person, which does not say whose answer it is for.
      const person = queued ? request.reader : principal
      const searching = enqueue(() => (byGate ? gate.filter(person, ranking, options) : filter(ranking, options)))
      const ids = await (queued && byGate ? loosely(person, searching) : searching)
      await request.pause()
      return ids.map((id) => model.textOf(id))
    }
    if (unfiltered) {
      return enqueue(() => {
        used(unfiltered.map((id) => ({ id, version: model.documents.get(id)?.version })))
        return unfiltered.map((id) => model.textOf(id))
      })
    }
    const { value, hit } = await enqueue(() => inside(principal, spell({ question: inner }), { env: request }))
    if (hit) answer.at = Math.min(answer.at, value.at)
    answer.early.push(...value.early)
    answer.personal ||= value.personal
    return value.context
  }

  async function loosely(reader, searching) {
    const { changes } = model
    return searching.finally(() => model.noteLooseSearch(reader, changes))
  }

  const textsOf = (ids) => ids.map((id) => model.textOf(id))
  const retrieve = gate.wrap('retrieve', (_, { filter }) => filter(EARLY_RANKING, { limit: LIMIT }).then(textsOf))
  const earlySearches = {
    filter: (reader) => gate.filter(reader, EARLY_RANKING, { limit: LIMIT }).then(textsOf),
    cached: async (reader) => (await retrieve(reader, 'q')).value,
  }

  /** Begins when it is read, so that every source is late. Its last line is the whole answer. */
  function stream(question, context) {
    async function pull(controller) {
      const send = (line) => controller.enqueue(new TextEncoder().encode(`${JSON.stringify(line)}\n`))
      send({ answer: await generate(question, context, send, 'http'), done: true })
      controller.close()
    }
    return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), {
      headers: { 'content-type': 'application/x-ndjson' },
    })
  }

  /** Each step but the first follows a `yield`. Its last chunk is the whole answer. */
  async function* chunks(question, context) {
    yield { answer: yield* generating(question, context, 'stream'), done: true }
  }

  const streamed = gate.stream('ask', chunks, { match })
  const wrapped = gate.wrap('ask', generate, { match })
  // An inner call that took another question's answer would make an answer that the model does not know.
  const inside = gate.wrap('ask', generate, { match: typeof match === 'object' ? 'wording' : match })
  const json = async (question, context) =>
    Response.json({ answer: await generate(question, context, undefined, 'http') })
  const origin = async (request, context) => ({ json, stream })[through]((await request.json()).q, context)
  const handle = gate.handler(origin, { match, identify: (_, { env }) => env.reader })

  async function overHttp(request) {
    const body = JSON.stringify({ q: spell(request) })
    const headers = request.cookie ? { cookie: request.cookie } : {}
    const response = await handle(new Request('https://rag.test', { method: 'POST', body, headers }), request).catch(
      refusal,
    )
    if (!response.ok) return {}
    const lines = (await drain(response)).text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []))
    const hit = response.headers.get('cache-status')?.includes('hit')
    const entryId = response.headers.get('mayread-entry')
    return { answer: lines.at(-1)?.answer, hit, entryId, began: true, pieces: lines.filter((line) => !line.answer) }
  }

  async function throughWrap(request) {
    const { value, hit, entryId } = await wrapped(request.reader, spell(request), { env: request }).catch(refusal)
    return { answer: value, hit, entryId }
  }

  async function throughChunks(request) {
    const { chunks, hit, entryId } = await streamed(request.reader, spell(request), { env: request }).catch(refusal)
    const lines = []
    await chunks?.pipeTo(new WritableStream({ write: (line) => void lines.push(line) })).catch(refusal)
    return {
      answer: lines.at(-1)?.answer,
      hit,
      entryId,
      began: Boolean(chunks),
      pieces: lines.filter((line) => !line.answer),
    }
  }

  return async (request) => {
    if (through === 'wrap' || through === 'chunks') request.cookie = undefined
    const { reader, early } = request
    // The route hands the search's promise to the answer, and may have waited for it.
    if (early)
      request.searching = loosely(reader, earlySearches[early.by](reader)).then(
        (texts) => [texts],
        () => [],
      )
    if (early?.isAwaited) await request.searching
    const result = await ({ wrap: throughWrap, chunks: throughChunks }[through] ?? overHttp)(request)
    await request.searching
    if (through === 'stream' || through === 'chunks') return { pieces: [], ...result }
    if (!result.answer || result.hit) return { ...result, pieces: [] }
    // A source that is added on a guess blocks no fresh answer. It was readable when it was filtered. That step comes first.
    const { guessed = { from: 0, context: [] }, answeredAt: from } = request
    return { ...result, pieces: [guessed, { from, context: result.answer.context.slice(guessed.context.length) }] }
  }
}

const refusal = (error) => (error.name === 'MayreadError' ? {} : Promise.reject(error))

/** Gives a function that runs each job in the async context in which this was called. */
function worker() {
  const jobs = []
  let wake
  function idle() {
    wake = deferred()
    wake.promise.then(idle)
    for (const job of jobs.splice(0)) job()
  }
  idle()
  return (job) => new Promise((resolve) => wake.resolve(jobs.push(() => resolve((async () => job())()))))
}
