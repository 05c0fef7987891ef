import { Hono } from 'hono'
import { mayread } from 'mayread/hono'
import { describe, expect, test } from 'vitest'
import {
  ann,
  bob,
  cat,
  coded,
  deferred,
  drain,
  fail,
  request,
  sleep,
  TRACKED,
  until,
  world,
} from '../../support/world.js'

/** `outer` filters `a` and then runs `nested`. `inner` filters `b` and `c`. Ann and Cat may read `a` and `b`, Bob `a`. */
function nest(nested, options) {
  const w = world({ share: 'tenant', timeoutMs: 600_000, ...options })
  w.grants.bob = ['a']
  w.inner = w.gate.wrap('inner', async (_, context) => {
    const ids = await context.filter(['b', 'c'])
    await w.inInner?.(context)
    return ids
  })
  w.outer = w.gate.wrap('outer', async (_, context) => [
    await context.filter(['a']),
    await (nested ?? (() => w.inner(context.principal, 'q')))(context, w),
  ])
  w.enqueue = queue()
  w.outerHits = async (...principals) => {
    const hits = []
    for (const principal of principals) hits.push((await w.outer(principal, 'q')).hit)
    return hits
  }
  return w
}

/** Runs each job, one at a time, in the async context in which the queue was made. */
function queue() {
  let next
  function idle(job) {
    next = deferred()
    next.promise.then(idle)
    job?.()
  }
  idle()
  return (job) => new Promise((resolve) => next.resolve(() => resolve(job())))
}

const viaGate = ({ principal }, w) => w.gate.filter(principal, ['b', 'c'])
const viaWrap = async ({ principal }, w) => (await w.inner(principal, 'q')).value
const viaHandler = async ({ principal }, w) => {
  w.candidates = ['b', 'c']
  return JSON.parse((await w.ask(principal)).text).sources
}

const ROUTES = {
  'gate.filter': viaGate,
  'a wrapped function': viaWrap,
  'a handler': viaHandler,
  'a call after a timer': (context, w) => sleep(5).then(() => viaWrap(context, w)),
  'a call in a callback': (context, w) => new Promise((resolve) => setTimeout(() => resolve(viaGate(context, w)))),
  'a call from a queue that loses the async context': (context, w) => w.enqueue(() => viaWrap(context, w)),
  'calls side by side': async (context, w) => (await Promise.all([viaWrap(context, w), viaWrap(context, w)]))[1],
  'a call three deep': async (context, w) => {
    w.two ??= w.gate.wrap('two', (_, inner) => viaWrap(inner, w))
    w.one ??= w.gate.wrap('one', async (_, { principal }) => (await w.two(principal, 'q')).value)
    return (await w.one(context.principal, 'q')).value
  },
}

describe.each(Object.entries(ROUTES))('%s', (_, route) => {
  test.each(['misses', 'hits'])('that %s adds its sources to the outer answer', async (how) => {
    const w = nest(route)
    if (how === 'hits') await route({ principal: cat }, w)
    await w.outer(ann, 'q')
    // With no async context, a handler that finds its own principal is not known to run for the outer answer.
    const ids = TRACKED || route !== viaHandler ? { sourceIds: ['a', 'b'] } : { sourceIds: ['a'], guardIds: ['b'] }
    expect(w.last).toMatchObject({ ...ids, withheldIds: ['c'], stored: true, shared: true })
    expect(await w.outer(cat, 'q')).toMatchObject({ value: [['a'], ['b']], hit: true })
    expect(await w.outer(bob, 'q')).toMatchObject({ value: [['a'], []], hit: false })
    w.grants.cat = ['a', 'b', 'c']
    expect(await w.outer(cat, 'q')).toMatchObject({ value: [['a'], ['b', 'c']], hit: false })
  })

  test('has the outer answer ended by a revocation, under the default share', async () => {
    const w = nest(route, { share: 'principal' })
    expect(await w.outerHits(ann, ann)).toEqual([false, true])
    w.grants.ann = ['a']
    expect(await w.outer(ann, 'q')).toMatchObject({ value: [['a'], []], hit: false })
  })

  test("joins a handler's answer too", async () => {
    const w = nest()
    const origin = async (_, context) => Response.json([await context.filter(['a']), await route(context, w)])
    const handle = w.gate.handler(origin, { identify: (_, { env }) => env })
    const ask = async (who) => (await handle(request(who, { url: 'https://rag.test/outer' }), who)).text()
    expect([await ask(ann), await ask(cat), w.last.outcome]).toEqual(['[["a"],["b"]]', '[["a"],["b"]]', 'hit'])
    expect(await ask(bob)).toBe('[["a"],[]]')
  })
})

