// `gate.modelFetch` by itself. `inside-answers` has it inside an answer, and `tests/system/sdks/model-sdks` under the real SDKs.
import { describe, expect, test } from 'vitest'
import { APIS, asking, CHAT, modelWorld } from '../../support/model-calls.js'
import { ann, bob, cat, coded, deferred, fail, mapStore, SECRET, sleep, until } from '../../support/world.js'

const stranger = { ...ann, tenantId: 'bolt' }
const DAY = 86_400_000

describe.each([
  ['in memory', () => ({})],
  ['in a store', () => ({ store: mapStore(), secret: SECRET })],
])('%s', (_, storage) => {
  test('a reply is kept for the tenant for a day, whatever the groups, the attributes and the revisions', async () => {
    let revision = 0
    const w = modelWorld({ ...storage(), revisions: () => ({ corpusRevision: `${revision++}` }) })
    const other = { ...bob, groups: ['hr'], attributes: { plan: 'free' } }
    expect(await w.hits(ann, other, stranger)).toEqual([false, true, false])
    expect(w.events[1]).toMatchObject({ level: 'model', route: '/v1/chat/completions', status: 200, shared: true })
    w.time += DAY - 1
    expect(await w.hits(cat)).toEqual([true])
    w.time += 1
    expect([await w.hits(cat), w.last.reason]).toEqual([[false], 'expired'])
  })

  test("share: 'principal' keeps it for its asker, and takes none that is shared", async () => {
    const own = { share: 'principal' }
    expect(await modelWorld(storage()).hits([ann, own], [ann, own], [bob, own], bob, [cat, own])).toEqual([
      false,
      true,
      false,
      false,
      false,
    ])
  })

  test('refresh asks the model, and replaces the entry', async () => {
    const w = modelWorld(storage())
    await w.call(ann)
    w.provider.script = () => ({ text: 'Better.' })
    expect(await w.hits([bob, { refresh: true }])).toEqual([false])
    expect(await w.call(ann)).toMatchObject({ hit: true, text: expect.stringContaining('Better.') })
  })

  test.each([
    ['the tenant', {}, [false, false]],
    ["the tenant's answers", { only: 'answers' }, [true, true]],
    ['a person', { principalId: 'ann' }, [true, false]],
    ["a person's answers", { principalId: 'ann', only: 'answers' }, [true, true]],
  ])('after a purge of %s', async (_, target, hits) => {
    const w = modelWorld(storage())
    const calls = [ann, [ann, { share: 'principal' }]]
    await w.hits(...calls)
    await w.gate.purge({ tenantId: 'acme', ...target })
    expect(await w.hits(...calls)).toEqual(hits)
  })

  test('a purge by entry ends that reply', async () => {
    const [w, other] = [modelWorld(storage()), [ann, { body: asking('Other') }]]
    await w.hits(other)
    await w.gate.purge({ tenantId: 'acme', entryId: (await w.call()).headers.get('mayread-entry') })
    expect(await w.hits(bob, bob, other)).toEqual([false, true, true])
  })
})

test.each([
  ['ttlSeconds', {}, { ttlSeconds: 0 }],
  ["the gate's ttlSeconds", { ttlSeconds: 0 }, { ttlSeconds: 60 }],
])('with %s at 0 nothing is stored', async (_, gate, options) => {
  expect(await modelWorld(gate).hits([ann, options], [ann, options])).toEqual([false, false])
})

