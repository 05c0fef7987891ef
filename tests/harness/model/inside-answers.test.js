// `gate.modelFetch` beneath a cached answer.
import { describe, expect, test } from 'vitest'
import { APIS, asking, CHAT, modelWorld } from '../../support/model-calls.js'
import { ann, bob, cat, deferred, fail, mapStore, request, SECRET, TRACKED, until } from '../../support/world.js'

/** `w.ask` is an answer that filters `a`, and then gives the model's text. */
function levels(gateOptions, fetchOptions) {
  const w = modelWorld(gateOptions)
  w.compute = async (_, { principal, filter }) => {
    w.calls++
    const sources = await filter(['a'])
    const { text } = await w.call(principal, { sources, ...fetchOptions })
    return (w.finish ?? String)(JSON.parse(text).choices?.[0].message.content ?? 'fallback')
  }
  const answer = w.gate.wrap('answer', (...given) => w.compute(...given))
  w.ask = (user = ann, input = { question: 'q' }, options = {}) => answer(user, input, options)
  /** How often the search has run and the model has been called. */
  w.counts = () => [w.calls, w.provider.requests.length]
  return w
}

describe.each([
  ['in memory', () => ({})],
  ['in a store', () => ({ store: mapStore(), secret: SECRET })],
])('%s', (_, storage) => {
  test.each([
    ['it has expired', (w) => Object.assign(w, { time: w.time + 301_000 }), 1],
    ["the tenant's answers were purged", (w) => w.gate.purge({ tenantId: 'acme', only: 'answers' }), 1],
    ['the tenant was purged', (w) => w.gate.purge({ tenantId: 'acme' }), 2],
    ['its question was purged', (w, entryId) => w.gate.purge({ tenantId: 'acme', entryId }), 2],
  ])('an answer costs a search, and perhaps a call, once %s', async (_, end, modelCalls) => {
    const w = levels(storage())
    await w.ask()
    const { entryId } = await w.ask()
    expect(w.counts()).toEqual([1, 1])
    await end(w, entryId)
    w.time -= 1
    await w.ask()
    await w.ask(bob)
    expect(w.counts()).toEqual([3, modelCalls])
  })

  test('a reply from before a purge of the question does not come back hours later', async () => {
    const w = levels(storage())
    await w.gate.purge({ tenantId: 'acme', entryId: (await w.ask()).entryId })
    w.time += 20 * 3_600_000
    await w.ask(bob)
    expect(w.counts()).toEqual([2, 2])
  })
})

test('an answer that is regenerated takes no earlier reply', async () => {
  const w = levels()
  await w.ask()
  w.provider.script = () => ({ text: 'Better.' })
  expect((await w.ask(ann, { question: 'q', trigger: 'regenerate-message' })).value).toBe('Better.')
})

describe('the replies of an answer whose origin throws', () => {
  test.each(['misses', 'hits'])('are not reused, whether the call %s', async (how) => {
    const w = levels()
    if (how === 'hits') await w.ask(bob)
    w.finish = fail
    await expect(w.ask()).rejects.toThrow('down')
    expect(await w.hits(cat, cat)).toEqual([false, true])
  })

  test('are not reused after a framework has made a 500 of that', async () => {
    const w = levels()
    const origin = (_, context) => w.compute('q', context).then(() => new Response('failed', { status: 500 }))
    await (await w.gate.handler(origin, { identify: () => ann })(request(ann))).text()
    expect(await w.hits(cat)).toEqual([false])
  })

  test('are replaced by ones that last as long as any reply, though answers last 5 minutes', async () => {
    const store = mapStore()
    const w = levels({ store, secret: SECRET })
    w.finish = () => fail(store.sets.splice(0))
    await expect(w.ask()).rejects.toThrow()
    expect(Math.min(...store.sets.map((it) => it.ttlSeconds))).toBeGreaterThanOrEqual(86_400)
    expect(store.sets).not.toEqual([])
  })

  test('stay if it was stopped by its caller', async () => {
    const [w, caller] = [levels(), new AbortController()]
    w.finish = () => fail(caller.abort())
    await w.ask(ann, 'q', { signal: caller.signal }).catch(() => {})
    await until(() => w.events.length === 2)
    expect(await w.hits(cat)).toEqual([true])
  })
})