test('an inner call that waited for an identical one adds its sources', async () => {
  const [w, slow] = [nest(), deferred()]
  w.inInner = () => slow.promise
  const leader = w.inner(ann, 'q')
  await until(() => w.asked.length === 1)
  const outer = w.outer(ann, 'q')
  await until(() => w.asked.length === 2)
  await sleep(5)
  slow.resolve()
  await Promise.all([leader, outer])
  expect(w.events.filter((it) => it.coalesced)).toMatchObject([{ outcome: 'hit' }])
  expect(w.last).toMatchObject({ sourceIds: ['a', 'b'], withheldIds: ['c'], stored: true })
})

test('an outer answer needs no source of its own, and an inner call that names none adds none', async () => {
  const w = nest()
  const rewrite = w.gate.wrap('rewrite', (question) => question.trim())
  const ask = w.gate.wrap('ask', async (question, { principal }) =>
    w.inner(principal, (await rewrite(principal, question)).value),
  )
  await ask(ann, ' q')
  expect([w.last.sourceIds, (await ask(cat, ' q')).hit]).toEqual([['b'], true])
})

describe.each(['misses', 'hits'])('an inner call that %s', (how) => {
  async function prepared(inInner, options) {
    const w = nest(undefined, options)
    w.inInner = inInner
    if (how === 'hits') await w.inner(ann, 'q')
    return w
  }

  test.each([
    ['its privacy', ({ keepPrivate }) => keepPrivate(), 'tenant'],
    ['its privacy, among groups', ({ keepPrivate }) => keepPrivate(), 'groups'],
    ['that its withheld ids are unknown', ({ used }) => used(['b']), 'tenant'],
  ])('passes on %s', async (_, mark, share) => {
    const w = nest(undefined, { share })
    const [first, second] = [ann, cat].map((it) => ({ ...it, groups: ['staff'] }))
    w.inInner = mark
    if (how === 'hits') await w.inner(first, 'q')
    expect(await w.outerHits(first, first, second)).toEqual([false, true, false])
  })

  test('passes on its versions', async () => {
    const w = await prepared(undefined, { catalog: true })
    expect(await w.outerHits(ann, ann)).toEqual([false, true])
    w.documents.get('b').version = '2'
    expect([await w.outerHits(ann), w.last.reason]).toEqual([[false], 'source_changed'])
  })

  test('keeps out an outer answer whose copy of a source was edited since', async () => {
    const edited = async (context, w) => {
      await viaWrap(context, w)
      w.documents.get('b').version = '2'
      return null
    }
    const w = nest(edited, { catalog: true })
    if (how === 'hits') await w.inner(ann, 'q')
    await w.outer(ann, 'q')
    expect(w.last.notStored).toBe('source_changed')
  })

  test('passes on noStore', async () => {
    const w = await prepared(({ noStore }) => noStore())
    expect([await w.outerHits(ann, ann), w.last.notStored]).toEqual([[false, false], 'no_store'])
  })

  test('has its sources checked before the outer answer leaves', async () => {
    const w = nest(async (context, w) => {
      const ids = await viaWrap(context, w)
      w.grants.ann = ['a']
      return ids
    })
    if (how === 'hits') await w.inner(ann, 'q')
    await expect(w.outer(ann, 'q')).rejects.toEqual(coded('source_unreadable'))
  })
})

test('an outer answer expires no later than the entry that it was built on, at any depth', async () => {
  const w = nest(ROUTES['a call three deep'], { ttlSeconds: 10 })
  await w.inner(ann, 'q')
  w.time += 6000
  await w.outer(ann, 'q')
  w.time += 3999
  expect(await w.outerHits(ann)).toEqual([true])
  w.time += 1
  expect([await w.outerHits(ann), w.last.reason]).toEqual([[false], 'expired'])
})

