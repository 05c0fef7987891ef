import { Hono } from 'hono'
import { mayread } from 'mayread/hono'
import { describe, expect, test } from 'vitest'
import { ann, bob, world } from '../../support/world.js'

const json = (value) => ({ body: JSON.stringify(value) })
const query = (text) => ({ url: `https://rag.test/ask?${text}` })
const header = (name, value = 'x') => ({ headers: { [name]: value } })
const urlencoded = (body) => ({ body, ...header('content-type', 'Application/X-WWW-Form-Urlencoded; charset=utf-8') })
const multipart = (name, value = 'x') => ({
  body: `--b\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n--b--\r\n`,
  ...header('content-type', 'multipart/form-data; boundary=b'),
})
const twice = async (w, init) => [(await w.ask(ann, init)).cache, (await w.ask(ann, init)).cache]

const IN_REQUESTS = [
  ['x-conversation-id', header('X-Conversation-Id')],
  ['mcp-session-id', header('Mcp-Session-Id')],
  ['last-event-id', { method: 'GET', ...header('Last-Event-ID', '7') }],
  ['lastEventId', query('lastEventId=7')],
  ['chat_session_id', json({ chat_session_id: 'x' })],
  ['ConversationID', json({ ConversationID: 7 })],
  ['previous_interaction_id', json({ previous_interaction_id: 'x' })],
  ['conversation_uuid', json({ conversation_uuid: '' })],
  ['config.configurable.session_id', json({ input: 'q', config: { configurable: { session_id: 'x' } } })],
  ['thread.id', json({ thread: { id: 'x' } })],
  ['options.conversation', json({ options: { conversation: 'x' } })],
  ['id', json({ id: 'chat', message: { role: 'user', parts: [] } })],
  ['id', json({ id: 'chat', trigger: 'submit-message', messageId: 'm' })],
  ['id', json({ id: 'chat', messages: [{ role: 'user', content: 'Tell me more' }] })],
  ['memory.thread', json({ memory: { thread: 't1' } })],
  ['memory.resource', json({ memory: { resource: 'ann' } })],
  ['message.contextId', json({ message: { contextId: 'x' } })],
  ['message.taskId', json({ message: { taskId: 'x' } })],
  ['command.resume', json({ command: { resume: true } })],
  ['checkpoint_id', json({ checkpoint_id: 'x' })],
  ['container', json({ container: 'container_1' })],
  ['tools.container', json({ tools: [{ type: 'code_interpreter', container: 'cntr_1' }] })],
  ['parent_message_id', json({ parent_message_id: 7 })],
  ['x-thread', header('X-Thread')],
  ['cookie.conversation_id', header('cookie', 'session=1; conversation_id=42')],
  ['cookie.chatSession', header('cookie', 'chatSession=42')],
  ['JSESSIONID', query('JSESSIONID=x')],
  ['thread-id', query('q=1&thread%2Did=x')],
  ['chat[id]', query('chat[id]=x')],
  ['input.json.threadId', query(`input=${encodeURIComponent('{"json":{"threadId":"x"}}')}`)],
  ['conversation_id', urlencoded('question=q&conversation_id=x')],
  ['session_id', urlencoded('{"session_id":"x"}')],
  ['conversation_id', multipart('conversation_id')],
  ['data.sessionId', multipart('data', '{"sessionId":"x"}')],
]

describe.each(IN_REQUESTS)('a request with %s (%#)', (name, init) => {
  test('is bypassed, and the decision names the field', async () => {
    const w = world()
    await w.ask(ann, { method: init.method })
    expect(await twice(w, init)).toEqual(['fwd=bypass', 'fwd=bypass'])
    expect(w.last).toMatchObject({ reason: 'server_history', detail: expect.stringContaining(`"${name}"`) })
  })

  test('is cached if `ignore` has that name, in any case and spacing, and not if it has another', async () => {
    const w = world()
    w.route({ ignore: [` ${name.toUpperCase()}\n`] })
    expect(await twice(w, init)).toEqual(['fwd=miss', 'hit'])
    w.route({ ignore: [name.slice(0, -1), `${name}s`] })
    expect(await twice(w, init)).toEqual(['fwd=bypass', 'fwd=bypass'])
  })
})

test.each([
  [
    'ids of other things',
    json({ id: 'doc', user_id: 'u', document: { id: 'd' }, process_id: 1, session: { mode: 1 } }),
  ],
  ['an id inside an array', json({ messages: [{ content: 'q', session_id: 'x' }] })],
  ['a null id', json({ config: { thread_id: null } })],
  ["the client's own turns", json({ conversation: [{ role: 'user', content: 'q' }] })],
  ['a chat with its messages and no id', json({ trigger: 'submit-message', messages: [] })],
  ['such a word with a sentence as its value', json({ chat: 'How much holiday?', context: 'hr', task: 'summarise' })],
  ['such a name as a value', json({ question: 'session_id' })],
  ['such a name in JSON that is sent as a form', urlencoded('{"question":"what is a session id"}')],
  ['such a name as the value of a form', multipart('question', 'session_id')],
  ['objects 100,000 deep', { body: `${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}` }],
])('%s is no history', async (_, init) => {
  expect(await twice(world(), init)).toEqual(['fwd=miss', 'hit'])
})

