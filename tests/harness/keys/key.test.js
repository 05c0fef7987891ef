// All of a request counts, unless it is known not to.
import { describe, expect, test } from 'vitest'
import { clients } from '../../fixtures/clients.json'
import { ann, bob, world } from '../../support/world.js'

const json = (body, init) => ({ body: JSON.stringify(body), ...init })
const at = (path) => ({ url: `https://rag.test${path}` })
const cookie = (value) => ({ headers: { cookie: value } })
const SHARES = ['principal', 'groups', 'tenant']
const staff = (person, attributes) => ({ ...person, groups: ['staff'], ...(attributes && { attributes }) })

/** `hit`, `fwd=miss` or `fwd=bypass` for each request of Ann's in turn. */
async function outcomes(w, ...requests) {
  const all = []
  for (const init of requests) all.push((await w.ask(staff(ann), init)).cache)
  return all
}
const [HIT, MISS, BYPASS] = ['hit', 'fwd=miss', 'fwd=bypass']

describe.each(SHARES)('with share: %s', (share) => {
  test.each([
    ['x-workspace', 'uk', 'us'],
    ['accept-language', 'en', 'de'],
    ['accept-language', 'en, de;q=0.5', 'en;q=0.5, de'],
    ['accept-language', 'en, de', 'en, de;q=0'],
    ['cookie', 'workspace=uk', 'workspace=us'],
    ['cookie', '_ga=1; session=uk', '_ga=1; session=us'],
    ['cookie', 'w=uk; w=us', 'w=us; w=uk'],
    ['cookie', '_ga=1, workspace=uk', '_ga=1, workspace=us'],
    ['baggage', 'sentry-release=1,workspace=uk', 'sentry-release=1,workspace=us'],
    ['x-forwarded-host', 'uk.rag.test', 'us.rag.test'],
    ['forwarded', 'for=192.0.2.1;host=uk.rag.test', 'for=192.0.2.1;host=us.rag.test'],
    ['cf-ipcountry', 'GB', 'US'],
    ['openai-project', 'one', 'two'],
    ['anthropic-beta', 'one', 'two'],
    ['x-api-key', 'one', 'two'],
  ])('an answer for %s: %s is not given for %s, nor without it', async (name, one, other) => {
    const w = world({ share })
    w.answerWith((_, { headers }) => Response.json({ answer: `for ${headers.get(name)}` }))
    for (const hit of [false, true]) {
      for (const value of [one, other, null]) {
        const got = await w.ask(staff(ann), { headers: value ? { [name]: value } : {} })
        expect([got.hit, JSON.parse(got.text).answer]).toEqual([hit, `for ${value}`])
      }
    }
  })

  test('an answer stays with the attributes that it was made for', async () => {
    const w = world({ share })
    const [uk, us] = [{ workspace: 'uk' }, { workspace: 'us' }]
    expect(await w.hits(staff(ann, uk), staff(bob, us), staff(ann))).toEqual([false, false, false])
    expect((await w.ask(staff(ann, us))).text).not.toContain('"number":1')
    expect(await w.hits(staff(ann, uk), staff(bob, uk))).toEqual([true, share !== 'principal'])
  })
})

