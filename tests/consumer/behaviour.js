// One suite for every runtime. A check reports what it saw, and the test that started the runtime compares.
import { createGate, MayreadError, proxyTo } from 'mayread'
import { authzen } from 'mayread/authzen'
import { authorizeIds, cacheKey, getAuthorized, put, queryDigest, runQuery } from 'mayread/core'
import { bearer } from 'mayread/jwt'

const SECRET = 'a secret for tests, 32 characters or more'
const TEXT = 'วันลา 假期 🌴'
const ann = { tenantId: 'acme', principalId: 'ann' }
const bob = { tenantId: 'acme', principalId: 'bob' }
const cat = { tenantId: 'acme', principalId: 'cat' }
const scope = { ...ann, policyRevision: 'p1', corpusRevision: 'c1', retrievalProfile: 'r1' }

/**
 * `run` gets `{ server, jwks, tokens }`. A browser cannot do what is marked `serverOnly`.
 */
export const CHECKS = {
  'digests and keys are the SHA-256 that WebCrypto computes': {
    expected: [true, true],
    async run() {
      const digest = await sha256(TEXT)
      const keyed = { corpus_revision: 'c1', policy_revision: 'p1', principal_id: 'ann', query_sha256: digest }
      const key = await sha256(JSON.stringify({ ...keyed, retrieval_profile: 'r1', tenant_id: 'acme', v: 1 }))
      return [queryDigest(TEXT) === digest, cacheKey(scope, TEXT) === key]
    },
  },

  'the core cache releases an answer only in its tenant, in time and with every source': {
    expected: [TEXT, null, null, null],
    run() {
      const store = new Map()
      put(store, scope, 'q', TEXT, ['a', 'b'], 100, 60)
      return [
        getAuthorized(store, scope, 'q', new Set(['a', 'b']), 101),
        getAuthorized(store, { ...scope, tenantId: 'other' }, 'q', ['a', 'b'], 101),
        getAuthorized(store, scope, 'q', ['a', 'b'], 160),
        getAuthorized(store, scope, 'q', ['a'], 101),
      ]
    },
  },

  'a model call is checked, shared in its tenant and replayed with a new id and no usage': {
    expected: [`0 ${TEXT} 9`, `0 ${TEXT} 0`, 403, 2],
    async run() {
      const { gate, grants } = assistant()
      const [ids, replies] = [new Set(), []]
      let calls = 0
      const choices = () => [{ message: { content: `${calls++} ${TEXT}` }, finish_reason: 'stop' }]
      const fetch = async () =>
        Response.json({ id: 'chatcmpl-B7xK2mQ9', choices: choices(), usage: { prompt_tokens: 9 } })
      const init = { method: 'POST', body: JSON.stringify({ messages: [{ role: 'user', content: TEXT }] }) }
      grants.cat = []
      for (const user of [ann, bob, cat]) {
        const response = await gate.modelFetch(user, { sources: ['a'], fetch })(
          'https://api.test/chat/completions',
          init,
        )
        const { id, choices, usage } = await response.json()
        if (id) ids.add(id)
        replies.push(id ? `${choices[0].message.content} ${usage.prompt_tokens}` : response.status)
      }
      return [...replies, ids.size]
    },
  },

  'retrieval loads only what is granted in the tenant': {
    expected: { kept: ['a'], loaded: ['a'], texts: ['text of a'] },
    async run() {
      const tenants = Object.entries({ a: 'acme', b: 'acme', c: 'other' })
      const catalog = new Map(tenants.map(([documentId, tenantId]) => [documentId, { documentId, tenantId }]))
      const access = { auth: ann, catalog, policy: new Map([['acme', new Map([['ann', new Set(['a', 'c'])]])]]) }
      const loaded = []
      function load(documentId, tenantId) {
        loaded.push(documentId)
        return { documentId, tenantId, text: `text of ${documentId}` }
      }
      const documents = await runQuery('q', ['c', 'b', 'a'], { ...access, load, rerank: (_, found) => found })
      return { kept: authorizeIds(['c', 'b', 'a'], access), loaded, texts: documents.map(({ text }) => text) }
    },
  },

  'a mistake is a MayreadError with a code, from any subpath': {
    expected: ['invalid_option', 'invalid_query', 'invalid_scope', 'invalid_option'],
    run: () =>
      [
        () => createGate({}),
        () => queryDigest(''),
        () => cacheKey({ ...scope, tenantId: '\ud800' }, 'q'),
        () => bearer({}),
      ].map((mistake) => {
        try {
          return mistake()
        } catch (error) {
          return error instanceof MayreadError ? error.code : String(error)
        }
      }),
  },

  'a miss becomes a hit, and a revocation ends it': {
    expected: ['miss 1:a,b', 'hit 1:a,b', 'miss 2:a'],
    async run() {
      const { ask, grants } = assistant()
      const before = [await ask(ann), await ask(ann)]
      grants.ann = ['a']
      return [...before, await ask(ann)]
    },
  },

  'no answer crosses a principal by default, or a tenant ever': {
    expected: ['miss 1:a,b', 'miss 2:a,b', 'miss 1:a,b', 'miss 2:a,b'],
    async run() {
      const [own, shared] = [assistant(), assistant({ share: 'tenant' })]
      const twin = { ...ann, tenantId: 'other' }
      return [await own.ask(ann), await own.ask(bob), await shared.ask(ann), await shared.ask(twin)]
    },
  },

  'a shared answer goes to those with the same view, and not to one who sees less or more': {
    expected: ['miss 1:a,b', 'hit 1:a,b', 'miss 2:a', 'miss 3:a,b,c'],
    async run() {
      const { ask, grants } = assistant({ share: 'tenant' })
      Object.assign(grants, { cat: ['a'], dan: ['a', 'b', 'c'] })
      return [await ask(ann), await ask(bob), await ask(cat), await ask({ ...ann, principalId: 'dan' })]
    },
  },

  'a stream cut at every byte is replayed whole': {
    expected: ['miss', 'hit'].map((cache) => `${cache} ${events('stop')}`),
    async run() {
      const { ask } = assistant({}, { origin: streaming(events('stop')) })
      return [await ask(ann), await ask(ann)]
    },
  },

  'a stream that stopped early is passed on and not stored': {
    expected: ['miss', 'miss'].map((cache) => `${cache} ${events('length')}`),
    async run() {
      const { ask } = assistant({}, { origin: streaming(events('length')) })
      return [await ask(ann), await ask(ann)]
    },
  },

  'identical requests at once call the origin once': {
    expected: ['hit 1:a,b', 'hit 1:a,b', 'miss 1:a,b'],
    async run() {
      const { ask } = assistant()
      return (await Promise.all([ask(ann), ask(ann), ask(ann)])).sort()
    },
  },

  'wrap caches a value, and a revocation ends it': {
    expected: [
      { value: ['q', 'a', 'b'], hit: false },
      { value: ['q', 'a', 'b'], hit: true },
      { value: ['q', 'a'], hit: false },
    ],
    async run() {
      const { gate, grants } = assistant()
      const answer = gate.wrap('answer', async (question, { filter }) => [question, ...(await filter(['a', 'b']))])
      const before = [await answer(ann, 'q'), await answer(ann, 'q')]
      grants.ann = ['a']
      return [...before, await answer(ann, 'q')].map(({ value, hit }) => ({ value, hit }))
    },
  },

  'stream caches chunks, and a source that is named after a yield guards them': {
    expected: ['miss q,a,b', 'hit q,a,b', 'miss q,a'],
    async run() {
      const { gate, grants } = assistant()
      const answer = gate.stream('answer', async function* (question, { principal, complete }) {
        yield question
        yield* await gate.filter(principal, ['a', 'b'])
        complete()
      })
      async function ask() {
        const [{ chunks, hit }, all] = [await answer(ann, 'q'), []]
        for await (const chunk of chunks) all.push(chunk)
        return `${hit ? 'hit' : 'miss'} ${all}`
      }
      const before = [await ask(), await ask()]
      grants.ann = ['a']
      return [...before, await ask()]
    },
  },

  'calls within a call guard its answer, after an await and in a callback': {
    expected: ['miss a,b,d', 'hit a,b,d', 'miss a,d', 'miss a,b'],
    async run() {
      const { gate, grants } = assistant({ share: 'tenant' })
      Object.assign(grants, { ann: ['a', 'b', 'd'], bob: ['a', 'b', 'd'], cat: ['a', 'd'] })
      const inner = gate.wrap('inner', (_, { filter }) => filter(['b']))
      const outer = gate.wrap('outer', async (question, { filter, env }) => [
        ...(await filter(['a'])),
        ...(await inner(env, question)).value,
        ...(await new Promise((resolve) => setTimeout(() => resolve(gate.filter(env, ['d']))))),
      ])
      const ask = (who) => outer(who, 'q', { env: who }).then(({ hit, value }) => `${hit ? 'hit' : 'miss'} ${value}`)
      const before = [await ask(ann), await ask(bob), await ask(cat)]
      grants.ann = ['a', 'b']
      return [...before, await ask(ann)]
    },
  },

  'calls side by side stay apart': {
    expected: [true, true],
    async run() {
      const { gate } = assistant()
      let begin
      const begun = new Promise((resolve) => {
        begin = resolve
      })
      const slow = gate.wrap('slow', async (_, { filter }) => {
        begin()
        await beside
        return filter(['a'])
      })
      const quick = gate.wrap('quick', (_, { filter }) => filter(['b']))
      const beside = begun.then(() => quick(bob, 'q'))
      await slow(ann, 'q')
      return [(await slow(ann, 'q')).hit, (await quick(bob, 'q')).hit]
    },
  },

  'a stream ends in an error before the text of a late source that is not readable': {
    expected: ['open ', 'source_unreadable'],
    async run() {
      const origin = (_, { used }) =>
        new Response(
          new ReadableStream({
            async start(controller) {
              controller.enqueue(new TextEncoder().encode('open '))
              await new Promise((resolve) => setTimeout(resolve, 50))
              used(['c'])
              controller.enqueue(new TextEncoder().encode('secret'))
            },
          }),
        )
      const handle = assistant().gate.handler(origin, { identify: () => ann })
      const reader = (await handle(new Request('https://rag.test'))).body.getReader()
      const next = () =>
        reader.read().then(
          ({ value }) => new TextDecoder().decode(value),
          ({ code }) => code,
        )
      return [await next(), await next()]
    },
  },

  'a sealed store serves a second gate, shows no plain text, and misses after a purge or a changed byte': {
    expected: { asked: ['miss 1:a,b', 'hit 1:a,b', 'miss 1:a,b', 'miss 2:a,b'], plain: false },
    async run() {
      const map = new Map()
      const store = {
        get: async (keys) => keys.map((key) => map.get(key)),
        set: async (key, value) => void map.set(key, value),
      }
      const [first, second] = [assistant({ store, secret: SECRET }), assistant({ store, secret: SECRET })]
      const asked = [await first.ask(ann), await second.ask(ann)]
      const dump = [...map].map(([key, value]) => key + new TextDecoder().decode(value)).join()
      await first.gate.purge({ tenantId: 'acme' })
      asked.push(await second.ask(ann))
      for (const value of map.values()) value[value.length - 1] ^= 1
      return { asked: [...asked, await second.ask(ann)], plain: /1:a,b|content-type/.test(dump) }
    },
  },

  'bearer admits a signed token, and refuses an expired or forged one': {
    expected: ['miss 1:a,b', 'hit 1:a,b', 401, 401],
    async run({ jwks, tokens }) {
      const identify = bearer({ jwks, issuer: 'https://issuer.example', audience: 'assistant', tenantClaim: 'org' })
      const { send } = assistant({}, { identify })
      const seen = []
      for (const name of ['valid', 'valid', 'expired', 'forged']) seen.push(await send(`Bearer ${tokens[name]}`))
      return seen
    },
  },

  'a policy engine decides over HTTP, and its failure releases nothing': {
    expected: ['miss 1:a', 'hit 1:a', 503],
    async run({ server }) {
      const [up, down] = [authzen({ url: server }), authzen({ url: `${server}/down` })]
      let engine = up
      const { ask } = assistant({ authorize: (...args) => engine(...args), timeoutMs: 60_000 })
      const before = [await ask(ann), await ask(ann)]
      engine = down
      return [...before, await ask(ann)]
    },
  },

  'a remote answer in gzip is decoded, stored by its receipt, and blocked after a revocation': {
    serverOnly: true,
    expected: [`miss asked ${TEXT}`, `hit asked ${TEXT}`, 403],
    async run({ server }) {
      const { ask, grants } = assistant({}, { origin: proxyTo(server) })
      const before = [await ask(ann), await ask(ann)]
      grants.ann = []
      return [...before, await ask(ann)]
    },
  },
}