describe.each(['misses', 'hits'])('a call that %s', (how) => {
  async function prepared(gateOptions, options) {
    const w = levels(gateOptions, options)
    if (how === 'hits') await w.call(ann, { ...options, sources: [] })
    return w
  }

  test("leaves the answer's own sources as they are, with their versions and what was withheld", async () => {
    const w = await prepared({ share: 'tenant', catalog: true })
    await w.ask()
    expect([(await w.ask(cat)).hit, w.last.sourceVersions]).toEqual([true, { a: '1' }])
  })

  test('adds the sources that the answer lacks, as used does', async () => {
    const w = await prepared({ share: 'tenant' }, { sources: ['a', 'b'] })
    await w.ask()
    expect(w.last).toMatchObject({ sourceIds: ['a', 'b'], stored: true, notShared: 'withheld_unknown' })
    w.grants.ann = ['a']
    expect(await w.ask()).toMatchObject({ hit: false, value: 'fallback' })
    expect(w.last.notStored).toBe('nested_failed')
  })

  test.each([
    [3, 'aborted'],
    [99, undefined],
  ])('and of whose stream %i events are read leaves the answer with %s', async (events, notStored) => {
    const call = { body: asking('q', { stream: true }) }
    const w = await prepared({}, call)
    const rest = deferred()
    w.provider.script = () => ({
      text: 'You get 25 days.',
      ...(notStored && { closesAfter: 4, waitsFor: rest.promise }),
    })
    w.compute = async (_, { principal, filter }) => {
      await filter(['a'])
      const reader = (await w.send(principal, call)).body.getReader()
      for (let n = 0; n < events; n++) await reader.read()
      await reader.cancel()
      return 'What was read'
    }
    await w.ask()
    rest.resolve()
    expect(w.events.find(({ level }) => level === 'answer').notStored).toBe(notStored)
  })

  test('passes on its privacy', async () => {
    const w = await prepared({ share: 'tenant' }, { share: 'principal' })
    await w.ask()
    expect(w.last).toMatchObject({ stored: true, notShared: 'private' })
  })

  test('tells the answer what it cost', async () => {
    const w = await prepared()
    await w.ask()
    await w.ask()
    expect(w.last).toMatchObject({ level: 'answer', saved: { inputTokens: 120, outputTokens: 30 } })
  })
})

test.each([
  ['is cut', { text: 'You get', isCut: true }, {}, 'stopped_early'],
  ['fails', { status: 429 }, {}, 'status'],
  ['cannot connect', {}, { fetch: fail }, 'origin_failed'],
  [
    'goes on from an earlier response',
    { text: 'Yes.' },
    { url: APIS.responses[0], body: { input: 'More', previous_response_id: 'r' } },
    'server_history',
  ],
  [
    'is not cached, and is cut',
    { text: 'You', isCut: true },
    { body: asking('q', { web_search_options: {} }) },
    'stopped_early',
  ],
  ['is not cached, and ends well', { text: 'Yes.' }, { body: asking('q', { web_search_options: {} }) }, undefined],
  [
    'names an item that the provider holds',
    { text: 'Yes.' },
    { url: APIS.responses[0], body: { input: [{ id: 'msg_1' }] } },
    'server_history',
  ],
  [
    'is for embeddings, and fails',
    {},
    { url: 'https://api.test/v1/embeddings', fetch: () => new Response('', { status: 500 }) },
    'nested_failed',
  ],
  [
    'is for embeddings, and cannot connect',
    {},
    { url: 'https://api.test/v1/embeddings', fetch: fail },
    'nested_failed',
  ],
  ['is for embeddings', {}, { url: 'https://api.test/v1/embeddings' }, undefined],
])('the verdict on an answer whose call %s', async (_, said, options, notStored) => {
  const w = levels()
  w.provider.script = () => said
  w.compute = async (_, { principal, filter }) =>
    (await filter(['a'])) && w.call(principal, options).then(String, String)
  await w.ask()
  expect(w.events.find(({ level }) => level === 'answer').notStored).toBe(notStored)
})