describe('an ordinary request hits', () => {
  test.each(clients)('from $client, after $call', async ({ method, headers, repeats }) => {
    const w = world()
    const changed = (changes) => Object.entries({ ...headers, ...changes }).filter(([, value]) => value !== null)
    const requests = [{}, {}, ...Object.values(repeats)].map((it) => ({
      method,
      headers: Object.fromEntries(changed(it)),
    }))
    expect(await outcomes(w, ...requests)).toEqual([MISS, ...requests.slice(1).map(() => HIT)])
  })

  test.each([
    ['PostHog', (n) => ({ 'x-posthog-session-id': n, 'x-posthog-distinct-id': n, cookie: `ph_phc_a_posthog=${n}` })],
    ['analytics', (n) => ({ cookie: `_ga=${n}; session=same; _hjSession_1=${n}; intercom-session-a=${n}` })],
    ['Sentry', (n) => ({ 'sentry-trace': n, baggage: `sentry-trace_id=${n},sentry-sample_rand=${n}` })],
    ['tracers', (n) => ({ traceparent: n, tracestate: n, 'x-b3-spanid': n, 'x-datadog-parent-id': n })],
    ['AWS', (n) => ({ 'x-amzn-trace-id': n, 'x-amz-cf-id': n, 'x-forwarded-for': n, cookie: `AWSALB=${n}` })],
    ['Cloudflare', (n) => ({ 'cf-ray': n, 'cf-connecting-ip': n, cookie: `__cf_bm=${n}` })],
    ['a proxy', (n) => ({ 'x-request-id': n, 'x-real-ip': n, forwarded: `for=192.0.2.${n};host=rag.test` })],
    ['another page', (n) => ({ referer: `https://rag.test/${n}`, origin: `https://${n}.test`, 'user-agent': n })],
    ['weights of languages', (n) => ({ 'accept-language': `en-GB, de;q=0.${n}` })],
    ['the order of cookies', (n) => ({ cookie: n === '1' ? 'a=1; b=2' : 'b=2; a=1' })],
  ])('whatever comes of %s', async (_, headers) => {
    expect(await outcomes(world(), { headers: headers('1') }, { headers: headers('2') })).toEqual([MISS, HIT])
  })

  test.each(['Cookie', 'Accept-Language, X-Workspace', 'Origin, Accept-Encoding'])(
    'when its answer has Vary: %s',
    async (vary) => {
      const w = world()
      w.answerWith(() => Response.json({ answer: 'yes' }, { headers: { vary } }))
      expect(await outcomes(w, cookie('s=1'), cookie('s=1'), cookie('s=2'))).toEqual([MISS, HIT, MISS])
    },
  )

  test.each([
    ['/api/chat', at('/api/chat')],
    ['/v1/chat/completions', at('/v1/chat/completions')],
    ['/v1/messages', at('/v1/messages')],
    ['/api/chat/stream', at('/api/chat/stream')],
    ['/workspaces/42/ask', at('/workspaces/42/ask')],
    ['a sign-in session', cookie('sessionid=1; connect.sid=2; __Secure-next-auth.session-token=3; JSESSIONID=4')],
    ['its own history', json({ question: 'Tell me more', conversation: [{ role: 'user', content: 'Holidays?' }] })],
    ['no thread yet', json({ question: 'q', thread_id: null })],
    ['a question about a mutation', json({ query: 'mutation testing: what is our policy?' })],
    ['a GraphQL query', json({ query: 'query Ask { ask(text: "} mutation {") { text } }' }, at('/graphql'))],
    ['a GraphQL query with no name', json({ query: '{ ask(text: "q") }' }, at('/graphql'))],
  ])('with %s', async (_, init) => {
    expect(await outcomes(world(), init, init)).toEqual([MISS, HIT])
  })
})

describe('vary and ignore', () => {
  test('vary puts a header of the table into the key', async () => {
    const w = world()
    w.route({ vary: ['User-Agent'] })
    const from = (agent) => ({ headers: { 'user-agent': agent } })
    expect(await outcomes(w, from('phone'), from('desktop'), from('phone'))).toEqual([MISS, MISS, HIT])
  })

  test('ignore takes out the header or cookie that it names, and no other', async () => {
    const w = world()
    w.route({ ignore: ['X-Nonce', 'cookie.session'] })
    const sent = (n, workspace) => ({ headers: { 'x-nonce': n, cookie: `session=${n}; workspace=${workspace}` } })
    expect(await outcomes(w, sent('1', 'uk'), sent('2', 'uk'), sent('2', 'us'))).toEqual([MISS, HIT, MISS])
  })

  test("ignore: ['path'] keeps the path in the key, and a field or parameter of that name", async () => {
    const w = world()
    w.route({ ignore: ['path'] })
    const sent = (url, path) => json({ question: 'q', path }, at(url))
    const first = sent('/chats/1', 'hr')
    const others = [sent('/chats/2', 'hr'), sent('/chats/1', 'it'), sent('/chats/1?path=it', 'hr')]
    expect(await outcomes(w, first, first, ...others)).toEqual([MISS, HIT, MISS, MISS, MISS])
  })
})

