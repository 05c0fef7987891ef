// A route that never hits says why, and what to change.
import { describe, expect, test } from 'vitest'
import { events, SSE, streamed } from '../../support/streams.js'
import { ann, bob, fail, mapStore, SECRET, until, world } from '../../support/world.js'

// Every value, question and answer here has this word, which no advice may repeat.
const WORD = 'zebra'
const json = (fields) => ({ body: JSON.stringify({ question: `${WORD}?`, ...fields }) })
const answer = (fields, headers) => Response.json({ answer: WORD, ...fields }, { headers })
const person = (n) => ({ tenantId: 'acme', principalId: `${WORD}${n}` })
const versioned = (_, ids) => ids.map((id) => ({ id, version: '1' }))

/**
 * An app in parts that a remedy can replace: `gate` and `options` are settings, `who` and `request` get the
 * request's number, and `reply` is the origin once `sources` has run.
 */
function start(parts) {
  const { gate, options, authorize, who = () => ann, request, sources, reply = () => answer() } = parts
  const w = world(gate)
  if (authorize) w.authorize = authorize
  w.route(options)
  w.origin = async (_, context) => {
    await (sources ? sources(context, w) : context.filter(['a']))
    return reply(context, w)
  }
  let sent = 0
  w.next = async () => {
    const n = ++sent
    const got = await w.ask(who(n), { ...json(), ...request?.(n) })
    await parts.after?.(w)
    return got
  }
  return w
}

/** The options that a message says to add, such as `ignore: ["path"]`. */
function optionsIn(message) {
  const found = message.matchAll(/add (\w+): (\[.*?\]|'\w+') to its options/g)
  return [...found].map(([, name, value]) => ({ [name]: JSON.parse(value.replaceAll("'", '"')) }))
}

/** Gives the one message that an app gets. A difference first shows in the second request, and so takes one more. */
async function provoke(parts, requests) {
  const w = start(parts)
  for (let n = 1; n <= requests + 4; n++) {
    expect((await w.next()).hit).toBe(false)
    expect(w.advice).toHaveLength(n < requests ? 0 : 1)
  }
  expect(w.advice[0]).toMatch(/^mayread: POST \/\S* has never hit\. /)
  expect(w.advice[0].toLowerCase()).not.toContain(WORD)
  return w.advice[0]
}

async function expectHits(parts) {
  const w = start(parts)
  const hits = []
  for (let n = 0; n < 5; n++) hits.push((await w.next()).hit)
  expect([hits, w.advice]).toEqual([[false, true, true, true, true], []])
}

const headed = (headers) => ({ request: (n) => ({ headers: headers(n) }) })
const replying = (headers) => ({ reply: () => answer({}, headers) })
const toolEvents = events({ type: 'tool_call', name: 'search', input: WORD }, { token: WORD }, '[DONE]')

test.each([
  ['vary', 'a header of the table', replying({ vary: 'User-Agent' })],
  ['vary', 'the credential', replying({ vary: 'Authorization' })],
  ['no_entry', 'a header', headed((n) => ({ 'x-nonce': WORD + n }))],
  ['no_entry', 'a field', { request: (n) => json({ meta: { sentAt: n } }) }],
  ['no_entry', 'a parameter', { request: (n) => ({ url: `https://rag.test/ask?_=${n}` }) }],
  ['no_entry', 'the wording', { request: (n) => json({ question: WORD + '?'.repeat(n) }) }],
])('%s, for %s: each option that the advice prints makes the route hit', async (cause, _, parts) => {
  const message = await provoke(parts, cause === 'no_entry' ? 4 : 3)
  expect(message).toContain(`has never hit. ${cause}: `)
  expect(optionsIn(message)).not.toEqual([])
  for (const options of optionsIn(message)) await expectHits({ ...parts, options })
})

