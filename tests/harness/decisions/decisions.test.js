import { describe, expect, test } from 'vitest'
import { ann, bob, fail, never, openBody, sleep, world } from '../../support/world.js'

test('each request gives one event, with its receipt and the verdict on each source', async () => {
  const w = world()
  w.candidates = ['a', 'c', 'b']
  await w.hits(ann, ann)
  w.grants.ann = ['a']
  await w.ask()
  await w.ask(ann, { method: 'DELETE' })
  await w.ask(null)
  expect(w.events.map(({ outcome, reason }) => `${outcome} ${reason}`)).toEqual([
    'miss no_entry',
    'hit released',
    'miss source_unreadable',
    'bypass method',
    'blocked unidentified',
  ])
  const [miss, hit, refused] = w.events
  const entry = { ...ann, entryId: miss.entryId, shared: false, sourceIds: ['a', 'b'], withheldIds: ['c'] }
  expect(miss).toMatchObject({ ...entry, stored: true, entryId: expect.stringMatching(/^[0-9a-f]{40}$/) })
  expect(hit).toMatchObject({ ...entry, stored: false })
  expect(Object.keys(hit.timings)).toEqual(['lookupMs', 'originMs', 'totalMs'])
  expect(refused.checks).toEqual([
    {
      entryId: miss.entryId,
      shared: false,
      reason: 'source_unreadable',
      sources: [
        { id: 'a', role: 'used', verdict: 'readable' },
        { id: 'b', role: 'used', verdict: 'unreadable' },
        { id: 'c', role: 'withheld', verdict: 'unreadable' },
      ],
    },
  ])
})

test('no event holds a question or an answer, even from an error that quotes them', async () => {
  const w = world()
  const init = { url: 'https://rag.test/?q=secret', body: '"secret"' }
  const quote = () => Promise.reject(new Error('secret'))
  w.answerWith(() => new Response('secret'))
  await w.ask(ann, init)
  await w.ask(ann, init)
  w.answerWith(quote)
  await expect(w.ask(bob, init)).rejects.toThrow('secret')
  w.authorize = quote
  await w.ask(ann, init)
  expect(w.events).toHaveLength(4)
  expect(JSON.stringify(w.events)).not.toContain('secret')
})

test.each([
  ['throws', fail],
  ['rejects', async () => fail()],
  ['hangs', never],
  ['changes the event', (event) => event.sourceIds.splice(0)],
])('a listener that %s fails no request', async (_, onDecision) => {
  expect(await world({ onDecision }).hits(ann, ann, ann)).toEqual([false, true, true])
})

describe('shadow mode', () => {
  test('always calls the origin, and changes nothing but the receipt', async () => {
    const w = world({ mode: 'shadow' })
    const headers = { 'cache-control': 'max-age=60', 'content-type': 'text/plain', 'set-cookie': 'a=1' }
    w.answerWith(() => new Response(`${w.calls}`, { headers: { ...headers, 'mayread-receipt': '{"used":["b"]}' } }))
    for (const expected of ['1', '2']) {
      const reply = await w.ask()
      expect([reply.text, Object.fromEntries(reply.headers)]).toEqual([expected, headers])
    }
    expect(w.events).toMatchObject([
      { shadow: true, outcome: 'miss', stored: true },
      { shadow: true, outcome: 'hit', stored: false, receiptMatched: true },
    ])
  })

  test('tells when sharing is not exact for a pipeline', async () => {
    const w = world({ mode: 'shadow', share: 'tenant' })
    w.origin = async (_, { principal, filter }) =>
      Response.json(await filter(principal.principalId === 'ann' ? ['a'] : ['b']))
    await w.ask(ann)
    expect((await w.ask(bob)).text).toBe('["b"]')
    expect(w.last).toMatchObject({ outcome: 'hit', receiptMatched: false })
  })

  test('compares the receipt of a stream when the stream has ended', async () => {
    const w = world({ mode: 'shadow' })
    w.origin = (_, { filter }) => {
      const body = openBody()
      setTimeout(async () => body.close(body.write(`${await filter(['a'])} [DONE]`)), 5)
      return new Response(body.stream)
    }
    await w.hits(ann, ann)
    expect(w.last).toMatchObject({ outcome: 'hit', receiptMatched: true })
  })

  test('a would-be hit does not extend the TTL', async () => {
    const w = world({ mode: 'shadow', ttlSeconds: 10 })
    for (const step of [0, 9000, 1000]) {
      w.time += step
      await w.ask()
    }
    expect(w.events.map(({ outcome }) => outcome)).toEqual(['miss', 'hit', 'miss'])
  })

  test('reports what checkFresh would block, and delivers it', async () => {
    const w = world({ mode: 'shadow' })
    w.origin = (_, { used }) => new Response('unfiltered', {}, used(['c']))
    expect((await w.ask()).text).toBe('unfiltered')
    expect(w.last).toMatchObject({ outcome: 'blocked', reason: 'source_unreadable', stored: false })
  })

  test('identify and filter still enforce', async () => {
    const w = world({ mode: 'shadow' })
    w.grants.ann = ['a']
    expect([(await w.ask(null)).status, JSON.parse((await w.ask()).text).sources]).toEqual([401, ['a']])
    w.authorize = fail
    expect((await w.ask()).status).toBe(503)
  })

  test('requests at once each reach the origin, and wrap never reports a hit', async () => {
    const w = world({ mode: 'shadow' })
    await Promise.all([w.ask(), w.ask()])
    const answer = w.gate.wrap('answer', async (_, { filter }) => [await filter(['a']), ++w.calls])
    await answer(ann, 'q')
    expect([await answer(ann, 'q'), w.last.outcome]).toEqual([{ value: [['a'], 4], hit: false }, 'hit'])
  })
})