describe('history that the server holds', () => {
  test.each([
    ['the path', {}, at('/conversations/42/messages')],
    ['a path in the singular', {}, at('/api/v1/workspace/hr/thread/first/chat')],
    ['an escaped path', {}, at('/%74hreads/t/runs')],
    ['a cookie', {}, cookie('_ga=1; conversation_id=42')],
    ['a cookie for a chat session', {}, cookie('chat_session=42')],
    ['a header', {}, { headers: { 'x-thread-id': '42' } }],
    ['the query', {}, at('/ask?chatId=42')],
    ["Mastra's memory", { memory: { thread: 't1' } }],
    ["Mastra's memory, with an object", { memory: { thread: { id: 't1' }, resource: 'ann' } }],
    ["LangGraph's config", { config: { configurable: { thread_id: 't1' } } }],
    ["A2A's context", { message: { contextId: 'c1' } }],
    ["AG-UI's thread", { threadId: 't1', runId: 'r1' }],
    ['an earlier response', { previous_response_id: 'resp_1' }],
    ['a container', { container: 'container_1' }],
  ])('is never answered from the cache, when named in %s', async (_, fields, init) => {
    const w = world()
    const saved = []
    w.origin = async (request, { filter }) => {
      const { question } = await request.json()
      const subject = question === 'Tell me more' ? saved.at(-2) : question
      await filter(['a'])
      saved.push(question, `About ${subject}`)
      return Response.json({ answer: saved.at(-1) })
    }
    const answers = []
    for (const question of ['Holidays?', 'Tell me more', 'Expenses?', 'Tell me more']) {
      answers.push(JSON.parse((await w.ask(ann, json({ question, ...fields }, init))).text).answer)
    }
    expect(answers).toEqual(['About Holidays?', 'About Holidays?', 'About Expenses?', 'About Expenses?'])
    expect(saved).toHaveLength(8)
    expect(w.last).toMatchObject({ outcome: 'bypass', reason: 'server_history' })
  })

  test.each([{ thread_id: 't1' }, { memory: { thread: 't1' } }, { sessionId: 7 }])(
    'is never answered from the cache, when the input of wrap has %j',
    async (fields) => {
      const w = world()
      const ask = w.gate.wrap('ask', async (_, { filter }) => (await filter(['a'])) && `answer ${++w.calls}`)
      for (const value of ['answer 1', 'answer 2']) {
        expect(await ask(ann, { question: 'Tell me more', ...fields })).toMatchObject({ value, hit: false })
      }
      expect(w.last.reason).toBe('server_history')
    },
  )

  test("does not reach a colleague through an AI SDK chat's last message", async () => {
    const w = world({ share: 'tenant' })
    w.route({ match: 'wording' })
    const earlier = { anns: 'Ann earns 90,000', bobs: 'Lunch is at noon' }
    w.origin = async (request, { filter }) => {
      await filter(['a'])
      return Response.json({ answer: earlier[(await request.json()).id] })
    }
    const messages = [{ id: 'm', role: 'user', parts: [{ type: 'text', text: 'Say that again' }] }]
    await w.ask(ann, json({ id: 'anns', messages }))
    expect(await w.ask(bob, json({ id: 'bobs', messages }))).toMatchObject({
      cache: BYPASS,
      text: '{"answer":"Lunch is at noon"}',
    })
  })

  test.each([
    ['is not stored', {}, [false, false, false]],
    ['stays with its asker under ignore', { ignore: ['container'] }, [false, false, true]],
  ])('an Anthropic reply with a container to reuse %s', async (_, options, hits) => {
    const w = world({ share: 'tenant' })
    w.route(options)
    const reply = { type: 'message', content: [{ type: 'text', text: '25 days' }], stop_reason: 'end_turn' }
    w.answerWith(() => Response.json({ ...reply, container: { id: `container_${w.calls}` } }))
    expect(await w.hits(ann, bob, ann)).toEqual(hits)
  })
})

test.each([
  ['a GraphQL mutation', json({ query: 'mutation { book(day: 1) }' }, at('/api'))],
  ['a mutation after a comment', json({ query: '# query\nmutation Book { book }' }, at('/api'))],
  ['a mutation after a query', json({ query: 'query A { a } mutation B { b }', operationName: 'B' }, at('/api'))],
  ['a mutation in a batch', json([{ query: '{ a }' }, { query: 'mutation { b }' }], at('/api'))],
  ['a mutation as the whole body', { body: 'mutation { book }', headers: { 'content-type': 'application/graphql' } }],
  ['a mutation in the URL', { method: 'GET', ...at('/api?query=mutation%7Bbook%7D') }],
  ['a persisted operation', json({ extensions: { persistedQuery: { sha256Hash: 'ab' } } }, at('/api'))],
  ['an operation by its id', json({ documentId: 'ab' }, at('/graphql'))],
  ['a call of JSON-RPC', json({ jsonrpc: '2.0', id: 1, method: 'book' })],
  ['a batch of JSON-RPC', json([{ jsonrpc: '2.0', id: 1, method: 'book' }])],
  ['a POST that stands for a DELETE', { headers: { 'x-http-method-override': 'DELETE' } }],
])('%s runs each time that it is sent', async (_, init) => {
  const w = world()
  expect(await outcomes(w, init, init)).toEqual([BYPASS, BYPASS])
  expect([w.calls, w.last.reason]).toEqual([2, 'many_operations'])
})