test.each([
  ['server_history', 'a field', { request: (n) => json({ session_id: WORD + n }) }],
  ['server_history', 'a field inside another', { request: (n) => json({ memory: { thread: WORD + n } }) }],
  ['server_history', "a chat's id", { request: (n) => json({ id: WORD + n, messages: [{ role: 'user' }] }) }],
  ['server_history', 'a header', headed((n) => ({ 'X-Session-Id': WORD + n }))],
  ['server_history', 'a cookie', headed((n) => ({ cookie: `chatId=${WORD}${n}` }))],
  ['server_history', 'a parameter', { request: (n) => ({ url: `https://rag.test/ask?threadId=${WORD}${n}` }) }],
  ['server_history', 'the path', { request: () => ({ url: `https://rag.test/chats/${WORD}/ask` }) }],
  ['server_history', "the answer's field", { reply: () => answer({ conversation_id: WORD }) }],
  ['server_history', "the answer's header", replying({ 'x-conversation-id': WORD })],
  ['server_history', "an event's name", { reply: () => streamed(SSE, `event: thread\n${events(WORD, '[DONE]')}`) }],
  ['tool_ran', 'a tool', { reply: () => streamed(SSE, toolEvents) }],
  ['no_entry', 'a cookie', headed((n) => ({ cookie: `Token=${WORD}${n}; theme=dark` }))],
  ['no_entry', 'a header and a cookie', headed((n) => ({ 'x-own': WORD + n, cookie: `token=${WORD}${n}` }))],
  ['no_entry', 'a member of baggage', headed((n) => ({ baggage: `own=${WORD}${n}` }))],
  ['no_entry', 'a field of any name', { request: (n) => json({ seed: n }) }],
  ['no_entry', 'the host', { request: (n) => ({ url: `https://${WORD}${n}.test/ask` }) }],
  ['no_entry', 'the forwarded host', headed((n) => ({ 'x-forwarded-host': `${WORD}${n}.test` }))],
  ['no_entry', 'a date that moves on', { request: (n) => json({ today: `2027-01-0${n}`, corpus: n }) }],
  ['no_entry', 'a purchase request', { request: (n) => json({ requestId: `PR-${n}` }) }],
  ['no_entry', 'a place in a video', { request: (n) => json({ timestamp: 30 * n }) }],
  ['no_entry', 'a search term', { request: () => json({ filter: { traceId: crypto.randomUUID() } }) }],
  ['no_entry', 'a label beside another field', { request: (n) => json({ sentAt: n, page: n }) }],
  ['no_entry', 'a persona', { request: (n) => json({ persona: WORD + n }) }],
  ['no_entry', 'an order', { request: (n) => json({ orderId: n }) }],
  ['no_entry', 'a support case', headed((n) => ({ 'x-service-request-id': `${n}` }))],
  ['no_entry', 'an attribute', { who: (n) => ({ ...ann, attributes: { token: WORD + n } }) }],
  ['no_entry', 'the revisions', { gate: { revisions: () => ({ corpusRevision: crypto.randomUUID() }) } }],
  [
    'no_entry',
    'a timestamp that is not known to change within seconds',
    { request: (n) => json({ timestamp: 1e12 + n }), after: (w) => Object.assign(w, { time: w.time + 60_000 }) },
  ],
])(
  '%s, for %s: the cause is named, with no line to paste, which could give a wrong answer',
  async (cause, _, parts) => {
    const message = await provoke(parts, cause === 'no_entry' ? 4 : 3)
    expect(message).toMatch(new RegExp(`has never hit. ${cause}: .*"`))
    expect(message).not.toMatch(/ignore|tools:|\[/)
  },
)

const unended = { reply: () => streamed(SSE, events({ token: WORD })) }
const usingVersions = { sources: ({ used }) => used([{ id: 'a', version: '1' }]) }
const manyIds = Array.from({ length: 1025 }, (_, n) => `${WORD}${n}`)
const colleagues = { gate: { share: 'tenant' }, who: person }
const receiptAlone = (receipt) => ({ sources() {}, ...replying({ 'mayread-receipt': JSON.stringify(receipt) }) })
const bytes = (type) => ({ reply: () => new Response(Uint8Array.of(255, 0), { headers: { 'content-type': type } }) })
const plainly = { reply: undefined, request: undefined, sources: undefined }

test.each([
  [
    'end_unknown',
    'a last record such as {"done":true}',
    unended,
    { reply: () => streamed(SSE, events({ token: WORD }, '{"done":true}')) },
  ],
  ['end_unknown', 'call context.complete()', unended, { reply: (context) => context.complete() ?? unended.reply() }],
  ['stopped_early', 'raise that', { reply: () => answer({ finish_reason: 'length' }) }, plainly],
  ['no_sources', 'through context.filter', { sources() {} }, plainly],
  ['no_sources', 'to context.used', { sources() {} }, { sources: ({ used }) => used(['a']) }],
  [
    'version_unknown',
    'give used { id, version }',
    { authorize: versioned, sources: ({ used }) => used(['a']) },
    usingVersions,
  ],
  [
    'version_unknown',
    'Give filter the option version',
    { gate: { catalog: true }, sources: ({ filter }) => filter([{ id: 'a' }], { id: (it) => it.id }) },
    { sources: ({ filter }) => filter([{ id: 'a' }], { id: (it) => it.id, version: () => '1' }) },
  ],
  ['version_unchecked', 'Have authorize give { id, version }', usingVersions, { authorize: versioned }],
  ['version_unchecked', 'add a catalog', usingVersions, { gate: { catalog: true } }],

  ['vary', 'Vary: *', replying({ vary: '*' }), plainly],
  ['no_store', 'Cache-Control: no-store', replying({ 'cache-control': 'no-store' }), plainly],
  ['ttl_zero', 'its cache headers', replying({ 'cache-control': 'max-age=0' }), plainly],
  ['client_no_store', 'in Cache-Control', headed(() => ({ 'cache-control': 'no-store' })), plainly],
  ['client_no_cache', 'in Cache-Control', headed(() => ({ 'cache-control': 'max-age=0' })), plainly],
  [
    'request_too_large',
    'limits.requestBytes',
    { gate: { limits: { requestBytes: 8 } } },
    { gate: { limits: { requestBytes: 80 } } },
  ],
  [
    'answer_too_large',
    'limits.answerBytes',
    { gate: { limits: { answerBytes: 8 } } },
    { gate: { limits: { answerBytes: 80 } } },
  ],
  ['encoded', 'Send it plain', headed(() => ({ 'content-encoding': 'gzip' })), plainly],
  ['binary', 'the Content-Type of their kind of file', bytes('application/octet-stream'), bytes('image/png')],
  ['key_failed', 'give a string', { options: { key: () => 1 } }, { options: { key: () => '1' } }],
  [
    'receipt_trailer',
    'Send it as a header',
    { sources() {}, ...replying({ trailer: 'Mayread-Receipt' }) },
    receiptAlone({ used: ['a'] }),
  ],
  [
    'receipt_too_large',
    'set a limit',
    {
      authorize: (_, ids) => ids,
      sources: ({ filter }) => Promise.all([filter(manyIds.slice(0, 600)), filter(manyIds.slice(600))]),
    },
    { sources: ({ filter }) => filter(manyIds.slice(0, 600), { limit: 5 }) },
  ],
  [
    'receipt_late',
    'Await that work',
    {
      reply: (context, w) => Object.assign(w, { context }) && answer(),
      after: (w) => w.context.used(['b']) ?? until(() => w.last.notStored),
    },
    { sources: ({ used }) => used(['a', 'b']), after: undefined },
  ],
  [
    'foreign_call',
    'pass context.principal on',
    { sources: (_, w) => w.gate.filter(bob, ['a']) },
    { sources: ({ principal }, w) => w.gate.filter(principal, ['a']) },
  ],
  [
    'no_entry',
    'send "withheld"',
    { ...colleagues, ...receiptAlone({ used: ['a'] }) },
    receiptAlone({ used: ['a'], withheld: [] }),
  ],
  [
    'no_entry',
    'give each principal its groups',
    { ...colleagues, gate: { share: 'groups' } },
    { who: (n) => ({ ...person(n), groups: ['staff'] }) },
  ],
])('%s: "%s" makes the route hit', async (cause, remedy, parts, mended) => {
  const message = await provoke(parts, cause === 'no_entry' ? 4 : 3)
  expect(message).toContain(`has never hit. ${cause}: `)
  expect(message).toContain(remedy)
  await expectHits({ ...parts, ...mended })
})

test('many_operations: gate.wrap around the step that only reads hits', async () => {
  const request = () => json({ jsonrpc: '2.0', method: WORD })
  expect(await provoke({ request }, 3)).toMatch(/many_operations: .* with gate\.wrap/)
  const w = start({ request, sources: ({ principal }) => search(principal, WORD) })
  const search = w.gate.wrap('search', async (_, { filter }) => (await filter(['a'])) && ++w.calls)
  await w.next()
  await w.next()
  expect(w.calls).toBe(1)
})

test('a cached function is advised by its name, and hits with the option', async () => {
  const input = (n) => ({ question: WORD, requestId: crypto.randomUUID(), sentAt: n })
  const w = world()
  const compute = async (_, { filter }) => (await filter(['a'])) && WORD
  const before = w.gate.wrap('ask', compute)
  for (let n = 0; n < 6; n++) await before(ann, input(n))
  expect(w.advice).toEqual([expect.stringContaining('the function "ask" has never hit. no_entry: ')])
  expect(w.advice[0]).not.toContain(WORD)

  const after = w.gate.wrap('ask', compute, optionsIn(w.advice[0])[0])
  await after(ann, input(1))
  expect((await after(ann, input(2))).hit).toBe(true)
})

test('requests to one route are advised once, whatever ids their paths hold', async () => {
  const request = (n) => ({ url: `https://rag.test/conversations/${WORD}${n}/messages?q=${WORD}` })
  expect(await provoke({ request }, 3)).toContain('POST /conversations/*/messages has')
})

test("one route's hit does not silence another's advice", async () => {
  const w = start({ request: (n) => (n % 2 ? {} : { url: 'https://rag.test/threads/1' }) })
  for (let n = 0; n < 8; n++) await w.next()
  expect(w.advice).toEqual([expect.stringContaining('POST /threads/* has never hit')])
})

test('a listener that throws fails no request', async () => {
  const errors = []
  const w = start({ ...unended, gate: { onAdvice: fail, onError: (_, { part }) => void errors.push(part) } })
  for (let n = 0; n < 4; n++) expect((await w.next()).status).toBe(200)
  expect(errors).toEqual(['onAdvice'])
})

describe('a healthy route gets no advice', () => {
  const chat = (n) =>
    Array.from({ length: n }, (_, turn) => ({ role: 'user', content: turn < n - 1 ? `${turn}` : 'More' }))
  const other = (n) => ({ question: `Question ${n}` })
  const down = { ...mapStore(), get: fail, set: fail }

  test.each([
    ['different questions', { request: (n) => json(other(n)) }],
    ['different questions, each with an id', { request: (n) => json({ ...other(n), requestId: n, model: 'm' }) }],
    ['different questions, under a name of its own', { request: (n) => ({ body: `{"frage":"F${n}","top":5}` }) }],
    [
      'different questions in the query',
      { request: (n) => ({ method: 'GET', body: null, url: `https://rag.test/ask?frage=${n}&top=5` }) },
    ],
    ['different questions as plain text', { request: (n) => ({ body: `Question ${n}` }) }],
    [
      'different questions and a cookie that changes',
      { request: (n) => ({ ...json(other(n)), headers: { cookie: `s=${n}` } }) },
    ],
    ['one question after different turns', { request: (n) => ({ body: JSON.stringify({ messages: chat(n) }) }) }],
    ['one question about different documents', { request: (n) => ({ url: `https://rag.test/documents/${n}/ask` }) }],
    ['different languages', headed((n) => ({ 'accept-language': `x-${n}` }))],
    ['different people', { who: person }],
    ['different people, each with a session', { who: person, ...headed((n) => ({ cookie: `session=${n}` })) }],
    ['different tenants', { who: (n) => ({ ...ann, tenantId: `t${n}` }) }],
    [
      'people who may read different things',
      {
        ...colleagues,
        authorize: ({ principalId }, ids) => ids.filter((id) => id === principalId),
        sources: ({ filter }) => filter(manyIds.slice(0, 9)),
      },
    ],
    ['a first hit, and then a cause', { request: (n) => (n > 2 ? json({ thread_id: n }) : {}) }],
    ['entries that expire', { after: (w) => Object.assign(w, { time: w.time + 1e9 }) }],
    ['an outage of the store', { gate: { store: down, secret: SECRET } }],
    ['an outage of the authorizer', { authorize: fail }],
    ['an outage of the origin', { sources() {}, reply: () => new Response('down', { status: 503 }) }],
    ["an outage of the origin's model", { reply: () => answer({ error: 'overloaded' }) }],
    ['writes by PUT', { request: () => ({ method: 'PUT' }) }],
    ['writes that give 201', { sources() {}, reply: () => new Response('made', { status: 201 }) }],
    ['noStore()', { sources: ({ noStore }) => noStore() }],
    ['noStore() on a stream with no end', { ...unended, sources: ({ noStore }) => noStore() }],
    ['noStore() in a conversation', { request: () => json({ thread_id: 1 }), sources: ({ noStore }) => noStore() }],
    [
      'noStore() with its own no-store',
      { ...replying({ 'cache-control': 'no-store' }), sources: ({ noStore }) => noStore() },
    ],
    ['a key of null', { options: { key: () => null } }],
    ['a TTL of 0', { gate: { ttlSeconds: 0 } }],
    ['searches that find nothing', { sources: ({ filter }) => filter([]) }],
    ['searches that find nothing readable', { sources: ({ filter }) => filter(['secret']) }],
    [
      'a date and a revision that change once a day',
      { request: (n) => json({ today: n, corpus: n }), after: (w) => Object.assign(w, { time: w.time + 86_400_000 }) },
    ],
    [
      'a search that is skipped for some questions',
      { request: (n) => json(other(n)), sources: ({ filter }, w) => w.events.length === 0 && filter(['a']) },
    ],
    ['hits in shadow mode', { gate: { mode: 'shadow' } }],
  ])('with %s', async (_, parts) => {
    const w = start(parts)
    for (let n = 0; n < 8; n++) await w.next()
    expect([w.events.length, w.advice]).toEqual([8, []])
  })
})
