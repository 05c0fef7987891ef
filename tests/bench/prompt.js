// The gate beside the simplest safe cache, which is keyed on a hash of the whole prompt. The documents are fictional.
import { deepStrictEqual } from 'node:assert'
import { hash } from 'node:crypto'
import { createRequire } from 'node:module'
import { createGate } from 'mayread'
import { provider } from '../support/provider/index.js'
import { seeded, zipf } from '../support/random.js'
import { figure, quantile } from './measure.js'

const TOPICS = 'leave,pay,travel,parking,pensions,laptops,training,expenses,sickness,overtime'.split(',')
const CITIES = 'Leeds,Lyon,Porto,Turin,Gdansk,Osaka,Pune,Cebu,Austin,Quito'.split(',')
const ASPECTS = 'limit,form,approver,deadline,exception'.split(',')
const PAIRS = TOPICS.flatMap((topic) => CITIES.map((city) => `${topic} in ${city}`))
const [REQUESTS, PEOPLE, EDIT_EVERY, UPLOAD_EVERY] = [2000, 20, 100, 500]
const TENANTS = ['acme', 'bolt']
const ROLES = ['an engineer', 'a manager', 'a contractor', 'an intern']
/** Half of the questions have the usual phrasing. No setting that is measured here takes two phrasings for one. */
const PHRASINGS = [
  ...Array(3).fill('What are the rules for %?'),
  'How does % work?',
  'Can you explain the policy on %?',
  'Where can I read about %?',
]

/** A question as a person might type it. */
function typed(pair, random) {
  let text = PHRASINGS[Math.floor(random() * PHRASINGS.length)].replace('%', pair)
  if (random() < 0.4) text = text.toLowerCase()
  if (random() < 0.4) text = text.replace('?', '')
  if (random() < 0.1) text += ' '
  const slip = Math.floor(random() * text.length)
  return random() < 0.05 ? text.slice(0, slip) + text.slice(slip + 1) : text
}

async function loadEmbedder() {
  const { pipeline } = createRequire(new URL('matching/packages/', import.meta.url))('@huggingface/transformers')
  const model = await pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', { dtype: 'fp32' })
  return async (text) => (await model(text, { pooling: 'mean', normalize: true })).data
}

/** A search over every vector, and a model that counts its calls. One person in four may not read about approvers. */
function assistantOn(documents, embed) {
  const counts = { searches: 0, modelCalls: 0 }
  const readable = ({ principalId }, ids) =>
    ids
      .filter((id) => principalId % 4 > 0 || !id.startsWith('approver'))
      .map((id) => ({ id, version: documents.get(id).version }))
  async function search(question) {
    counts.searches++
    const query = await embed(question)
    const scored = [...documents].map(([id, { vector }]) => [
      id,
      vector.reduce((sum, it, at) => sum + it * query[at], 0),
    ])
    return scored
      .sort((a, b) => b[1] - a[1])
      .slice(0, 20)
      .map(([id]) => id)
  }
  /** Its answer shows all that it was given, but for how the question was typed. */
  const model = provider(({ messages: [system, { content }] }) => {
    counts.modelCalls++
    return { text: `${system.content} ${content.toLowerCase().replace(/\W/g, '')}` }
  })
  function promptOf({ question, about }, ids) {
    const content = [about, ...ids.map((id) => `${id}, version ${documents.get(id).version}`)].join('\n')
    const messages = [
      { role: 'system', content },
      { role: 'user', content: question },
    ]
    return JSON.stringify({ model: 'm', messages })
  }
  async function generate(fetch, body) {
    const response = await fetch('https://api.test/v1/chat/completions', { method: 'POST', body })
    return (await response.json()).choices[0].message.content
  }
  const found = async (user, { question }) =>
    readable(user, await search(question))
      .map(({ id }) => id)
      .slice(0, 5)
  return { counts, readable, search, found, promptOf, generate, fetch: model.fetch }
}

function byPromptHash({ found, promptOf, generate, fetch }) {
  const answers = new Map()
  async function ask(user, input) {
    const prompt = promptOf(input, await found(user, input))
    const key = `${user.tenantId} ${hash('sha256', prompt)}`
    if (!answers.has(key)) answers.set(key, await generate(fetch, prompt))
    return answers.get(key)
  }
  return { ask }
}

