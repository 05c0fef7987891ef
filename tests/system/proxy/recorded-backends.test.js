// Replies of LightRAG 1.5.7 and Open WebUI 0.12.4, through the routes of their recipes. The documents are fictional, and
// the model was a mock that repeats each `FACT[...]` it is shown. The other back ends' replies are mocks.
import { readFileSync } from 'node:fs'
import { parseEnv } from 'node:util'
import { createGate } from 'mayread'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { createRouter } from '../../../www/proxy/routes/router.ts'
import { readSettings } from '../../../www/proxy/settings.ts'
import { RECIPES } from '../../support/serve.js'
import { ann, drain, streamOf } from '../../support/world.js'

const [JSON_TYPE, LINES, EVENTS] = ['application/json', 'application/x-ndjson', 'text/event-stream; charset=utf-8']
const CHAT = '/api/chat/completions'
const SALARY = ['salary.md', '8b6deb73-fff2-4eb1-8a52-d1ea96eb2881']
const HASHES = {
  '4f987cae-fdb1-4356-bfb5-0382a351383c': '36ddb57cb9013a5341dab939c02d3e559048abc5bd2a6b2906a8b9c10786e2f5',
  [SALARY[1]]: '33d3fea71209b9b936ce18d8fbdc408743c9ba9c5a3006f2cada7bb7d168afba',
}

/** Each file's path and type, then what someone gets who may read all, twice, and who may not read the salaries. */
const REPLIES = [
  ['lightrag/query-default', '/query', JSON_TYPE, [200, 'hit', 403]],
  ['lightrag/query-naive', '/query', JSON_TYPE, [200, 'hit', 200]],
  ['lightrag/query-norefs', '/query', JSON_TYPE, [502, 'miss', 502]],
  ['lightrag/query-nothing', '/query', JSON_TYPE, [200, 'miss', 200]],
  ['lightrag/stream', '/query/stream', LINES, [200, 'hit', 403]],
  ['lightrag/stream-progress', '/query/stream', LINES, [200, 'hit', 403]],
  ['lightrag/stream-model-error', '/query/stream', LINES, [200, 'miss', 403]],
  ['open-webui/chat-collection', CHAT, JSON_TYPE, [200, 'hit', 403]],
  ['open-webui/chat-collection-stream', CHAT, EVENTS, [200, 'hit', 200]],
  ['open-webui/chat-no-files-stream', CHAT, EVENTS, [200, 'miss', 200]],
]

const bytesOf = (name) => readFileSync(new URL(`../../fixtures/backends/${name}.txt`, import.meta.url))

function proxyFor(name, path, type, chunks) {
  const recipe = name.split('/')[0]
  // The other back ends' recipe has routes alone.
  const rest = recipe === 'others' && parseEnv(RECIPES['lightrag.env'])
  const { settings } = readSettings({ ...rest, ...parseEnv(RECIPES[`${recipe}.env`]) })
  const proxy = { denied: [], sent: [], advice: [] }
  const gate = createGate({
    authorize: (_, ids) =>
      ids.filter((id) => !proxy.denied.includes(id)).map((id) => (HASHES[id] ? { id, version: HASHES[id] } : id)),
    onAdvice: (message) => proxy.advice.push(message),
  })
  vi.stubGlobal('fetch', async (url, init) => {
    proxy.sent.push(await new Request(url, init).json())
    return new Response(streamOf(...chunks), { headers: { 'content-type': type } })
  })
  const route = createRouter(settings, gate, () => ann)
  proxy.ask = async (body = '{}') => {
    const init = { method: 'POST', headers: { 'content-type': JSON_TYPE }, body }
    const response = await route(new Request(`https://proxy.test${path}`, init))
    return {
      status: response.status,
      cache: response.headers.get('cache-status').match(/\w+$/)[0],
      ...(await drain(response)),
    }
  }
  return proxy
}

afterEach(() => void vi.unstubAllGlobals())