describe('an inner handler', () => {
  const replying = (init, sent) =>
    nest(async ({ principal }, w) => {
      w.answerWith(() => new Response('text', init))
      return (await w.ask(principal, sent)).text
    })

  test('passes on its max-age and its privacy', async () => {
    const w = replying({ headers: { 'cache-control': 'private, max-age=5' } })
    expect(await w.outerHits(ann, ann, cat)).toEqual([false, true, false])
    w.time += 5000
    expect(await w.outerHits(ann)).toEqual([false])
  })

  test.each([
    ['says no-store', { headers: { 'cache-control': 'no-store' } }],
    ['fails', { status: 500 }],
    ['is bypassed for its history', {}, { body: '{"thread_id":"1"}' }],
  ])('that %s keeps the outer answer out of the cache', async (_, init, sent) => {
    const w = replying(init, sent)
    expect([await w.outerHits(ann, ann), w.last.notStored]).toEqual([[false, false], 'nested_failed'])
  })

  test("joins through Hono's own `app.request`, with the middleware on both routes", async () => {
    const w = nest()
    const app = new Hono().use(mayread(w.gate, { identify: (_, { env }) => env.who }))
    app.get('/search', async (c) => c.json(await c.var.mayread.filter(['b'])))
    app.get('/ask', async (c) => {
      await c.var.mayread.filter(['a'])
      return c.text(await (await app.request('/search', {}, c.env)).text())
    })
    const ask = async (who) => (await app.request('/ask', {}, { who })).text()
    expect([await ask(ann), await ask(cat), w.last.outcome, await ask(bob)]).toEqual(['["b"]', '["b"]', 'hit', '[]'])
  })
})

test("a wrapped function that uses the outer context's filter is guarded by it too", async () => {
  const w = nest(async (outer, w) => {
    const inner = w.gate.wrap('closure', async (_, { filter }) => [await filter(['a']), await outer.filter(['b'])])
    return (await inner(outer.principal, 'q')).value
  })
  await w.outer(ann, 'q')
  expect((await w.outer(bob, 'q')).value).toEqual([['a'], [['a'], []]])
})

describe('the outer answer is delivered and not stored after a call', () => {
  const other = world()
  const elsewhere = other.gate.wrap('inner', (_, { filter }) => filter(['b']))
  const sourceless = other.gate.wrap('sourceless', () => 1)

  test.each([
    ['on another gate', ({ principal }) => elsewhere(principal, 'q')],
    ['on another gate that names no source', ({ principal }) => sourceless(principal, 'q')],
    ["to another gate's filter", ({ principal }) => other.gate.filter(principal, ['b'])],
    ...(TRACKED
      ? [
          ['for another principal', (_, w) => w.inner(cat, 'q')],
          ['to filter for another principal', (_, w) => w.gate.filter(cat, ['b'])],
          ['for the same name in another tenant', (_, w) => w.inner({ ...ann, tenantId: 'other' }, 'q')],
          ['with more groups', (_, w) => w.inner({ ...ann, groups: ['admin'] }, 'q')],
          ['with other attributes', (_, w) => w.inner({ ...ann, attributes: { level: 9 } }, 'q')],
        ]
      : []),
  ])('%s', async (_, nested) => {
    const w = nest(nested)
    for (const _ of ['the inner call misses', 'it hits']) {
      expect([(await w.outer(ann, 'q')).hit, w.last.notStored]).toEqual([false, 'foreign_call'])
    }
  })

  test('whose filter failed, though the error was caught', async () => {
    const w = nest((context, w) => viaWrap(context, w).catch(() => 'fallback'))
    w.authorize = (_, ids) => (ids.includes('b') ? fail() : ids)
    expect([(await w.outer(ann, 'q')).value, w.last.notStored]).toEqual([[['a'], 'fallback'], 'filter_failed'])
  })

  test('whose fresh check could not be made', async () => {
    const w = nest((context, w) => viaWrap(context, w).catch(() => 'fallback'))
    w.inInner = () => {
      const { authorize } = w
      w.authorize = () => fail(Object.assign(w, { authorize }))
    }
    expect([(await w.outer(ann, 'q')).value, w.last.notStored]).toEqual([[['a'], 'fallback'], 'nested_failed'])
  })
})

test.each([
  ['threw', (context, w) => viaWrap(context, Object.assign(w, { inInner: fail }))],
  ...(TRACKED
    ? [
        ['had a malformed principal', (_, w) => w.inner({ tenantId: 'acme' }, 'q')],
        ['gave filter a malformed principal', (_, w) => w.gate.filter({}, ['b'])],
        ['got 401', async (_, w) => (await w.ask(null)).status],
      ]
    : []),
])('an answer that went on without an inner call that %s is not stored', async (_, nested) => {
  const w = nest((context, w) => nested(context, w).catch(() => 'fallback'))
  expect([await w.outerHits(ann, ann), w.last.notStored]).toEqual([[false, false], 'nested_failed'])
})

test.each([
  [403, 'source_unreadable', ({ used }) => used(['d'])],
  [502, 'invalid_receipt', ({ used }) => used('d')],
])('a handler that lets the block of an inner call through gives %i', async (status, reason, inInner) => {
  const w = Object.assign(nest(), { inInner })
  w.answerWith((context) => viaWrap(context, w))
  expect([(await w.ask()).status, w.last.outcome, w.last.reason]).toEqual([status, 'blocked', reason])
})

