// Replays a trace in the format of RAGPulse through the real gate, at both levels: `npm run bench:trace -- FILE`.
// A line has a `timestamp` in seconds, a `session_id`, and lists of hashes for each piece of its prompt in `hash_ids`.
import { readFileSync } from 'node:fs'
import { createGate } from 'mayread'
import { chat } from '../support/provider/chat.js'

const TTLS = { '5 minutes': 300, '1 day': 86_400, '1 week': 604_800 }
const ENDPOINT = 'https://api.test/v1/chat/completions'
const REPLY = chat({ text: 'An answer.', calls: [] }, (prefix) => `${prefix}B7xK2mQ9vL4nR8sT1wY5`, {}).whole

const [file] = process.argv.slice(2)
if (!file) {
  console.error('name a trace: npm run bench:trace -- FILE')
  process.exit(1)
}
const trace = readFileSync(file, 'utf8')
  .split('\n')
  .flatMap((line) => (line.trim() ? JSON.parse(line.trim()) : []))
  .sort((one, other) => one.timestamp - other.timestamp)

function promptOf({ sys_prompt, passages_ids, web_search, history, user_input }, hasSystem) {
  const messages = [
    { role: 'system', content: JSON.stringify([hasSystem && sys_prompt, passages_ids, web_search]) },
    { role: 'assistant', content: JSON.stringify(history) },
    { role: 'user', content: JSON.stringify(user_input) },
  ]
  return JSON.stringify({ model: 'm', messages })
}

/** The trace has no people and no permissions. So a session stands for a person, and everyone may read everything. */
async function throughGate({ answers, replies, hasSystem = true }, ttlSeconds) {
  let [now, modelCalls] = [0, 0]
  const limits = { memoryBytes: 2 ** 30 }
  const gate = createGate({
    authorize: (_, ids) => ids,
    share: answers,
    ttlSeconds,
    limits,
    now: () => now,
    onAdvice() {},
  })
  async function provider() {
    modelCalls++
    return Response.json(REPLY)
  }
  async function generate(principal, pieces) {
    const sources = pieces.passages_ids.map(String)
    const send = replies ? gate.modelFetch(principal, { sources, ttlSeconds, fetch: provider }) : provider
    const reply = await send(ENDPOINT, { method: 'POST', body: promptOf(pieces, hasSystem) })
    return (await reply.json()).choices[0].message.content
  }
  const ask = gate.wrap('ask', async (_, { principal, filter, env: pieces }) => {
    await filter(pieces.passages_ids.map(String))
    return generate(principal, pieces)
  })
  for (const { timestamp, session_id, hash_ids: pieces } of trace) {
    now = 1000 * timestamp
    const principal = { tenantId: 'trace', principalId: session_id }
    if (answers) await ask(principal, { question: `${pieces.user_input}`, history: pieces.history }, { env: pieces })
    else await generate(principal, pieces)
  }
  return modelCalls
}

function throughHash(hasSystem, ttlSeconds) {
  const madeAt = new Map()
  return trace.filter(({ timestamp, hash_ids }) => {
    const prompt = promptOf(hash_ids, hasSystem)
    return !(timestamp - madeAt.get(prompt) < ttlSeconds) && madeAt.set(prompt, timestamp)
  }).length
}

const CACHES = {
  'Answers, private': (ttl) => throughGate({ answers: 'principal' }, ttl),
  'Answers, shared in the tenant': (ttl) => throughGate({ answers: 'tenant' }, ttl),
  modelFetch: (ttl) => throughGate({ replies: true }, ttl),
  'A hash of the prompt': (ttl) => throughHash(true, ttl),
  'modelFetch, if the system prompt were fixed': (ttl) => throughGate({ replies: true, hasSystem: false }, ttl),
  'A hash of that prompt': (ttl) => throughHash(false, ttl),
  'Shared answers over that modelFetch': (ttl) =>
    throughGate({ answers: 'tenant', replies: true, hasSystem: false }, ttl),
}

const table = {}
for (const [name, countModelCalls] of Object.entries(CACHES)) {
  table[name] = {}
  for (const [label, ttl] of Object.entries(TTLS)) {
    table[name][label] = `${(100 - (100 * (await countModelCalls(ttl))) / trace.length).toFixed(1)}%`
  }
}
console.log(`Of ${trace.length} requests, these needed no call to the model:`)
console.table(table)
