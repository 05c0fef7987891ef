import * as fc from 'fast-check'
import { MayreadError } from 'mayread'
import { describe, expect, test } from 'vitest'
import { ADAPTERS, adapter, withMock } from '../../support/authorizer.js'
import { ENGINES } from '../../support/engines.js'
import { ann, bob, coded, deferred, fail, until, world } from '../../support/world.js'

const numbered = (length) => Array.from({ length }, (_, n) => `doc-${n}`)
const cannotTell = (words) => coded('authorizer_failed', words)

/** Holds each reply back until the test lets it go, or its request is aborted. */
function holdReplies(engine) {
  const held = []
  engine.respond = (reply, { signal }) => {
    const { promise, resolve, reject } = deferred()
    signal.addEventListener('abort', () => reject(signal.reason))
    held.push((instead) => resolve(instead ?? reply))
    return promise
  }
  return held
}

const pause = () => new Promise((resolve) => setTimeout(resolve, 20))

describe.each(Object.keys(ADAPTERS))('%s', (name) => {
  const { verb } = ENGINES[name]

  describe('decisions', () => {
    test('gives the allowed ids, and asks anew each time', async () => {
      const { engine, ask } = withMock(name)
      expect(await ask()).toEqual(['a', 'c'])
      expect(await ask(undefined, bob)).toEqual([])
      engine.grants.clear()
      expect(await ask()).toEqual([])
    })

    test('may be called without a signal', async () => {
      expect(await withMock(name).authorize(ann, ['a', 'b'])).toEqual(['a'])
    })

    test('no ids make no request, and a repeated id is asked about once', async () => {
      const { engine, ask } = withMock(name)
      expect([await ask([]), await ask(['a', 'a', 'b', 'a'])]).toEqual([[], ['a']])
      expect(engine.requests.map(({ checks }) => checks.length)).toEqual([2])
    })

    test('ids that objects inherit get the verdict of the engine', async () => {
      const { engine, ask } = withMock(name)
      engine.grant('acme/ann', 'acme/__proto__')
      expect(await ask(['constructor', '__proto__', 'toString', '0'])).toEqual(['__proto__'])
    })

    test('behind the gate, a revocation or an outage stops a hit', async () => {
      const { engine, authorize } = withMock(name)
      const w = world({ authorize, timeoutMs: 60_000 })
      expect(await w.hits(ann, ann)).toEqual([false, true])
      engine.respond = () => new Response('the words of the engine', { status: 500 })
      expect((await w.ask()).status).toBe(503)
      expect(w.last.detail).toBe(`authorize failed: ${name}: the reply has the status 500`)
      engine.respond = (reply) => reply
      expect(await w.hits(ann)).toEqual([true])
      engine.grants.clear()
      expect(JSON.parse((await w.ask()).text).sources).toEqual([])
    })
  })

  describe('tenants', () => {
    test('the same principal and document ids in another tenant get nothing', async () => {
      const { engine, ask } = withMock(name)
      const other = { tenantId: 'other', principalId: 'ann' }
      expect(await ask(['a', 'acme/a'], other)).toEqual([])
      expect(engine.requests[0].checks[0]).toBe(`user:other/ann ${verb} document:other/a`)
    })

    test('a tenant id with a slash cannot pass for another tenant', async () => {
      const { engine, ask } = withMock(name)
      engine.grant('acme/eu/ann', 'acme/eu/a')
      expect(await ask(['eu/a'], { tenantId: 'acme', principalId: 'eu/ann' })).toEqual(['eu/a'])
      await expect(ask(['a'], { tenantId: 'acme/eu', principalId: 'ann' })).rejects.toEqual(cannotTell('tenant id'))
    })

    test('mappings that give their own ids take any tenant', async () => {
      const { engine, ask } = withMock(name, { subject: (it) => ({ id: it.principalId }), resource: (id) => ({ id }) })
      engine.grant('ann', 'b')
      expect(await ask(undefined, { ...ann, tenantId: 'https://acme.example/' })).toEqual(['b'])
    })

    test('mapping the types alone keeps the tenant in the ids', async () => {
      const { engine, ask } = withMock(name, {
        subject: () => ({ type: 'person' }),
        resource: () => ({ type: 'file' }),
      })
      await ask(['a'])
      expect(engine.requests[0].checks).toEqual([`person:acme/ann ${verb} file:acme/a`])
    })
  })

  describe('ids that the engine cannot represent', () => {
    const unfit = {
      authzen: ['\ud800'],
      openfga: ['\ud800', 'a b', 'a:b', 'a#viewer', 'a\n', 'a\t', '\u0085', 'x'.repeat(243)],
      spicedb: ['\ud800', 'a b', 'a:b', 'a.pdf', 'a@b', '*', 'é', 'a\n', 'x'.repeat(1020)],
    }[name]
    const fit = {
      authzen: ['\ufffd', 'a b:#*"\\', 'x'.repeat(1024)],
      openfga: ['\ufffd', 'a.pdf', 'a@b', 'x'.repeat(242), '😀'.repeat(242)],
      spicedb: ['A-z_0/9|=+', 'x'.repeat(1019)],
    }[name]

    test('are denied unasked, and change nothing for the others', async () => {
      const { engine, ask } = withMock(name)
      engine.grant('acme/ann', ...[...fit, ...unfit].map((id) => `acme/${id}`))
      expect(await ask(['a', ...unfit, 'b', ...fit])).toEqual(['a', ...fit])
      expect(await ask(unfit)).toEqual([])
      expect(engine.requests.map(({ checks }) => checks.length)).toEqual([2 + fit.length])
    })

    test('never borrow the grant of another id', async () => {
      const { engine, ask } = withMock(name)
      const unit = fc.constantFrom(...'aA0_-=/|+.@:#*% \n\u00a0é\ufffd😀', '\ud800', '\udc00', 'e\u0301', '%20', '=2E')
      const ids = fc.uniqueArray(fc.string({ unit, minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 80 })
      await fc.assert(
        fc.asyncProperty(ids, async ([granted, ...others]) => {
          engine.grants.clear()
          engine.grant('acme/ann', `acme/${granted}`, 'acme/plain')
          expect((await ask([...others, granted, 'plain'])).filter((id) => id !== granted)).toEqual(['plain'])
        }),
      )
    })

    test.each([...unfit.slice(0, -1), ''])('the principal %j is an error, not a denial', async (id) => {
      const { engine, ask } = withMock(name, { subject: () => ({ id }) })
      await expect(ask()).rejects.toEqual(cannotTell("cannot represent the subject's id"))
      expect(engine.requests).toEqual([])
    })
  })

  describe('batches', () => {
    test('the default size fits the engine', async () => {
      const { engine, ask } = withMock(name)
      const ids = numbered(1024)
      const allowed = ids.filter((_, n) => n % 7 === 0)
      engine.grant('acme/ann', ...allowed.map((id) => `acme/${id}`))
      expect(await ask(ids)).toEqual(allowed)
      expect(engine.requests.length).toBe(name === 'spicedb' ? 5 : 21)
    })

    test.each([0, 1, 2])('128 ids take three requests of 50, and if number %i fails, nothing is known', async (n) => {
      const { engine, ask } = withMock(name, { batchSize: 50 })
      await ask(numbered(128))
      expect(engine.requests.splice(0).map(({ checks }) => checks.length)).toEqual([50, 50, 28])
      engine.respond = (reply, request) => (request === engine.requests[n] ? new Response('', { status: 503 }) : reply)
      await expect(ask(numbered(128))).rejects.toEqual(cannotTell('status 503'))
    })

    test.each([
      [undefined, 4],
      [1, 1],
      [7, 7],
    ])('with concurrency %s, %i requests are under way at most', async (concurrency, most) => {
      const { engine, ask } = withMock(name, { batchSize: 1, concurrency })
      engine.grant('acme/ann', 'acme/doc-2', 'acme/doc-9')
      const held = holdReplies(engine)
      const asking = ask(numbered(10))
      for (let left = 10; left > 0; left--) {
        await until(() => held.length >= Math.min(most, left))
        await pause()
        expect(held.length).toBe(Math.min(most, left))
        held.pop()()
      }
      expect(await asking).toEqual(['doc-2', 'doc-9'])
    })

    test('a failure cancels the requests under way, and no more are sent', async () => {
      const { engine, ask } = withMock(name, { batchSize: 1 })
      const held = holdReplies(engine)
      const asking = ask(numbered(10))
      await until(() => held.length === 4)
      held[1](new Response('', { status: 429 }))
      await expect(asking).rejects.toEqual(cannotTell('status 429'))
      await pause()
      expect(engine.requests.map(({ signal }) => signal.aborted)).toEqual([true, true, true, true])
    })

    test('an abort cancels the requests under way, and no more are sent', async () => {
      const { engine, ask } = withMock(name, { batchSize: 1 })
      const held = holdReplies(engine)
      const controller = new AbortController()
      const asking = ask(numbered(10), ann, { signal: controller.signal })
      await until(() => held.length === 4)
      controller.abort()
      await expect(asking).rejects.toEqual(coded('aborted'))
      await expect(ask(['a'], ann, { signal: controller.signal })).rejects.toEqual(coded('aborted'))
      await pause()
      expect(engine.requests.map(({ signal }) => signal.aborted)).toEqual([true, true, true, true])
    })
  })

  describe('unclear replies', () => {
    test.each([201, 202, 400, 401, 403, 404, 429, 500])('a right body under the status %i', async (status) => {
      const { engine, ask } = withMock(name)
      engine.respond = (reply) => Response.json(reply, { status })
      await expect(ask()).rejects.toEqual(cannotTell(`status ${status}`))
    })

    test.each([
      '',
      '<html>',
      'null',
      'true',
      '"abc"',
      '[]',
      '{}',
      '{"decision":true}',
      '{"allowed":true}',
      '{"result":',
    ])('the body %j', async (body) => {
      const { engine, ask } = withMock(name)
      engine.respond = () => new Response(body)
      await expect(ask()).rejects.toEqual(cannotTell(`${name}: the reply`))
    })

    test('a request that fails is a MayreadError with its cause', async () => {
      const { engine, ask } = withMock(name)
      engine.respond = fail
      const error = await ask().catch((it) => it)
      expect([error instanceof MayreadError, error.code, error.cause.message]).toEqual([
        true,
        'authorizer_failed',
        'down',
      ])
    })
  })

  describe('mappings', () => {
    test('may be async, and get the principal and env', async () => {
      const { engine, ask } = withMock(name, {
        subject: async ({ principalId }, { env }) => ({ id: `${env}-${principalId}` }),
        resource: async (id, { tenantId }, { env }) => ({ id: `${env}-${tenantId}-${id}` }),
      })
      engine.grant('eu-ann', 'eu-acme-b')
      expect(await ask(undefined, ann, { env: 'eu' })).toEqual(['b'])
    })

    test('null denies a document unasked', async () => {
      const { engine, ask } = withMock(name, { resource: (id) => (id === 'a' ? null : {}) })
      expect([await ask(), engine.requests[0].checks.length]).toEqual([['c'], 2])
    })

    test('ids that map to one resource share one check', async () => {
      const { engine, ask } = withMock(name, { resource: (id) => ({ id: `acme/${id[0]}` }) })
      expect([await ask(['a1', 'b1', 'a2', 'b2']), engine.requests[0].checks.length]).toEqual([['a1', 'a2'], 2])
    })

    test('resources of two types with one id get their own verdicts', async () => {
      const { ask } = withMock(name, { resource: (type) => ({ type, id: 'acme/a' }) })
      expect(await ask(['document', 'folder'])).toEqual(['document'])
      expect(await ask(['folder', 'document'])).toEqual(['document'])
    })

    test.each(
      ['subject', 'resource'].flatMap((option) =>
        [undefined, 'user:ann', { id: undefined }, { id: 7 }, { type: '' }, { ID: 'a' }].map((it) => [option, it]),
      ),
    )('a %s that gives %o is an error, and not the default', async (option, value) => {
      const { engine, ask } = withMock(name, { [option]: () => value })
      await expect(ask()).rejects.toEqual(cannotTell(`${option} must give an object`))
      expect(engine.requests).toEqual([])
    })

    test.each(['subject', 'resource', 'context', 'token'])('a %s that throws is named', async (option) => {
      await expect(withMock(name, { [option]: fail }).ask()).rejects.toEqual(cannotTell(`${name}: ${option} threw`))
    })

    test.each([new Set(['eu']), new Map(), Number.NaN])('%o in a context is refused, not emptied', async (value) => {
      await expect(withMock(name, { context: () => ({ value }) }).ask()).rejects.toEqual(cannotTell('must be JSON'))
    })
  })

  describe('options', () => {
    test('url may have a path, and settings may have stray white space', async () => {
      const { engine, ask } = withMock(name, {
        url: ' https://engine.test/pdp/\r\n',
        token: '\ufeffsesame\r\n',
        headers: { 'X-Api-Key': '\ufeff key\n' },
      })
      expect(await ask()).toEqual(['a', 'c'])
      const [{ url, headers }] = engine.requests
      expect(url).toMatch(/^https:\/\/engine\.test\/pdp\/\w/)
      expect(Object.fromEntries(headers)).toEqual({
        authorization: 'Bearer sesame',
        'content-type': 'application/json',
        'x-api-key': 'key',
      })
    })

    test('a token function is called once for each decision', async () => {
      let calls = 0
      const { engine, ask } = withMock(name, { batchSize: 2, token: async ({ env }) => `${env}-${++calls}` })
      await ask(undefined, ann, { env: 'x' })
      await ask(['a'], ann, { env: 'y' })
      const sent = engine.requests.map(({ headers }) => headers.get('authorization'))
      expect(sent).toEqual(['Bearer x-1', 'Bearer x-1', 'Bearer y-2'])
    })

    test.each([undefined, '', 'sesame\r\nx-admin: 1'])('a token function that gives %j is named', async (token) => {
      const error = await withMock(name, { token: () => token })
        .ask()
        .catch((it) => it)
      expect(error).toEqual(cannotTell('token must give'))
      expect(error.message).not.toContain('sesame')
    })

    test.each([
      ['url', undefined],
      ['url', 'engine.test:8080'],
      ['url', 'https://ann:sesame@engine.test'],
      ['url', 'https://engine.test/?key=1'],
      ['token', ' '],
      ['token', 'a\nb'],
      ['headers', { 'a b': 'c' }],
      ['headers', { a: undefined }],
      ['headers', new Map([['a', 'b']])],
      ['subject', 'user'],
      ['resource', {}],
      ['context', {}],
      ['batchSize', 0],
      ['batchSize', '50'],
      ['concurrency', 1.5],
      ['baseUrl', 'https://engine.test'],
    ])('a wrong %s (%j) is named', (option, value) => {
      expect(() => adapter(name, { [option]: value })).toThrow(coded('invalid_option', option))
    })
  })
})