describe.each(REPLIES)('%s', (name, path, type, expected) => {
  const bytes = bytesOf(name)
  const offsets = Array.from(bytes.keys())
  const hasSalary = /salary/.test(bytes)

  test('comes whole or not at all, wherever it is cut in two', async () => {
    for (const at of offsets) {
      const proxy = proxyFor(name, path, type, [bytes.subarray(0, at), bytes.subarray(at)])
      const [first, second] = [await proxy.ask(), await proxy.ask()]
      proxy.denied = SALARY
      const refused = await proxy.ask()
      expect([first.status, second.cache, refused.status]).toEqual(expected)
      if (first.status === 200) expect([first.text, second.text]).toEqual([`${bytes}`, `${bytes}`])
      if (hasSalary) expect(refused.text).toMatch(/^(|\{"type":"about:blank","title":"[\w ]+","status":\d+\})$/)
    }
  })

  if (expected[1] === 'hit')
    test('gets no advice while it waits for its first hit', async () => {
      const proxy = proxyFor(name, path, type, [bytes])
      const ask = (content) => proxy.ask(JSON.stringify({ messages: [{ role: 'user', content }] }))
      for (const content of ['pay?', 'leave?', 'travel?', 'parking?']) await ask(content)
      expect([(await ask('pay?')).cache, proxy.advice]).toEqual(['hit', []])
    })

  test('gives nothing of a refused source, wherever it ends early', async () => {
    for (const at of offsets) {
      const proxy = proxyFor(name, path, type, [bytes.subarray(0, at)])
      proxy.denied = SALARY
      expect((await proxy.ask()).text).not.toMatch(/FACT|sal|Yol|91000|8b6deb/)
      expect(proxy.sent).toHaveLength(1)
    }
  })
})

test("LightRAG's default mode quotes a document that it does not list, and so no client gets to choose it", async () => {
  const { response, references } = JSON.parse(bytesOf('lightrag/query-top1'))
  expect([response.includes('salary'), references.some((it) => SALARY.includes(it.file_path))]).toEqual([true, false])
  for (const path of ['/query', '/query/stream']) {
    const proxy = proxyFor('lightrag/', path, JSON_TYPE, [bytesOf('lightrag/query-naive')])
    for (const body of ['{"chunk_top_k":1}', '{"mode":"mix","include_references":false}']) await proxy.ask(body)
    expect(proxy.sent).toEqual(Array(2).fill(expect.objectContaining({ mode: 'naive', include_references: true })))
  }
})

