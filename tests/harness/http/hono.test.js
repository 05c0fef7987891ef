import { Hono } from 'hono'
import { compress } from 'hono/compress'
import { setCookie } from 'hono/cookie'
import { cors } from 'hono/cors'
import { HTTPException } from 'hono/http-exception'
import { stream, streamSSE, streamText } from 'hono/streaming'
import { validator } from 'hono/validator'
import { mayread } from 'mayread/hono'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { ann, bob, coded, deferred, fail, request, until, world } from '../../support/world.js'

const PAGE = 'https://page.test'
const identify = ({ headers }) => JSON.parse(decodeURIComponent(headers.get('authorization')))

/** A world whose requests go through `outer`, the gate and `inner` to `route`, which has checked `a` by then. */
function app(route, { outer = [], inner = [], options, ...gateOptions } = {}) {
  const w = world(gateOptions)
  w.app = new Hono().onError((error, c) => (error instanceof HTTPException ? error.getResponse() : c.text('oops', 500)))
  w.app.all('/:name', ...outer, mayread(w.gate, { identify, ...options }), ...inner, async (c) => {
    w.calls++
    await c.var.mayread.filter(['a'])
    return route(c, w)
  })
  w.handle = w.app.fetch
  return w
}

const numbered = (c, w) => c.text(`answer ${w.calls}`)
const before = (set) => (c, next) => {
  set(c)
  return next()
}
const after = (set) => async (c, next) => {
  await next()
  set(c)
}

test.each([
  [{}, 'identify'],
  [{ identify, vary: 'accept' }, 'vary'],
  [{ identify, keys() {} }, 'keys'],
])('the options %j are refused at once', (options, name) => {
  expect(() => mayread(world().gate, options)).toThrow(coded('invalid_option', name))
})

test('a hit skips the route, and a revocation ends it', async () => {
  const w = app(numbered)
  expect([await w.hits(ann, ann, bob), w.calls]).toEqual([[false, true, false], 2])
  w.grants.ann = []
  expect(await w.ask()).toMatchObject({ text: 'answer 3', hit: false })
})

test('the route gets the body, its parameters, the principal, env and ctx, and no Mayread header', async () => {
  const ctx = { waitUntil() {} }
  const w = app(async (c) => {
    const { principal, env, ctx: given } = c.var.mayread
    return c.json([await c.req.json(), c.req.param('name'), principal, env, given === ctx, c.req.header('mayread-as')])
  })
  const response = await w.app.fetch(request(ann, { headers: { 'mayread-as': 'root' } }), { name: 'env' }, ctx)
  expect(await response.json()).toEqual([{ question: 'q' }, 'ask', ann, { name: 'env' }, true, null])
})

describe('identify', () => {
  test('reads what earlier middleware found, and no Mayread header', async () => {
    const options = { identify: (_, { c }) => (c.req.header('mayread-as') ? bob : c.get('user')) }
    const w = app((c) => c.json(c.var.mayread.principal), { outer: [before((c) => c.set('user', ann))], options })
    expect(JSON.parse((await w.ask(null, { headers: { 'mayread-as': 'bob' } })).text)).toEqual(ann)
  })

  test.each([
    ['gives null', () => null, 401],
    ['gives a response', (_, { c }) => c.text('no', 418), 418],
    ['gives a redirect', () => Response.redirect('https://login.test/'), 302],
    ['throws', fail, 503],
  ])('that %s keeps the request from the route, with CORS still set', async (_, identify, status) => {
    const w = app(numbered, { outer: [cors({ origin: PAGE })], options: { identify } })
    const reply = await w.ask(ann, { headers: { origin: PAGE } })
    expect([reply.status, reply.headers.get('access-control-allow-origin'), w.calls]).toEqual([status, PAGE, 0])
  })

  test('may set a cookie, which a hit carries too', async () => {
    let visits = 0
    const w = app(numbered, { options: { identify: (_, { c }) => setCookie(c, 'visit', `${++visits}`) ?? ann } })
    for (const visit of [1, 2]) expect((await w.ask()).headers.getSetCookie()).toEqual([`visit=${visit}; Path=/`])
    expect(w.calls).toBe(1)
  })
})

test.each([
  ['a validator', { outer: [validator('json', (value) => value)] }],
  ['identify', { options: { identify: async (_, { c }) => ((await c.req.json()).question ? ann : null) } }],
])('a body that %s has read is still the key, and reaches the route', async (_, setup) => {
  const w = app(async (c) => c.text((await c.req.json()).question), setup)
  const replies = []
  for (const question of ['one', 'two', 'one']) {
    const headers = { 'content-type': 'application/json' }
    const { text, cache } = await w.ask(ann, { body: JSON.stringify({ question }), headers })
    replies.push(`${text} ${cache}`)
  }
  expect(replies).toEqual(['one fwd=miss', 'two fwd=miss', 'one hit'])
})

test('key and vary work as in gate.handler', async () => {
  const w = app(numbered, { options: { key: () => 'same', vary: ['accept-language'] } })
  const hits = []
  for (const init of [{ body: '1' }, { body: '2' }, { headers: { 'accept-language': 'th' } }]) {
    hits.push((await w.ask(ann, init)).hit)
  }
  expect(hits).toEqual([false, true, false])
})