test('an id 100,000 deep is found, and the decision shows the end of its path as one line', async () => {
  const w = world()
  await w.ask(ann, { body: `${'{"a":'.repeat(100_000)}{"ก\\nchat_id":"secret"}${'}'.repeat(100_000)}` })
  expect(w.last.detail).toMatch(/^the field "[a.]{150,200}ก\?chat_id" names history/)
})

test('`ignore` lifts all that lies under a path, and nothing beside it', async () => {
  const w = world()
  w.route({ ignore: ['metadata'] })
  expect(await twice(w, json({ metadata: { trace: { session_id: 'x' } } }))).toEqual(['fwd=miss', 'hit'])
  expect((await w.ask(ann, json({ metadata: { session_id: 'x' }, thread_id: 'y' }))).cache).toBe('fwd=bypass')
})

test('`ignore` works in the Hono middleware', async () => {
  const w = world()
  const gated = mayread(w.gate, { identify: () => ann, ignore: ['x-session-id'] })
  w.handle = new Hono().post('/ask', gated, async (c) => c.json(await c.var.mayread.filter(['a']))).fetch
  expect(await twice(w, header('x-session-id'))).toEqual(['fwd=miss', 'hit'])
  expect(await twice(w, header('x-thread-id'))).toEqual(['fwd=bypass', 'fwd=bypass'])
})

test('`key` stands in for the body alone, so the headers and the query are still searched', async () => {
  const w = world()
  w.route({ key: () => 'same' })
  expect(await twice(w, json({ chat_id: 'x' }))).toEqual(['fwd=miss', 'hit'])
  for (const init of [header('last-event-id'), query('chat_id=x')])
    expect((await w.ask(ann, init)).cache).toBe('fwd=bypass')
})

test('a body that cannot be searched is bypassed, and reaches the origin as it was', async () => {
  const w = world()
  w.answerWith((_, request) => new Response(request.body))
  const gzipped = { body: 'compressed', ...header('content-encoding', 'gzip') }
  for (const init of [gzipped, { ...multipart('a'), body: 'no form' }]) {
    expect([await w.ask(ann, init), w.last.reason]).toMatchObject([{ cache: 'fwd=bypass', text: init.body }, 'encoded'])
  }
})

describe.each([
  ['chat_session_id', () => Response.json({ answer: 'a', chat_session_id: 'of ann' })],
  ['result.meta.threadId', () => Response.json({ result: { meta: { threadId: 'of ann' } } })],
  ['data.session.id', () => new Response('data: {"data":{"session":{"id":"of ann"}}}\n\ndata: a\n\n')],
  ['x-conversation-id', () => new Response('a', header('X-Conversation-Id', 'of ann'))],
])('an answer that hands out %s', (name, reply) => {
  test('is delivered and not stored', async () => {
    const w = world({ share: 'tenant' })
    w.answerWith(reply)
    expect(await w.hits(ann, bob, ann)).toEqual([false, false, false])
    expect(w.last).toMatchObject({ notStored: 'server_history', detail: expect.stringContaining(`"${name}"`) })
  })

  test('is stored if `ignore` has that name, and the id still reaches nobody else', async () => {
    const w = world({ share: 'tenant' })
    w.route({ ignore: [name] })
    w.answerWith(reply)
    expect(await w.hits(ann, ann)).toEqual([false, true])
    w.answerWith(() => new Response('own'))
    const { text, headers } = await w.ask(bob)
    expect(JSON.stringify([text, ...headers])).not.toContain('of ann')
  })
})

test('an answer whose citations have such ids is shared', async () => {
  const w = world({ share: 'tenant' })
  w.answerWith(() => Response.json({ answer: 'a', sources: [{ thread_id: 'in a forum' }] }))
  expect(await w.hits(ann, bob)).toEqual([false, true])
})

test('an answer that declares its receipt as a trailer is not stored', async () => {
  const w = world()
  w.answerWith(() => new Response('a', header('Trailer', 'Server-Timing, Mayread-Receipt')))
  const { text, headers } = await w.ask()
  expect([text, headers.get('trailer'), w.last.notStored]).toEqual(['a', null, 'receipt_trailer'])
})

test.each([
  [{ threadSlug: 'pay-questions' }, 'fwd=bypass'],
  [{ dialog_id: 7 }, 'fwd=bypass'],
  [{ conversationKey: 'k1' }, 'fwd=bypass'],
  [{ chat_name: 'My pay' }, 'fwd=bypass'],
  [{ sessionRef: 'r' }, 'fwd=bypass'],
  [{ thread: { slug: 's' } }, 'fwd=bypass'],
  [{ input: [{ id: 'msg_1' }, { role: 'user', content: 'Tell me more' }] }, 'fwd=bypass'],
  [{ agent: 'a', input: 'Tell me more', environment: 'env_1' }, 'fwd=bypass'],
  [{ input: [{ id: 'msg_1', role: 'user', content: 'Pay?' }] }, 'hit'],
  [{ question: 'Pay?', environment: 'staging' }, 'hit'],
  [
    { selectedChatModel: 'small', chatModelId: 'm1', chatInput: 'Pay?', chat_history: 'Ann: hi', newThread: true },
    'hit',
  ],
])('a name is known by its word: %j gives %s', async (body, outcome) => {
  expect((await twice(world(), json(body)))[1]).toBe(outcome)
})