describe('the check', () => {
  const sources = ['a', 'b']

  test.each([
    ['a miss', {}, false],
    ['a hit', {}, true],
    ['a call that is not cached', { url: 'https://api.test/v1/embeddings' }, false],
  ])('comes before %s', async (_, call, isStored) => {
    const w = modelWorld({ checkFresh: false })
    if (isStored) await w.call(ann, { sources })
    w.grants.bob = ['a']
    const refused = await w.call(bob, { ...call, sources })
    expect([refused.status, JSON.parse(refused.text).error.type, refused.text.includes('"b"')]).toEqual([
      403,
      'source_unreadable',
      false,
    ])
    expect(w.last).toMatchObject({ outcome: 'blocked', reason: 'source_unreadable', status: 403, sourceIds: sources })
    w.authorize = fail
    expect([(await w.call(ann, { ...call, sources })).status, w.provider.requests.length]).toEqual([
      503,
      Number(isStored),
    ])
  })

  test('asks the authorizer once for a call, with env, and not at all for a call with no source', async () => {
    const w = modelWorld()
    w.authorize = (_, ids, { env }) => (env === 'env' ? ids : [])
    expect(await w.hits([ann, { sources, env: 'env' }], [bob, { sources, env: 'env' }], cat)).toEqual([
      false,
      true,
      true,
    ])
    expect(w.asked).toEqual([sources, sources])
  })

  test('reads the sources anew at each call', async () => {
    const [w, found] = [modelWorld(), new Set(['a'])]
    const fetch = w.gate.modelFetch(ann, { sources: found, fetch: w.provider.fetch })
    const status = async () => (await fetch(CHAT, { method: 'POST', body: JSON.stringify(asking()) })).status
    expect([await status(), await status(found.add('secret'))]).toEqual([200, 403])
  })

  test.each([[[7]], [['']], [[undefined]]])('refuses the sources %j', async (sources) => {
    const w = modelWorld()
    expect([(await w.call(ann, { sources })).status, w.provider.requests]).toEqual([400, []])
  })

  test('is reported in shadow mode, and stops nothing', async () => {
    const w = modelWorld({ mode: 'shadow' })
    for (const named of [['secret'], ['a'], ['a']]) expect((await w.call(ann, { sources: named })).status).toBe(200)
    expect([w.events.map(({ outcome }) => outcome), w.provider.requests.length]).toEqual([
      ['blocked', 'miss', 'hit'],
      3,
    ])
  })

  test('comes again after a wait for an identical call', async () => {
    const [w, end] = [modelWorld(), deferred()]
    w.provider.script = () => ({ text: 'Yes.', waitsFor: end.promise })
    const calls = [ann, bob, cat].map((user) => w.call(user, { sources }))
    await until(() => w.provider.requests.length === 1)
    await sleep(20)
    w.grants.bob = []
    end.resolve()
    expect((await Promise.all(calls)).map(({ status, hit }) => [status, hit])).toEqual([
      [200, false],
      [403, false],
      [200, true],
    ])
    expect(w.provider.requests).toHaveLength(1)
  })
})

test('a wrong principal or option throws at once', () => {
  const { gate } = modelWorld()
  expect(() => gate.modelFetch({ tenantId: 'acme' })).toThrow(coded('invalid_principal'))
  for (const options of [{ sources: 'a' }, { share: 'groups' }, { source: ['a'] }]) {
    expect(() => gate.modelFetch(ann, options)).toThrow(coded('invalid_option', Object.keys(options)[0]))
  }
})