test('a client that hangs up is not counted against the authorizer', async () => {
  const [w, client] = [world(), new AbortController()]
  await w.ask()
  w.authorize = (_, __, { signal }) => {
    client.abort()
    signal.throwIfAborted()
  }
  await w.ask(ann, { signal: client.signal })
  expect(w.last).toMatchObject({ outcome: 'blocked', reason: 'aborted' })
})

test('in shadow mode, an origin that throws says nothing of whether sharing is exact', async () => {
  const w = world({ mode: 'shadow' })
  await w.ask()
  w.origin = () => Promise.reject(new Error('down'))
  await expect(w.ask()).rejects.toThrow('down')
  expect([w.last.outcome, w.last.receiptMatched]).toEqual(['hit', undefined])
})

describe('a decision says', () => {
  test('when it was made, and which version of each source the answer is from', async () => {
    const w = world({ catalog: true })
    w.candidates = w.grants.ann = ['a', 'b', '__proto__']
    w.documents.set('b', { tenantId: 'acme' }).set('__proto__', { tenantId: 'acme', version: 7 })
    await w.hits(ann, ann)
    const fields = ({ time, sourceVersions }) => [time, JSON.stringify(sourceVersions)]
    expect(w.events.map(fields)).toEqual(Array(2).fill(['1970-01-01T00:16:40.000Z', '{"a":"1","__proto__":"7"}']))
  })

  test.each([
    [{}, undefined],
    [{ 'x-request-id': 'r'.repeat(300), traceparent: '00-trace-span-01' }, 'r'.repeat(200)],
    [{ traceparent: '00-4bf92f35-00f067aa-01', 'cf-ray': 'ray' }, '4bf92f35'],
  ])('which request it is about: %j', async (headers, id) => {
    const w = world()
    await w.ask(ann, { headers })
    expect(w.last.requestId).toBe(id)
  })

  test.each([
    ['its tokens', { usage: { prompt_tokens: 900, completion_tokens: 0 } }, { inputTokens: 900, outputTokens: 0 }],
    ['no tokens if they are unknown', {}, {}],
  ])('on a hit what the answer cost: its time, and %s', async (_, fields, tokens) => {
    const w = world()
    w.answerWith(() => sleep(20).then(() => Response.json({ answer: 'yes', ...fields })))
    await w.hits(ann, ann)
    const [miss, hit] = w.events
    expect([miss.saved, hit.saved]).toStrictEqual([undefined, { ms: expect.any(Number), ...tokens }])
    expect(hit.saved.ms > 0 && hit.saved.ms <= Math.ceil(miss.timings.originMs)).toBe(true)
  })

  test('that it follows another about the same request', async () => {
    const w = world()
    w.answerWith((context) => Response.json('yes', Object.assign(w, { context }) && {}))
    await w.ask()
    w.context.noStore()
    await expect.poll(() => w.events.map(({ followUp }) => followUp)).toEqual([undefined, true])
  })
})