test(`a request to another gate's handler ${TRACKED ? 'keeps the outer answer out' : 'is not seen'}`, async () => {
  const [w, other] = [world(), world()]
  w.answerWith(async ({ principal }) => new Response((await other.ask(principal)).text))
  expect([await w.hits(ann, ann), w.last.notStored]).toEqual(
    TRACKED ? [[false, false], 'foreign_call'] : [[false, true], undefined],
  )
})

test('an inner call does not wait for the identical one that it runs for', async () => {
  const w = world({ timeoutMs: 600_000 })
  const ask = w.gate.wrap('ask', async (input, { principal, filter, env }) =>
    env ? filter(['a']) : (await ask(principal, input, { env: 'inner' })).value,
  )
  expect(await ask(ann, 'q')).toMatchObject({ value: ['a'], hit: false })
})

test('a source that an inner call names after both have ended retracts both', async () => {
  const w = nest()
  w.inInner = (context) => Object.assign(w, { context })
  await w.outer(ann, 'q')
  w.context.used(['d'])
  await until(() => w.last.notStored === 'receipt_late')
  w.inInner = undefined
  expect([(await w.inner(cat, 'q')).hit, ...(await w.outerHits(cat))]).toEqual([false, false])
})

test('an inner call that forgot to filter blocks the outer answer, even if that catches the error', async () => {
  const w = nest((context, w) => viaWrap(context, w).catch(() => 'text that came by another way'))
  w.inInner = ({ used }) => used(['d'])
  await expect(w.outer(ann, 'q')).rejects.toEqual(coded('source_unreadable'))
})

test('a stream that does its work when it is read still joins, past the limit too', async () => {
  const w = nest(undefined, { limits: { answerBytes: 10 } })
  w.inInner = ({ used }) => used(['d'])
  w.answerWith(({ principal }) => {
    async function* chunks() {
      yield 'x'.repeat(20)
      yield 'y'
      await w.inner(principal, 'q').catch(() => {})
      yield 'secret'
    }
    const [source, encoder] = [chunks(), new TextEncoder()]
    const pull = async (controller) => controller.enqueue(encoder.encode((await source.next()).value))
    return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }))
  })
  expect(await drain(await w.send(ann))).toEqual({ text: `${'x'.repeat(20)}y`, error: coded('source_unreadable') })
})

test('in shadow mode, the receipts that are compared have the inner sources', async () => {
  const w = nest(undefined, { mode: 'shadow' })
  await w.outerHits(ann, cat)
  expect(w.last).toMatchObject({ outcome: 'hit', receiptMatched: true, sourceIds: ['a', 'b'] })
})

test('work that an answer leaves running is no part of a later one', async () => {
  const go = deferred()
  const w = nest((_, w) => {
    w.background = go.promise.then(() => w.inner(cat, 'q'))
    return null
  })
  await w.outer(ann, 'q')
  go.resolve()
  await w.background
  expect([w.last.sourceIds, await w.outerHits(ann)]).toEqual([['b'], [true]])
})

test('100 people who call a wrapped function at once make one call to its origin', async () => {
  const w = nest()
  const results = await Promise.all(
    Array.from({ length: 100 }, (_, n) => w.inner({ ...ann, principalId: `${n}` }, 'q')),
  )
  expect(results.filter(({ hit }) => !hit)).toHaveLength(1)
})

describe('calls that run side by side', () => {
  /** Ann's answer on `a` is being made while `beside` runs from start to end. Gives her decision. */
  async function whileOpen(beside, through) {
    const [w, slow] = [nest(() => slow.promise), deferred()]
    w.origin = async (request, { filter, used }) => {
      const ids = await request.json()
      if (ids[0] === 'a') await filter(ids).then(() => slow.promise)
      else used(ids)
      return new Response('text')
    }
    const open = through === 'wrap' ? w.outer(ann, 'q') : w.ask(ann, { body: '["a"]' })
    await until(() => w.asked.length === 1)
    await beside(w)
    slow.resolve(null)
    await open
    return w.last
  }

  test(`on one route ${TRACKED ? 'stay apart' : 'guard each other'}`, async () => {
    const decision = await whileOpen((w) => w.ask(ann, { body: '["b"]' }), 'handler')
    expect(decision).toMatchObject({ stored: true, sourceIds: ['a'], guardIds: TRACKED ? [] : ['b'] })
  })

  describe.each(['wrap', 'handler'])('leave an answer of %s', (through) => {
    test("guarded by their sources, if they are the same person's calls of another function", async () => {
      const decision = await whileOpen((w) => w.inner(ann, 'q'), through)
      expect(decision).toMatchObject({ stored: true, sourceIds: ['a'], guardIds: ['b'] })
    })

    test("stored, if they are another's wrapped calls", async () => {
      const decision = await whileOpen((w) => w.inner(cat, 'q'), through)
      expect(decision).toMatchObject({ stored: true, sourceIds: ['a'], guardIds: [] })
    })

    test("stored, if they are another's requests", async () => {
      const decision = await whileOpen((w) => w.ask(cat, { body: '["b"]' }), through)
      expect(decision).toMatchObject({ stored: true, sourceIds: ['a'] })
    })

    test('delivered, if they are requests that are blocked', async () => {
      expect((await whileOpen((w) => w.ask(ann, { body: '["d"]' }), through)).outcome).toBe('miss')
    })
  })
})