const byModelFetch =
  (match) =>
  ({ readable, found, promptOf, generate, fetch }, now) => {
    const gate = createGate({ authorize: readable, now, onAdvice() {} })
    async function ask(user, input) {
      const sources = await found(user, input)
      return generate(gate.modelFetch(user, { sources, fetch, match }), promptOf(input, sources))
    }
    return { ask }
  }

const byBothLevels =
  (options) =>
  ({ readable, search, promptOf, generate, fetch }, now) => {
    const gate = createGate({ authorize: readable, now, onAdvice() {}, ...options })
    const step = gate.wrap('ask', async (input, { filter, principal }) => {
      const ids = await filter(await search(input.question), { limit: 5 })
      return generate(gate.modelFetch(principal, { fetch }), promptOf(input, ids))
    })
    return {
      ask: async (user, input) => (await step(user, input)).value,
      purge: (tenantId) => gate.purge({ tenantId, only: 'answers' }),
    }
  }

/** Questions are drawn by Zipf's law, the same for every cache. They come in one working day, or if `isDated` in five. */
async function play(cacheOf, vectors, embed, isDated) {
  const documents = new Map(vectors.map(([id, vector]) => [id, { vector, version: 1 }]))
  const assistant = assistantOn(documents, embed)
  let now
  const { ask, purge } = cacheOf(assistant, () => now)
  const [answers, times, random] = [[], [], seeded(1)]
  const draw = zipf(random, PAIRS.length)
  for (let n = 1; n <= REQUESTS; n++) {
    const days = ((n - 1) / REQUESTS) * (isDated ? 5 : 1)
    now = Date.UTC(2027, 0, 4 + Math.floor(days), 9) + (days % 1) * 8 * 3_600_000
    const pair = PAIRS[draw()]
    if (n % EDIT_EVERY === 0) documents.get(`limit for ${pair}`).version++
    if (n % UPLOAD_EVERY === 0) {
      documents.set(`news ${n} of ${pair}`, { vector: await embed(`News of the rules for ${pair}`), version: 1 })
      for (const tenantId of TENANTS) await purge?.(tenantId)
    }
    const person = Math.floor(random() * PEOPLE)
    const about = isDated ? `It is ${new Date(now).toISOString().slice(0, 10)}. The user is ${ROLES[person % 4]}.` : ''
    const user = { tenantId: TENANTS[person < PEOPLE / 2 ? 0 : 1], principalId: `${person}` }
    const [start, { modelCalls }] = [performance.now(), assistant.counts]
    answers.push(await ask(user, { question: typed(pair, random), about }))
    if (modelCalls === assistant.counts.modelCalls) times.push(performance.now() - start)
  }
  return { answers, ...assistant.counts, hitMs: quantile(times, 0.5) }
}

export async function prompt() {
  const [embed, vectors] = [await loadEmbedder(), []]
  for (const id of PAIRS.flatMap((pair) => ASPECTS.map((aspect) => `${aspect} for ${pair}`))) {
    vectors.push([id, await embed(`This page gives the ${id}.`)])
  }
  const caches = {
    'a hash of the prompt': byPromptHash,
    modelFetch: byModelFetch(),
    "modelFetch with match: 'wording'": byModelFetch('wording'),
    'a cached step on top': byBothLevels(),
    'that step, shared in the tenant for a day': byBothLevels({ share: 'tenant', ttlSeconds: 86_400 }),
  }
  for (const isDated of [false, true]) {
    console.log(isDated ? 'With the date and a role in the prompt:' : 'With a plain prompt:')
    let expected
    for (const [name, cacheOf] of Object.entries(caches)) {
      const { answers, modelCalls, searches, hitMs } = await play(cacheOf, vectors, embed, isDated)
      expected ??= answers
      deepStrictEqual(answers, expected, `${name} gives other answers`)
      console.log(`${name}: ${modelCalls} model calls and ${searches} searches; a hit takes ${figure(hitMs)} ms`)
    }
  }
}
