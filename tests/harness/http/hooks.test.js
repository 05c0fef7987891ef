import { Hono } from 'hono'
import { mayread } from 'mayread/hono'
import { describe, expect, test } from 'vitest'
import { ann, bob, coded, drain, mapStore, never, openBody, SECRET, until, world } from '../../support/world.js'

describe('onHit', () => {
  function hooked(onHit, options) {
    const w = world({ share: 'tenant', ...options })
    w.route({ onHit })
    return w
  }

  test("is called on a hit alone, with the reader's own request, and may read both bodies", async () => {
    const seen = []
    const w = hooked(async (response, { request, principal, env }) => {
      seen.push([await response.json(), await request.text(), principal, env])
    })
    const { text } = await w.ask(ann)
    const response = await w.handle(new Request('https://rag.test/ask', requestOf(bob)), 'env')
    expect([await response.text(), seen]).toEqual([text, [[JSON.parse(text), '{"question":"q"}', bob, 'env']]])
    w.grants.bob = []
    expect([(await w.ask(bob)).hit, seen.length]).toEqual([false, 1])
  })

  const requestOf = (who) => ({
    method: 'POST',
    body: '{"question":"q"}',
    headers: { authorization: JSON.stringify(who) },
  })

  test('may give another response, which no cache further out may keep, and which is not stored', async () => {
    const headers = { 'cache-control': 'public, max-age=60', 'cdn-cache-control': 'max-age=60', 'x-id': 'new' }
    const w = hooked(async (response) => Response.json({ renewed: (await response.json()).number }, { headers }))
    await w.ask()
    for (const _ of [1, 2]) {
      const { text, hit, headers } = await w.ask()
      const sent = ['cache-control', 'cdn-cache-control', 'x-id'].map((name) => headers.get(name))
      expect([text, hit, sent]).toEqual(['{"renewed":1}', true, ['private, no-store', null, 'new']])
    }
  })

  test('may set a header, or give back the response that it got', async () => {
    const w = hooked((response) => response.headers.set('x-id', 'new') ?? response)
    const [miss, hit] = [await w.ask(), await w.ask()]
    expect([hit.text, hit.headers.get('x-id'), hit.headers.get('cache-status')]).toEqual([
      miss.text,
      'new',
      'mayread; hit',
    ])
  })

  test('is called for a waiter, and not in shadow mode', async () => {
    let calls = 0
    const [w, shadow] = [hooked(() => calls++), hooked(() => calls++, { mode: 'shadow' })]
    await Promise.all([w.ask(), w.ask(), shadow.hits(ann, ann)])
    expect([calls, w.calls]).toEqual([1, 1])
  })

  test('rejects the handler if it throws', async () => {
    const error = new Error('the chat was not saved')
    const w = hooked(() => Promise.reject(error))
    await w.ask()
    await expect(w.ask()).rejects.toBe(error)
  })

  test('works in the Hono middleware, as does tools', async () => {
    const onHit = async (response, { request }) => new Response(`${await request.text()} ${await response.text()}`)
    const app = new Hono().post(
      '/',
      mayread(world().gate, { identify: () => ann, onHit, tools: ['search'] }),
      async (c) => c.json({ type: 'tool_call', name: 'search', found: await c.var.mayread.filter(['a']) }),
    )
    const ask = async () => (await app.request('/', { method: 'POST', body: 'q' })).text()
    const miss = await ask()
    expect(await ask()).toBe(`q ${miss}`)
  })
})

describe('onError', () => {
  const error = new Error('it could quote a question')
  const raise = () => {
    throw error
  }
  function watched(options) {
    const heard = []
    return Object.assign(world({ onError: (error, { part }) => heard.push([part, error]), ...options }), { heard })
  }

  test.each([
    ['identify', {}, (w) => w.route({ identify: raise })],
    ['key', {}, (w) => w.route({ key: raise })],
    ['authorize', {}, (w) => Object.assign(w, { authorize: raise })],
    ['catalog', { catalog: true }, (w) => Object.assign(w, { catalog: async () => raise() })],
    ['revisions', { revisions: raise }],
    ['store', { store: { ...mapStore(), get: raise }, secret: SECRET }],
    ['origin', {}, (w) => w.answerWith(raise)],
    ['onHit', {}, (w) => w.ask().then(() => w.route({ onHit: raise }))],
    ['onDecision', { onDecision: raise }],
    ['onDecision', { onDecision: async () => raise() }],
  ])('gets what %s threw, once and as it was', async (part, options, prepare) => {
    const w = watched(options)
    await prepare?.(w)
    await w.ask().catch(() => {})
    await until(() => w.heard.length > 0)
    expect(w.heard.map(([part, it]) => [part, it === error])).toEqual([[part, true]])
    expect(JSON.stringify(w.events)).not.toContain('quote')
  })

  test('gets what the clock threw, and what a stream broke with', async () => {
    const [clock, stream, body] = [watched({ now: raise }), watched(), openBody()]
    await clock.ask()
    stream.answerWith(() => new Response(body.stream))
    const response = await stream.send(ann)
    body.break()
    await drain(response)
    expect([clock.heard[0], stream.heard]).toEqual([['now', error], [['origin', new Error('connection lost')]]])
  })

  test("gets the gate's own error for a part that is late, and not the abort that follows", async () => {
    const w = watched({ timeoutMs: 5 })
    w.authorize = (_, __, { signal }) =>
      new Promise((_, reject) => signal.addEventListener('abort', () => reject(error)))
    await w.ask()
    expect(w.heard).toEqual([['authorize', coded('authorizer_failed', '50 ms')]])
  })

  test.each([raise, async () => raise(), never])('fails and delays no request (%#)', async (onError) => {
    const w = world({ onError, revisions: raise })
    expect((await w.ask()).status).toBe(200)
  })
})

test('regenerate replaces the answer for that person, with a key that leaves the trigger out', async () => {
  const w = world({ share: 'tenant' })
  w.route({ key: () => 'q' })
  const ask = async (who, trigger) => JSON.parse((await w.ask(who, { body: JSON.stringify({ trigger }) })).text).number
  const numbers = [await ask(ann), await ask(ann, 'regenerate-message'), await ask(ann), await ask(bob)]
  expect(numbers).toEqual([1, 2, 2, 1])
})