async function toolLoop(secondStep, text = 'Yes.') {
  const w = modelWorld()
  w.provider.script = ({ input }) => (input === 'q' ? { calls: [{ name: 'search' }] } : { text })
  async function loop(_, { principal, filter }) {
    const step = (body) => w.call(principal, { url: APIS.responses[0], body })
    await step(secondStep(JSON.parse((await step({ input: 'q' })).text).output.at(-1).id))
    return filter(['a'])
  }
  await w.gate.wrap('loop', loop, { tools: ['search'] })(ann, 'q')
  return w.last
}

test("a step of a tool loop may name the items of the answer's own steps, and no others", async () => {
  expect(await toolLoop((id) => ({ input: [{ id }] }))).toMatchObject({ level: 'answer', stored: true })
  const withOther = (id) => ({ input: [{ id }, { type: 'item_reference', id: 'msg_of_yesterday' }] })
  expect(await toolLoop(withOther)).toMatchObject({ level: 'answer', notStored: 'server_history' })
})

test('a call that passes through still has to give the JSON that it asked for', async () => {
  const asJson = (id) => ({ input: [{ id }], text: { format: { type: 'json_object' } } })
  expect(await toolLoop(asJson, '{"a":1}')).toMatchObject({ level: 'answer', stored: true })
  expect(await toolLoop(asJson, '{"a":')).toMatchObject({ level: 'answer', notStored: 'answer_error' })
})

test('an answer that did not wait for its call is not stored', async () => {
  const [w, end] = [levels(), deferred()]
  w.provider.script = () => ({ text: 'Yes.', waitsFor: end.promise })
  w.compute = async (_, { principal, filter }) => {
    await (await w.send(principal, { sources: await filter(['a']), body: asking('q', { stream: true }) })).body
      .getReader()
      .read()
    return 'Ye'
  }
  await w.ask()
  expect(w.last.stored).toBe(false)
  end.resolve()
})

test(`a call with the app's own principal ${TRACKED ? 'joins' : 'guards'} the answer`, async () => {
  const w = levels()
  w.compute = async (_, { filter }) => (await w.call(ann, { sources: ['b'] })) && filter(['a'])
  await w.ask()
  w.grants.ann = ['a']
  expect((await w.ask()).hit).toBe(false)
})

test('in shadow mode, what both levels would have saved is counted once', async () => {
  const w = levels({ mode: 'shadow' })
  for (const user of [ann, ann, bob]) await w.ask(user)
  const savings = w.events
    .filter(({ saved }) => saved)
    .map(({ level, principalId, saved }) => [level, principalId, saved.outputTokens])
  expect(savings).toEqual([
    ['answer', 'ann', 30],
    ['model', 'bob', 30],
  ])
})

test('a handler at the URL of a model, and modelFetch, never give each other their entries', async () => {
  const w = modelWorld({ share: 'tenant' })
  const init = { method: 'POST', body: JSON.stringify(asking()) }
  const handle = w.gate.handler((_, { filter }) => filter(['a']).then((ids) => Response.json(ids)), {
    identify: () => ann,
  })
  const fetch = w.gate.modelFetch(ann, { fetch: w.provider.fetch })
  for (const _ of ['miss', 'hit']) {
    expect(await (await handle(new Request(CHAT, init))).json()).toEqual(['a'])
    expect(await (await fetch(CHAT, init)).json()).toHaveProperty('choices')
  }
})

test('an answer that could not learn whether its question was purged takes no stored reply', async () => {
  const store = mapStore()
  let isDown = false
  const w = modelWorld({ secret: SECRET, store: { ...store, get: (keys) => (isDown ? fail() : store.get(keys)) } })
  const ask = w.gate.wrap('ask', async (_, { principal, filter }) => {
    isDown = false
    return (await w.call(principal, { sources: await filter(['a']) })).hit
  })
  await w.gate.purge({ tenantId: 'acme', entryId: (await ask(ann, 'q')).entryId })
  isDown = true
  expect((await ask(ann, 'q')).value).toBe(false)
})
