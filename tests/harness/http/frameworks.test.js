// What frameworks and servers do to a request or an answer. `tests/system` has the real ones.
import { describe, expect, onTestFinished, test } from 'vitest'
import { ann, bob, request, streamOf, world } from '../../support/world.js'

class OwnRequest extends Request {
  #user = 'ann'
  get cookies() {
    return { user: this.#user }
  }
  greet() {
    return `hello ${this.#user}`
  }
}

/** As Next.js does. Nothing that reads private state can copy it. */
const proxied = (target) =>
  new Proxy(target, {
    get(_, name) {
      if (typeof name === 'symbol') return undefined
      return typeof target[name] === 'function' ? target[name].bind(target) : target[name]
    },
  })

describe.each([
  ['a plain body', {}],
  ["a header in the gate's name", { headers: { 'mayread-principal': 'forged' } }],
  ['a streamed body past the limit', { body: () => streamOf(new Uint8Array(60), new Uint8Array(60)) }],
])("a framework's request with %s", (_, { headers, body = () => 'q' }) => {
  test('keeps what it offers in identify, the origin and onHit, and can be copied there', async () => {
    const { any } = AbortSignal
    onTestFinished(() => Object.assign(AbortSignal, { any }))
    AbortSignal.any = undefined
    const seen = []
    const look = (given) =>
      seen.push([given.cookies.user, given.greet(), given.auth, given.headers.has('mayread-principal')])
    const handle = world({ limits: { requestBytes: 100 } }).gate.handler(
      async (given, { filter }) => {
        look(given)
        await filter(['a'])
        return Response.json((await new Request(given).text()).length)
      },
      { identify: (given) => look(given) && ann, onHit: (_, hit) => look(hit.request) },
    )
    for (const _ of [1, 2]) {
      const own = new OwnRequest('https://rag.test', { method: 'POST', headers, body: body(), duplex: 'half' })
      const response = await handle(proxied(Object.assign(own, { auth: 'session' })))
      expect([1, 120]).toContain(await response.json())
    }
    expect(seen).toEqual(Array(4).fill(['ann', 'hello ann', 'session', false]))
  })
})

test('a purge reaches every memory store in the process, however many purges it missed', async () => {
  const [route, action] = [world(), world()]
  await route.hits(ann, bob)
  await action.gate.purge(ann)
  expect(await route.hits(ann, ann, bob)).toEqual([false, true, true])
  await action.gate.purge(bob)
  for (let n = 0; n < 1024; n++) await action.gate.purge({ tenantId: `${n}` })
  expect(await route.hits(bob, bob)).toEqual([false, true])
})

describe('an answer with', () => {
  const EVENTS = { 'content-type': 'text/event-stream' }
  /** The clock of `world` is at 1,000 seconds. */
  const date = (seconds) => new Date(1000 * (1000 + seconds)).toUTCString()
  function answering(headers) {
    const w = world({ share: 'tenant' })
    w.answerWith(() => new Response('data: a\n\n', { headers }))
    return w
  }

  test.each([
    [{ vary: 'origin, access-control-request-method, access-control-request-headers' }, 300],
    [{ vary: 'rsc, next-router-state-tree, next-router-prefetch, next-router-segment-prefetch' }, 300],
    [{ 'cache-control': 'max-age=0, s-maxage=200' }, 200],
    [{ 'cache-control': 'max-age=100', age: '40' }, 60],
    [{ 'cache-control': 'max-age=100', date: date(-30) }, 70],
    [{ 'cache-control': 'max-age=100', expires: date(5) }, 100],
    [{ expires: date(60) }, 60],
    [{ expires: date(3660), date: date(3600) }, 60],
    [{ 'cache-control': 'no-cache', expires: '-1' }, 300],
    [
      {
        ...EVENTS,
        'cache-control': 'private, no-cache, no-store, must-revalidate, max-age=0, no-transform',
        expires: '0',
      },
      300,
    ],
  ])('%j hits for %i seconds', async (headers, seconds) => {
    const w = answering(headers)
    await w.ask()
    w.time += 1000 * seconds - 1
    expect(await w.hits(ann)).toEqual([true])
    w.time++
    expect(await w.hits(ann)).toEqual([false])
  })

  test.each([
    { expires: '0' },
    { expires: date(-1) },
    { 'cache-control': 'max-age=60', age: '60' },
    { 'cache-control': 'max-age=60, s-maxage=0' },
    { ...EVENTS, 'cache-control': 'max-age=0' },
  ])('%j is not stored', async (headers) => {
    expect(await answering(headers).hits(ann, ann)).toEqual([false, false])
  })

  test("Next.js's Vary is not given to its router, which may want another form of it", async () => {
    const w = answering({ vary: 'rsc' })
    await w.ask()
    expect((await w.handle(request(ann, { headers: { rsc: '1' } }))).headers.get('cache-status')).toContain('fwd=miss')
  })
})