describe('other back ends, with mock replies', () => {
  const [ANSWER, IDS] = ['Yolanda earns 91000', ['holiday.md', 'salary.md']]
  const whole = (body) => [JSON_TYPE, [JSON.stringify(body)]]
  const event = (data, name) => `${name ? `event: ${name}\n` : ''}data: ${JSON.stringify(data)}\n\n`

  // Shaped from Dify's task_entities.py, message_cycle_manager.py and its chat app's generate_response_converter.py.
  function dify(ids, stream) {
    const retriever_resources = ids.map((document_id, n) => ({ position: n + 1, dataset_id: 'd', document_id }))
    const message = { event: 'message', conversation_id: 'c', message_id: 'm', answer: ANSWER }
    const end = { event: 'message_end', conversation_id: 'c', message_id: 'm', metadata: { retriever_resources } }
    return stream ? [EVENTS, [event(message), event(end)]] : whole({ ...message, metadata: end.metadata })
  }

  // Shaped from RAGFlow 0.27's chat_api.py, dialog_service.py and conversation_service.py. Where it gives no list, it
  // still sends `chunks: []`, but no `total`.
  function ragflow(ids, stream) {
    const record = (answer, reference, final) => ({
      code: 0,
      data: { answer, reference, final, id: 'm', session_id: 's', chat_id: 'c' },
    })
    const chunks = ids?.map((document_id) => ({ id: 'k', dataset_id: 'd', document_id })) ?? []
    const reference = ids ? { total: ids.length, chunks, doc_aggs: [] } : { chunks }
    const records = [record(ANSWER, { chunks: [] }, false), record('', reference, true), { code: 0, data: true }]
    return stream ? [EVENTS, records.map((it) => event(it))] : whole(record(ANSWER, reference))
  }

  // Shaped from the types of the SDK `cloudflare` 7.3.0, and the stream in AI Search's manual.
  function cloudflare(ids, stream) {
    const chunks = ids?.map((key) => ({ id: 'k', type: 'text', score: 0.8, text: 'A passage', item: { key } }))
    const delta = { object: 'chat.completion.chunk', choices: [{ index: 0, delta: { content: ANSWER } }] }
    const choices = [{ index: 0, message: { role: 'assistant', content: ANSWER }, finish_reason: 'stop' }]
    return stream
      ? [EVENTS, [...(chunks ? [event(chunks, 'chunks')] : []), event(delta), 'data: [DONE]\n\n']]
      : whole({ object: 'chat.completion', choices, chunks })
  }

  // Shaped from the models of the SDK `azure-search-documents` 12.1.0.
  function azure(ids, stream, [type, field] = ['searchIndex', 'docKey']) {
    const message = { role: 'assistant', content: [{ type: 'text', text: ANSWER }] }
    const references = ids?.map((id, n) => ({ type, id: `${n}`, activitySource: 1, [field]: id }))
    const response = { response: [message], references }
    const events = [
      event({ messageIndex: 0, message }, 'answer.completed'),
      event(references, 'references.completed'),
      event({ statusCode: 200, response }, 'response.completed'),
    ]
    return stream ? [EVENTS, events] : whole(response)
  }

  const PATHS = {
    dify: '/v1/chat-messages',
    ragflow: '/api/v1/chat/completions',
    cloudflare: '/client/v4/accounts/ACCOUNT/ai-search/namespaces/NAMESPACE/instances/NAME/chat/completions',
    azure: "/knowledgebases('NAME')/retrieve?api-version=2026-10-01",
  }
  const proxyOf = (name, [type, texts]) =>
    proxyFor(
      'others/',
      PATHS[name],
      type,
      texts.map((it) => Buffer.from(it)),
    )

  const AZURE_SOURCES = [
    ['azureBlob', 'blobUrl'],
    ['indexedSharePoint', 'docUrl'],
    ['indexedOneLake', 'docUrl'],
    ['indexedSql', 'docUrl'],
    ['file', 'docName'],
    ['web', 'url'],
  ]
  const [CACHED, CHECKED, PASSED, REFUSED] = [
    [200, 'hit', 403],
    [200, 'miss', 403],
    [200, 'miss', 200],
    [502, 'miss', 502],
  ]
  const NAMELESS = ['holiday.md', undefined]

  test.each([
    ...[false, true].flatMap((stream) =>
      [
        ['dify', 'sources', dify(IDS, stream), CHECKED],
        ['dify', 'nothing found, or its list off', dify([], stream), REFUSED],
        ['dify', 'a source with no id', dify(NAMELESS, stream), REFUSED],
        ['ragflow', 'sources', ragflow(IDS, stream), CHECKED],
        ['ragflow', 'its empty response', ragflow([], stream), PASSED],
        ['ragflow', 'its list off', ragflow(undefined, stream), REFUSED],
        ['ragflow', 'a source with no id', ragflow(NAMELESS, stream), REFUSED],
        ['ragflow', 'a passage from its graph', ragflow(['holiday.md', ''], stream), REFUSED],
        ['cloudflare', 'sources', cloudflare(IDS, stream), stream ? CHECKED : CACHED],
        ['cloudflare', 'nothing found', cloudflare([], stream), PASSED],
        ['cloudflare', 'no list', cloudflare(undefined, stream), REFUSED],
        ['cloudflare', 'a source with no id', cloudflare(NAMELESS, stream), REFUSED],
        ['azure', 'sources', azure(IDS, stream), stream ? REFUSED : CACHED],
      ].map(([name, what, ...rest]) => [name, `${what}${stream ? ', streamed' : ''}`, ...rest]),
    ),
    ...AZURE_SOURCES.map((source) => ['azure', `sources of type ${source[0]}`, azure(IDS, false, source), CACHED]),
    ['azure', 'nothing found', azure([]), PASSED],
    ['azure', 'no list', azure(undefined), REFUSED],
    ['azure', 'a source with no id', azure(NAMELESS), REFUSED],
  ])('%s with %s', async (name, _, reply, expected) => {
    const proxy = proxyOf(name, reply)
    const [first, second] = [await proxy.ask(), await proxy.ask()]
    proxy.denied = SALARY
    const third = await proxy.ask()
    expect([first.status, second.cache, third.status]).toEqual(expected)
    expect(proxy.sent).toHaveLength(second.cache === 'hit' ? 2 : 3)
    for (const { status, text } of [first, second, third]) {
      expect(text).toEqual(status === 200 ? reply[1].join('') : expect.not.stringContaining('Yolanda'))
    }
  })

  const source = { knowledgeSourceName: 'SOURCE', kind: 'searchIndex' }
  test.each([
    ['dify', dify(IDS), { query: 'q', conversation_id: 'c' }, { query: 'q', conversation_id: '' }],
    [
      'ragflow',
      ragflow(IDS),
      { question: 'q', quote: false, reasoning: 2, session_id: 's', conversation_id: 's', messages: [{}], files: [{}] },
      { question: 'q', quote: true, reasoning: 0, session_id: '', conversation_id: '', messages: null, files: null },
    ],
    [
      'cloudflare',
      cloudflare(IDS),
      { ai_search_options: { cache: { enabled: true }, retrieval: { max_num_results: 3 } } },
      { ai_search_options: { cache: { enabled: false }, retrieval: { max_num_results: 3 } } },
    ],
    [
      'azure',
      azure(IDS),
      { knowledgeSourceParams: [{ ...source, includeReferences: false }] },
      { knowledgeSourceParams: [{ ...source, includeReferences: true }] },
    ],
  ])('a client of %s cannot ask for text that the list would leave out', async (name, reply, asked, sent) => {
    const proxy = proxyOf(name, reply)
    await proxy.ask(JSON.stringify(asked))
    expect(proxy.sent).toEqual([sent])
  })
})