test.each([
  ['plz München', 'München'],
  ['Hello, World in Rust', 'World in Rust'],
  ['Translate: thank you', 'Translate:'],
  ['Please Please Me lyrics', 'Me lyrics'],
])("'wording' keeps %j apart from %j", async (one, other) => {
  const w = world()
  w.route({ match: 'wording' })
  const asked = [one, other, ` ${one.toLowerCase()}`].map((question) => json({ question }))
  expect(await outcomes(w, ...asked)).toEqual([MISS, MISS, HIT])
})

test('an edited document is not quoted from before, when filter has versions and authorize has none', async () => {
  const w = world()
  const document = { id: 'a', version: 1, text: '25 days' }
  w.origin = async (_, { filter }) => {
    const [{ text }] = await filter([document], { id: (it) => it.id, version: (it) => it.version })
    return Response.json({ answer: text })
  }
  await w.ask()
  expect(w.last.notStored).toBe('version_unchecked')
  Object.assign(document, { version: 2, text: '30 days' })
  expect((await w.ask()).text).toContain('30 days')
})

test("a client's max-age limits the age of a hit, and 0 asks for a new answer", async () => {
  const w = world()
  const within = (seconds) => ({ headers: { 'cache-control': `max-age=${seconds}` } })
  expect(await outcomes(w, {}, within(0))).toEqual([MISS, MISS])
  w.time += 30_000
  expect(await outcomes(w, within(31), within(29), within(29))).toEqual([HIT, MISS, HIT])
})

describe("the origin's own headers", () => {
  const headers = { 'x-sources': 'a', 'x-asker': 'ann', 'set-cookie': 's=1', 'x-request-id': '1', 'x-auth-token': 't' }

  test.each([
    ['a private hit has those that describe the answer', 'principal', {}, ann, ['x-sources', 'x-asker']],
    ['a shared hit has none', 'tenant', {}, bob, []],
    ['a shared hit has those in keepHeaders', 'tenant', { keepHeaders: ['X-Sources'] }, bob, ['x-sources']],
  ])('%s', async (_, share, options, reader, kept) => {
    const w = world({ share })
    w.route(options)
    w.answerWith(() => Response.json({ answer: 'yes' }, { headers }))
    await w.ask(ann)
    const got = await w.ask(reader)
    expect(got.hit).toBe(true)
    expect(Object.keys(headers).filter((name) => got.headers.get(name) === headers[name])).toEqual(kept)
  })
})

test.each([
  ['x-service-request-id', MISS],
  ['x-case-correlation-id', MISS],
  ['x-stack-trace-id', MISS],
  ['sec-org', MISS],
  ['x-blocked-client-ip', MISS],
  ['fastly-tenant', MISS],
  ['x-request-id', HIT],
  ['sec-ch-ua-platform', HIT],
  ['x-amzn-lambda-context', HIT],
])('another value of %s gives %s', async (name, outcome) => {
  expect(await outcomes(world(), { headers: { [name]: '1' } }, { headers: { [name]: '2' } })).toEqual([MISS, outcome])
})

test("Datadog's cookie does not count, nor does Lambda's context but for its stage and its authorizer", async () => {
  const context = (requestId, plan) => ({
    headers: { 'x-amzn-request-context': JSON.stringify({ requestId, authorizer: { plan } }) },
  })
  expect(await outcomes(world(), cookie('_dd_s_v2=1'), cookie('_dd_s_v2=2'))).toEqual([MISS, HIT])
  expect(await outcomes(world(), context(1, 'free'), context(2, 'free'), context(3, 'paid'))).toEqual([MISS, HIT, MISS])
})
