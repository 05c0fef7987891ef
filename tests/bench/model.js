// The gate's own time for a model call, with a provider that answers at once.
import { hash } from 'node:crypto'
import { createGate } from 'mayread'
import { chat } from '../support/provider/chat.js'
import { READER } from './fixture.js'
import { interleave, printRatio } from './measure.js'

const ENDPOINT = 'https://api.test/v1/chat/completions'
const SOURCES = ['a', 'b', 'c', 'd', 'e']
const SENTENCE = 'Staff in the "Leeds" office get 25 days of leave a year.\n'
const { whole } = chat({ text: SENTENCE.repeat(18), calls: [] }, (prefix) => `${prefix}B7xK2mQ9vL4nR8sT1wY5`, {})
const REPLY = JSON.stringify(whole)
const provider = async () => new Response(REPLY, { headers: { 'content-type': 'application/json' } })

function byHash() {
  const replies = new Map()
  return async (url, init) => {
    const key = hash('sha256', `${READER.tenantId} ${init.body}`)
    if (!replies.has(key)) replies.set(key, await (await provider(url, init)).text())
    return new Response(replies.get(key))
  }
}

function byGate(match) {
  const gate = createGate({ authorize: (_, ids) => ids, onAdvice() {} })
  return (url, init) => gate.modelFetch(READER, { sources: SOURCES, fetch: provider, match })(url, init)
}

function calling(fetch, bytes, isNew) {
  const system = JSON.stringify({ role: 'system', content: SENTENCE.repeat(bytes / SENTENCE.length) })
  const headers = { authorization: 'Bearer key', 'content-type': 'application/json' }
  let asked = 0
  return async (count) => {
    let reply
    while (count-- > 0) {
      const body = `{"model":"m","messages":[${system},{"role":"user","content":"Question ${isNew ? asked++ : 0}"}]}`
      reply = await (await fetch(ENDPOINT, { method: 'POST', headers, body })).json()
    }
    return reply.choices[0].message.content
  }
}

export async function model() {
  for (const kilobytes of [2, 20, 200]) {
    for (const isNew of [false, true]) {
      const run = (fetch) => calling(fetch, kilobytes * 1000, isNew)
      const times = await interleave({ hash: run(byHash()), exact: run(byGate()), wording: run(byGate('wording')) })
      for (const match of ['exact', 'wording']) {
        printRatio(
          `a ${isNew ? 'miss' : 'hit'} at ${kilobytes} KB, ${match}`,
          times[match],
          times.hash,
          "the hash's time",
        )
      }
    }
  }
}
