import { provider } from './provider/index.js'
import { ann, world } from './world.js'

export const CHAT = 'https://api.test/v1/chat/completions'
export const asking = (content = 'How much holiday?', more = {}) => ({
  model: 'm',
  messages: [{ role: 'user', content }],
  ...more,
})

/** For each API: its URL, and the smallest body. */
export const APIS = {
  chat: [CHAT, asking()],
  responses: ['https://api.test/v1/responses', { model: 'm', input: 'How much holiday?' }],
  anthropic: ['https://api.test/v1/messages', asking(undefined, { max_tokens: 9 })],
  gemini: [
    'https://api.test/v1beta/models/m:generateContent',
    { contents: [{ parts: [{ text: 'How much holiday?' }] }] },
  ],
}

/** A world with a mock provider. `w.call` makes one call through `modelFetch`, and reads its reply. */
export function modelWorld(gateOptions) {
  const w = world({ timeoutMs: 600_000, onError() {}, ...gateOptions })
  w.provider = provider()
  w.send = (user = ann, { url = CHAT, body = asking(), headers, signal, ...options } = {}) =>
    w.gate.modelFetch(user, { fetch: w.provider.fetch, ...options })(url, {
      method: 'POST',
      headers: { authorization: 'Bearer key', 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      signal,
    })
  w.call = async (...given) => {
    const response = await w.send(...given)
    const { status, headers } = response
    return { status, headers, text: await response.text(), hit: headers.get('cache-status') === 'mayread; hit' }
  }
  /** Whether each of these calls, made in turn, is a hit. Each is a principal, or a principal and options. */
  w.hits = async (...calls) => {
    const hits = []
    for (const call of calls) hits.push((await w.call(...[call].flat())).hit)
    return hits
  }
  return w
}