describe('with CORS outside', () => {
  const outer = [cors({ origin: [PAGE, 'https://other.test'], credentials: true })]

  test('a preflight needs no identity', async () => {
    const w = app(numbered, { outer })
    expect([(await w.ask(null, { method: 'OPTIONS', headers: { origin: PAGE } })).status, w.events]).toEqual([204, []])
  })

  test("each page gets its own headers, not the first one's", async () => {
    const w = app(numbered, { outer })
    const replies = []
    for (const origin of [PAGE, 'https://other.test', 'https://stranger.test']) {
      const { hit, headers } = await w.ask(ann, { headers: { origin } })
      replies.push([hit, headers.get('access-control-allow-origin'), headers.get('vary')])
    }
    expect(replies).toEqual([
      [false, PAGE, 'Origin'],
      [true, 'https://other.test', 'Origin'],
      [true, null, 'Origin'],
    ])
  })

  test('a blocked answer keeps them, and none of its own', async () => {
    const w = app(
      (c) => {
        c.header('Mayread-Receipt', '{"used":["c"]}')
        c.header('X-Title', 'secret')
        setCookie(c, 'title', 'secret')
        return c.text('secret')
      },
      { outer },
    )
    const { status, headers, text } = await w.ask(ann, { headers: { origin: PAGE } })
    expect([status, headers.get('access-control-allow-origin')]).toEqual([403, PAGE])
    expect(JSON.stringify([...headers, text])).not.toMatch(/secret|receipt/)
  })
})

describe.each([
  ['c.text', (c, text, headers) => c.text(text, 200, headers)],
  ['a Response', (_, text, headers) => new Response(text, { headers })],
])('a route that answers with %s', (_, reply) => {
  const plain = (c) => reply(c, 'answer')
  const receipt = (c) => c.header('Mayread-Receipt', '{"used":["b"]}')

  test.each([
    ['the route', (c) => receipt(c) ?? plain(c), {}],
    ['middleware inside, before the route', plain, { inner: [before(receipt)] }],
    ['middleware inside, after the route', plain, { inner: [after(receipt)] }],
    ['middleware outside, before the gate', plain, { outer: [before(receipt)] }],
  ])('is held to a receipt from %s, which no client sees', async (_, route, setup) => {
    const w = app(route, setup)
    for (const hit of [false, true]) {
      const answer = await w.ask()
      expect([answer.hit, answer.headers.has('mayread-receipt')]).toEqual([hit, false])
    }
    w.grants.ann = ['a']
    expect((await w.ask()).status).toBe(403)
  })

  test.each([
    ['before', before],
    ['after', after],
  ])('has the headers that are set outside, %s the gate, made anew for a hit', async (_, when) => {
    let count = 0
    const outer = when((c) => {
      c.header('Content-Security-Policy', `script-src 'nonce-${++count}'`)
      setCookie(c, 'outer', `${count}`)
    })
    const w = app((c) => reply(c, 'answer', { 'set-cookie': 'inner=1', 'x-inner': '1' }), { outer: [outer] })
    const seen = async () => {
      const { hit, headers } = await w.ask()
      return [hit, headers.get('content-security-policy'), headers.getSetCookie().sort(), headers.get('x-inner')]
    }
    expect(await seen()).toEqual([false, "script-src 'nonce-1'", ['inner=1', 'outer=1; Path=/'], '1'])
    expect(await seen()).toEqual([true, "script-src 'nonce-2'", ['outer=2; Path=/'], '1'])
  })

  test.each([
    ['Cache-Control', 'max-age=60', 'private'],
    ['Vary', 'Origin', 'User-Agent'],
  ])('keeps its own %s, whatever was set outside', async (name, outside, own) => {
    const outer = [before((c) => c.header(name, outside))]
    const w = app((c) => reply(c, 'for one', { [name]: own }), { outer, share: 'tenant' })
    expect(await w.hits(ann, bob)).toEqual([false, false])
  })

  test('adds its Vary to the one from outside', async () => {
    const w = app((c) => reply(c, 'answer', { vary: 'Accept' }), { outer: [before((c) => c.header('Vary', 'Origin'))] })
    expect((await w.ask()).headers.get('vary')).toBe('Accept, Origin')
  })

  test('is cached, and by no cache further out, whatever was set before the gate', async () => {
    for (const value of ['no-store', 'public, max-age=60']) {
      const outer = before((c) => {
        c.header('Cache-Control', value)
        c.header('CDN-Cache-Control', 'max-age=60')
      })
      const w = app(plain, { outer: [outer] })
      for (const hit of [false, true]) {
        const { headers, ...answer } = await w.ask()
        expect([answer.hit, headers.get('cache-control'), headers.get('cdn-cache-control')]).toEqual([
          hit,
          'private, no-store',
          null,
        ])
      }
    }
  })
})

test('shadow mode leaves the headers from outside as they are', async () => {
  const w = app(numbered, { outer: [before((c) => c.header('CDN-Cache-Control', 'max-age=60'))], mode: 'shadow' })
  await w.ask()
  const { text, headers } = await w.ask()
  expect([text, headers.get('cdn-cache-control'), w.last.outcome]).toEqual(['answer 2', 'max-age=60', 'hit'])
})