/** What each check saw, by its name. */
export async function observe(given) {
  const seen = {}
  for (const [name, { run, serverOnly }] of Object.entries(CHECKS)) {
    if (serverOnly && given.browser) continue
    try {
      seen[name] = await run(given)
    } catch (error) {
      seen[name] = `threw ${error}\n${error.stack}`
    }
  }
  return seen
}

/** Search finds `a`, `b` and `c`, everyone may read the first two, and each answer has a number of its own. */
function assistant(options, { origin, identify = (request) => JSON.parse(request.headers.get('authorization')) } = {}) {
  const grants = {}
  let calls = 0
  const authorize = ({ principalId }, ids) => ids.filter((id) => (grants[principalId] ?? ['a', 'b']).includes(id))
  const gate = createGate({ authorize, ...options })
  const answer = async (_, { filter }) => new Response(`${++calls}:${await filter(['a', 'b', 'c'])}`)
  const handle = gate.handler(origin ?? answer, { identify })

  async function send(authorization) {
    const init = { method: 'POST', headers: { authorization }, body: TEXT }
    const response = await handle(new Request('https://rag.test/ask', init))
    const text = await response.text()
    return response.ok ? `${response.headers.get('cache-status').match(/\w+$/)} ${text}` : response.status
  }
  return { gate, grants, send, ask: (principal) => send(JSON.stringify(principal)) }
}

function events(finish_reason) {
  const chunk = { object: 'chat.completion.chunk', choices: [{ index: 0, delta: { content: TEXT }, finish_reason }] }
  return `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`
}

function streaming(text) {
  return async (_, { filter }) => {
    await filter(['a'])
    const bytes = [...new TextEncoder().encode(text)]
    const body = new ReadableStream({
      pull: (controller) => (bytes.length > 0 ? controller.enqueue(Uint8Array.of(bytes.shift())) : controller.close()),
    })
    return new Response(body, { headers: { 'content-type': 'text/event-stream' } })
  }
}

async function sha256(text) {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)))
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('')
}