test('an answer that did not wait for an inner call is not stored', async () => {
  const [named, slow] = [deferred(), deferred()]
  const w = nest((context, w) => Promise.race([viaWrap(context, w), named.promise]))
  w.inInner = () => named.resolve('gave up') ?? slow.promise
  await w.outer(ann, 'q')
  expect([w.last.notStored, w.last.sourceIds]).toEqual(['filter_failed', ['a', 'b']])
  slow.resolve()
  await until(() => w.events.length === 2)
})

test('an authorizer that asks another gate is no part of the answer', async () => {
  const other = world()
  const w = nest()
  w.authorize = (principal, ids) => other.gate.filter(principal, ids)
  expect(await w.outerHits(ann, ann)).toEqual([false, true])
})

test('more than 1,024 answers at once are all stored', async () => {
  const [w, slow] = [world({ timeoutMs: 600_000 }), deferred()]
  w.answerWith(() => slow.promise.then(() => new Response('text')))
  const asking = Array.from({ length: 1030 }, (_, n) => w.ask({ ...ann, principalId: `${n}` }))
  await until(() => w.asked.length === 1030)
  slow.resolve()
  await Promise.all(asking)
  expect(w.events.flatMap(({ notStored }) => notStored ?? [])).toEqual([])
})

test.each([
  ['names history that the server holds', { thread_id: 't' }, 'from earlier turns'],
  ['gives a value that is too long to be judged', 'q', { text: 'x'.repeat(200), finishReason: 'length' }],
])('an answer is not stored if a wrapped function inside it %s', async (_, input, value) => {
  const w = nest(async ({ principal }) => (await inner(principal, input)).hit, { limits: { answerBytes: 100 } })
  const inner = w.gate.wrap('inner', () => value)
  expect([await w.outerHits(ann, ann), w.last.notStored]).toEqual([[false, false], 'nested_failed'])
})

describe('an answer that goes on after an inner call that would have hit is not stored, if that call', () => {
  function withStream(nested) {
    const w = nest((context) => nested(context, w))
    w.chunks = w.gate.stream('chunks', async function* (_, { filter, complete }) {
      await filter(['b'])
      yield* 'abcdefghij'
      complete()
    })
    return w
  }
  const takeThree =
    (stop) =>
    async ({ principal }, w) => {
      const [caller, taken] = [new AbortController(), []]
      try {
        for await (const chunk of (await w.chunks(principal, 'q', { signal: caller.signal })).chunks) {
          if (taken.push(chunk) === 3 && stop(caller)) break
        }
      } catch {}
      return taken
    }
  const caught =
    (options) =>
    ({ principal }, w) =>
      w.inner(principal, 'q', options).catch(() => 'fallback')

  test.each([
    ['was aborted halfway', takeThree((caller) => caller.abort()), ['a', 'b', 'c']],
    ['was left halfway', takeThree(() => true), ['a', 'b', 'c']],
    ['was aborted before it began', caught({ signal: AbortSignal.abort() }), 'fallback'],
    ['had a wrong option', caught({ singal: 1 }), 'fallback'],
  ])('%s', async (_, nested, got) => {
    const w = withStream(nested)
    await Array.fromAsync((await w.chunks(ann, 'q')).chunks)
    await w.inner(ann, 'q')
    for (const _ of [1, 2]) expect(await w.outer(ann, 'q')).toMatchObject({ value: [['a'], got], hit: false })
  })

  test('and is stored if it read all of it', async () => {
    const w = withStream(takeThree(() => false))
    expect([await w.outerHits(ann, cat), (await w.outer(ann, 'other')).entryId]).toEqual([
      [false, true],
      expect.any(String),
    ])
  })
})