describe.each(Object.entries(APIS))('a hit of %s', (api, [url, smallest]) => {
  const ID = /"(?:id|responseId|call_id|item_id)":"([^"]+)"/g
  const idsIn = (text) => Array.from(text.matchAll(ID), ([, id]) => id)
  const shapeOf = (id) => id.replace(/[a-z0-9](?![a-z]*[-_])/gi, 'x')

  test.each([false, true])(
    'is the reply as it came, but for its ids, usage and headers (streamed: %s)',
    async (stream) => {
      const w = modelWorld()
      w.provider.script = () => ({
        text: 'Yes. "id":"x" 120',
        reasoning: 'So.',
        calls: [{ name: 'search' }, { name: 'search' }],
      })
      const call = {
        url: stream ? url.replace(':generate', ':streamGenerate') : url,
        body: { ...smallest, stream },
        tools: ['search'],
      }
      const [miss, hit, again] = [await w.call(ann, call), await w.call(ann, call), await w.call(ann, call)]
      const plain = ({ text }) => text.replace(ID, '').replace(/(okens?(?:Count)?":)\d+/g, '$1')
      expect([hit.hit, plain(hit), hit.text.match(/okens?(Count)?":[1-9]/)]).toEqual([true, plain(miss), null])
      expect([...hit.headers.keys()]).toEqual(['cache-control', 'cache-status', 'content-type', 'mayread-entry'])
      expect(miss.headers.get('x-request-id')).toMatch(/^req_/)

      const [old, renewed, others] = [miss, hit, again].map(({ text }) => idsIn(text))
      expect([renewed.map(shapeOf), new Set(renewed).size]).toEqual([old.map(shapeOf), new Set(old).size])
      expect(new Set([...old, ...renewed, ...others]).size).toBe(new Set(old).size * (api === 'responses' ? 1 : 3))
    },
  )
})

describe('passes through untouched', () => {
  const [responses, anthropic, gemini] = ['responses', 'anthropic', 'gemini'].map((api) => (more) => ({
    url: APIS[api][0],
    body: { ...APIS[api][1], ...more },
  }))
  const chat = (more, content) => ({ body: asking(content, more) })
  const LINK = 'https://files.test/a.png'

  test.each([
    ['embeddings', { url: 'https://api.test/v1/embeddings' }, 'other_endpoint'],
    ["a thread's messages", { url: 'https://api.test/v1/threads/t/messages' }, 'other_endpoint'],
    ['a count of tokens', { url: 'https://api.test/v1/messages/count_tokens' }, 'other_endpoint'],
    ['an earlier response', responses({ previous_response_id: 'resp_1' }), 'server_history'],
    ['a conversation', responses({ conversation: { id: 'conv_1' } }), 'server_history'],
    ['a container', anthropic({ container: 'container_1' }), 'server_history'],
    ['a header for a thread', { headers: { 'x-thread-id': '1' } }, 'server_history'],
    ['a stored item', responses({ input: [{ type: 'item_reference', id: 'rs_1' }] }), 'linked_content'],
    ['a stored item with no type', responses({ input: [{ id: 'rs_1' }] }), 'linked_content'],
    ['a stored prompt', responses({ prompt: { id: 'pmpt_1' } }), 'linked_content'],
    ['cached content', gemini({ cachedContent: 'cachedContents/1' }), 'linked_content'],
    ["an image's URL", chat({}, [{ type: 'image_url', image_url: { url: LINK } }]), 'linked_content'],
    ["a file's URL as its data", chat({}, [{ type: 'file', file: { file_data: LINK } }]), 'linked_content'],
    ["a file's id", chat({}, [{ type: 'file', file: { file_id: 'file_1' } }]), 'linked_content'],
    [
      "a document's URL in a tool's result",
      anthropic(asking([{ type: 'tool_result', content: [{ type: 'document', source: { type: 'url', url: LINK } }] }])),
      'linked_content',
    ],
    ["a file's URI", gemini({ contents: [{ parts: [{ fileData: { fileUri: 'gs://a/b' } }] }] }), 'linked_content'],
    ['a search of files', responses({ tools: [{ type: 'file_search' }] }), 'provider_tool'],
    [
      'a search of the web',
      anthropic({ tools: [{ type: 'web_search_20250305', name: 'web_search' }] }),
      'provider_tool',
    ],
    ["Google's search", gemini({ tools: [{ googleSearch: {} }] }), 'provider_tool'],
    [
      'a tool among the turns',
      responses({ input: [{ type: 'additional_tools', tools: [{ type: 'mcp' }] }] }),
      'provider_tool',
    ],
    ['cached content, through chat', chat({ extra_body: { google: { cached_content: 'c' } } }), 'linked_content'],
    ['MCP servers', anthropic({ mcp_servers: [{ name: 'a' }] }), 'provider_tool'],
    ['search options, though empty', chat({ web_search_options: {} }), 'provider_tool'],
    ["Azure's data sources", chat({ data_sources: [{ type: 'azure_search' }] }), 'provider_tool'],
    ['a model that searches', chat({ model: 'openai/gpt-5:online' }), 'provider_tool'],
    ['work in the background', responses({ background: true }), 'provider_tool'],
    ['a prompt past the limit', chat({}, 'x'.repeat(2 ** 20)), 'request_too_large'],
  ])('%s', async (_, call, reason) => {
    const w = modelWorld()
    expect(await w.hits([ann, call], [ann, call])).toEqual([false, false])
    expect([w.last.outcome, w.last.reason, w.last.status]).toEqual(['bypass', reason, 200])
    const sent = call.body ?? asking()
    expect([sent, JSON.stringify(sent)]).toContainEqual(w.provider.requests[1].body)
  })

  test.each([
    ['a URL in its text', chat({}, `Summarise ${LINK}`)],
    ["a URL in a tool's arguments", anthropic(asking([{ type: 'tool_use', id: 't', input: { url: LINK } }]))],
    ['a schema with the name of a thread', chat({ response_format: { type: 'text', schema: { thread_id: {} } } })],
    [
      'labels, and fields of its own',
      chat({ metadata: { session_id: '1' }, store: true, top_k: 4, enable_search: false }),
    ],
    ["a fine-tuned model's own name", chat({ model: 'ft:gpt-4o:acme-research::abc' })],
    ["Azure's path", { url: 'https://a.test/openai/deployments/chat/chat/completions?api-version=1' }],
  ])('but not a call with %s', async (_, call) => {
    expect(await modelWorld().hits([ann, call], [ann, call])).toEqual([false, true])
  })
})

describe('is delivered and not stored:', () => {
  const JSON_MODE = { response_format: { type: 'json_object' } }
  const completion = (message, more) => () => Response.json({ choices: [{ message, finish_reason: 'stop' }], ...more })

  test.each([
    ['text where JSON was asked for', JSON_MODE, completion({ content: '{"days": ' }), 'answer_error'],
    [
      'arguments that are no JSON',
      {},
      completion({ tool_calls: [{ id: 'call_1', function: { name: 'a', arguments: '{' } }] }),
      'answer_error',
    ],
    [
      'a stop for tools with no call',
      {},
      () => Response.json({ choices: [{ message: { content: 'Let me look' }, finish_reason: 'tool_calls' }] }),
      'unfinished',
    ],
    ['a blank reply', {}, completion({ content: ' ' }), 'empty_answer'],
    ['a refusal', {}, completion({ refusal: 'No.' }), 'stopped_early'],
    [
      'a reply that cites what the provider found',
      {},
      completion({ content: 'Yes [1]' }, { citations: ['https://a.test'] }),
      'provider_tool',
    ],
    [
      'a reply that hands out a conversation',
      {},
      completion({ content: 'Yes' }, { conversation_id: 'c' }),
      'server_history',
    ],
    ['an error in a 200', {}, () => Response.json({ error: { message: 'down' } }), 'answer_error'],
    ['a reply in no known format', {}, () => Response.json({ answer: 'Yes' }), 'unfinished'],
    ['a page of a gateway', {}, () => new Response('<p>Sign in</p>'), 'unfinished'],
  ])('%s', async (_, more, fetch, notStored) => {
    const [w, call] = [modelWorld(), { fetch, body: asking(undefined, more) }]
    expect([(await w.call(ann, call)).text, w.last.notStored]).toEqual([await fetch().text(), notStored])
    expect(await w.hits([ann, call])).toEqual([false])
  })
})

test('the pieces of parallel tool calls may come in turns, and ids that hold state keep it', async () => {
  const call = (index, more, args) => ({
    tool_calls: [{ index, id: more?.id, function: { name: more?.name, arguments: args } }],
  })
  const deltas = [
    { reasoning_details: [{ id: 'rs_68a1b2c3' }] },
    call(0, { id: 'call_Abc123Def__thought__CiQB0e2K', name: 'a' }, '{"x"'),
    call(1, { id: 'call_Ghi456Jkl', name: 'b' }, '{"y"'),
    ...[0, 1].map((index) => call(index, undefined, ':1}')),
  ]
  const choices = [...deltas.map((delta) => ({ delta })), { delta: {}, finish_reason: 'tool_calls' }]
  const events = choices.map((it) => `data: ${JSON.stringify({ object: 'chat.completion.chunk', choices: [it] })}\n\n`)
  const fetch = () =>
    new Response(`${events.join('')}data: [DONE]\n\n`, { headers: { 'content-type': 'text/event-stream' } })
  const w = modelWorld()
  await w.call(ann, { fetch })
  const { hit, text } = await w.call(ann, { fetch })
  expect([hit, text.match(/rs_\w+|Abc123|Ghi456|__thought__\w+/g)]).toEqual([
    true,
    ['rs_68a1b2c3', '__thought__CiQB0e2K'],
  ])
})

test('a response whose body is no web stream, like that of node-fetch, is delivered as it is', async () => {
  const [w, response] = [modelWorld(), { status: 200, ok: true, headers: new Map(), body: {} }]
  expect([await w.send(ann, { fetch: () => response }), w.last.notStored]).toEqual([response, 'encoded'])
})

test.each([
  [30, 'stopped_early'],
  [31, undefined],
])(
  'a reply of Responses that has 30 tokens of at most %i, and says that it is completed: %s',
  async (limit, notStored) => {
    const [w, [url, body]] = [modelWorld(), APIS.responses]
    await w.call(ann, { url, body: { ...body, max_output_tokens: limit } })
    expect(w.last.notStored).toBe(notStored)
  },
)

test("the provider's cache headers are ignored", async () => {
  const w = modelWorld()
  const fetch = async (...given) =>
    new Response((await w.provider.fetch(...given)).body, {
      headers: { 'cache-control': 'private, no-store, max-age=0', vary: '*' },
    })
  expect(await w.hits([ann, { fetch }], [bob, { fetch }])).toEqual([false, true])
})

test('match and ignore work as for a handler', async () => {
  const call = (content, user) => [ann, { match: 'wording', ignore: ['user'], body: asking(content, { user }) }]
  expect(await modelWorld().hits(call('Pay?', 'ann'), call('pay', 'bob'), call('Leave?', 'ann'))).toEqual([
    false,
    true,
    false,
  ])
})

test('a Request is taken too, and the provider gets the rest of init as it came', async () => {
  const [w, body] = [modelWorld(), JSON.stringify(asking())]
  const inits = []
  const fetch = w.gate.modelFetch(ann, { fetch: (input, init) => inits.push(init) && w.provider.fetch(input, init) })
  for (const _ of [1, 2]) await (await fetch(new Request(CHAT, { method: 'POST', body }))).text()
  expect([w.last.outcome, w.provider.requests[0].body]).toEqual(['hit', asking()])
  const init = { method: 'post', body, headers: { 'x-other': '1' }, label: 'mine' }
  await (await fetch(new URL(CHAT), init)).text()
  expect(inits[1]).toBe(init)
})

test("a failure to connect and an abort reject as fetch's own do", async () => {
  const [w, reason] = [modelWorld(), new Error('stop')]
  await expect(w.call(ann, { fetch: fail })).rejects.toThrow('down')
  await w.call()
  await expect(w.call(ann, { signal: AbortSignal.abort(reason) })).rejects.toBe(reason)
})

test('100 identical calls at once reach the provider once, and each has ids of its own', async () => {
  const w = modelWorld()
  const replies = await Promise.all(Array.from({ length: 100 }, (_, n) => w.call({ ...ann, principalId: `${n}` })))
  expect([w.provider.requests.length, new Set(replies.map(({ text }) => JSON.parse(text).id)).size]).toEqual([1, 100])
})

test('a failing store costs a miss', async () => {
  const w = modelWorld({ store: { get: fail, set: fail }, secret: SECRET })
  expect([(await w.call()).status, w.last.reason]).toEqual([200, 'store_failed'])
})