test('compression inside the gate is undone', async () => {
  const text = JSON.stringify('สวัสดี'.repeat(500))
  const w = app((c) => c.body(text, { headers: { 'content-type': 'application/json' } }), { inner: [compress()] })
  for (const hit of [false, true]) {
    const reply = await w.ask(ann, { headers: { 'accept-encoding': 'gzip' } })
    expect([reply.hit, reply.text, reply.headers.get('content-encoding')]).toEqual([hit, text, null])
  }
})

describe('an error', () => {
  const refuse = () => {
    throw new HTTPException(429, { message: 'slow down' })
  }

  test.each([
    [500, 'oops', fail],
    [429, 'slow down', refuse],
  ])("from the route gets the app's own %i, with CORS", async (status, text, route) => {
    const w = app(route, { outer: [cors()] })
    for (const _ of [1, 2]) {
      const reply = await w.ask()
      expect([reply.status, reply.text, reply.headers.get('access-control-allow-origin')]).toEqual([status, text, '*'])
    }
    expect(w.calls).toBe(2)
  })

  test('that onError answers with a 200 is not stored', async () => {
    const w = app(fail)
    w.app.onError((_, c) => c.text('Sorry, try again'))
    expect([(await w.ask()).text, (await w.ask()).hit]).toEqual(['Sorry, try again', false])
  })

  test('from filter gives 503, with CORS', async () => {
    const w = app(numbered, { outer: [cors()] })
    w.authorize = fail
    const { status, headers } = await w.ask()
    expect([status, headers.get('access-control-allow-origin'), w.last.reason]).toEqual([503, '*', 'filter_failed'])
  })

  test('from filter that the route catches gives its answer, not stored', async () => {
    const w = app((c) => c.var.mayread.filter(['down']).catch(() => c.text('partial')))
    w.authorize = (_, ids) => (ids.includes('down') ? fail() : ids)
    expect([(await w.ask()).text, w.last.notStored]).toEqual(['partial', 'filter_failed'])
  })

  test("of a route that gives no response is the app's, and is not stored", async () => {
    const w = app(() => {})
    expect([(await w.ask()).status, (await w.ask()).status, w.calls]).toEqual([500, 500, 2])
  })
})

test("a path with no route gets the app's 404", async () => {
  const w = world()
  w.handle = new Hono().use(mayread(w.gate, { identify })).fetch
  expect((await w.ask()).status).toBe(404)
})

test('a HEAD gets no body, and leaves no entry', async () => {
  const w = app(numbered)
  expect(await w.ask(ann, { method: 'HEAD' })).toMatchObject({ status: 200, text: '', cache: 'fwd=bypass' })
  expect(await w.ask(ann, { method: 'GET' })).toMatchObject({ text: 'answer 2', hit: false })
})

describe.each([
  ['stream', stream],
  ['streamText', streamText],
  ['streamSSE', streamSSE],
])('%s', (_, helper) => {
  const [ONE, TWO] = ['data: one\n\n', 'data: two\n\n']

  /** The route writes one event, and goes on with `rest` when the test has read that. */
  async function begin(rest, onError) {
    const go = deferred()
    const w = app((c) =>
      helper(
        c,
        async (out) => {
          await out.write(ONE)
          await go.promise
          await rest(out, c)
        },
        onError?.(c),
      ),
    )
    const reader = (await w.send(ann)).body.getReader()
    expect(new TextDecoder().decode((await reader.read()).value)).toBe(ONE)
    const finish = async () => {
      go.resolve()
      while (!(await reader.read()).done);
      await until(() => w.last)
    }
    return { w, reader, finish }
  }

  test('sends each chunk as it comes, and what it filters on the way joins the receipt', async () => {
    const { w, finish } = await begin(async (out, c) => {
      await c.var.mayread.filter(['b'])
      await out.write(TWO)
      c.var.mayread.complete()
    })
    await finish()
    expect(await w.ask()).toMatchObject({ hit: true, text: ONE + TWO })
    w.grants.ann = ['a']
    expect((await w.ask()).hit).toBe(false)
  })

  test('is not stored after the client has left', async () => {
    const { w, reader, finish } = await begin((out) => out.write(TWO))
    await reader.cancel()
    await finish()
    expect(w.last.notStored).toBe('aborted')
  })

  // The helpers catch an error and close the stream as if it were whole, so the route has to say so.
  test('is not stored after an error, if its error callback calls noStore', async () => {
    const { w, finish } = await begin(fail, (c) => () => c.var.mayread.noStore())
    await finish()
    expect(w.last.stored).toBe(false)
  })

  test('is not stored after filter has failed on the way', async () => {
    const log = vi.spyOn(console, 'error').mockImplementation(() => {})
    onTestFinished(() => log.mockRestore())
    const { w, finish } = await begin((_, c) => c.var.mayread.filter(['b']))
    w.authorize = fail
    await finish()
    expect(w.last.notStored).toBe('filter_failed')
  })
})
