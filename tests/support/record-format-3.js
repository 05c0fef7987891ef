// The app that wrote `record-format-3.json`, and that must open it. The people and documents are fictional.
import { createGate } from 'mayread'
import { kvStore } from 'mayread/kv'

const ann = { tenantId: 'fernwick', principalId: 'ann' }
const PROMPT = { method: 'POST', body: '{"model":"m","messages":[{"role":"user","content":"How much leave?"}]}' }

/** `make` stands for the origin and for the provider. Each of `ask` gives an answer and its decision. */
export function appOn(records, { secret, now }, make) {
  const store = kvStore({ get: async () => records, put: async (key, text) => void records.set(key, text) })
  let onDecision
  const gate = createGate({
    authorize: (_, ids) => ids.flatMap((id) => (id === 'secret' ? [] : { id, version: '7' })),
    store,
    secret,
    timeoutMs: 60_000,
    now: () => now,
    onDecision: (it) => onDecision(it),
    onError() {},
  })
  const answer = gate.wrap('value', async (_, { filter }) => make(await filter(['handbook'])))
  async function reply(share) {
    const response = await gate.modelFetch(ann, { share, fetch: make })('https://api.test/v1/chat/completions', PROMPT)
    return (await response.json()).choices[0].message.content
  }
  const ways = {
    answer: async () => (await answer(ann, 'q')).value,
    'shared reply': () => reply('tenant'),
    'private reply': () => reply('principal'),
  }
  async function ask(way) {
    const decided = new Promise((resolve) => {
      onDecision = resolve
    })
    return { way, text: await ways[way]().catch(String), ...(await decided) }
  }
  return { gate, ann, ask }
}
