import * as main from 'mayread'
import * as core from 'mayread/core'
import { expect, test } from 'vitest'
import { coded, mapStore, SECRET } from '../../support/world.js'

const { createGate, MayreadError, proxyTo } = main
const authorize = () => []

test('the package exports what the manual names, and no more', () => {
  expect(Object.keys(main).sort()).toEqual(['MayreadError', 'createGate', 'proxyTo'])
  expect(Object.keys(core).sort()).toEqual([
    'authorizeIds',
    'cacheKey',
    'getAuthorized',
    'put',
    'queryDigest',
    'runQuery',
  ])
})

test('errors of the core and of the gate are one class', () => {
  for (const call of [() => core.queryDigest(''), () => createGate()]) expect(call).toThrow(MayreadError)
})

test.each([
  [{ authorize: undefined }, 'authorize'],
  [{ ttl: 5 }, '"ttl"'],
  [{ ttlSeconds: '300' }, 'ttlSeconds'],
  [{ ttlSeconds: -1 }, 'ttlSeconds'],
  [{ ttlSeconds: Number.NaN }, 'ttlSeconds'],
  [{ ttlSeconds: 1e308 }, 'ttlSeconds'],
  [{ share: 'Tenant' }, "share must be one of 'principal', 'groups', 'tenant'"],
  [{ mode: 'audit' }, 'mode'],
  [{ catalog: new Map() }, 'catalog'],
  [{ revisions: 'v1' }, 'revisions'],
  [{ revisions: null }, 'revisions'],
  [{ revisions: { policy: '1' } }, '"policy"'],
  [{ revisions: { policyRevision: 1 } }, 'revisions.policyRevision'],
  [{ store: mapStore() }, 'secret'],
  [{ store: {}, secret: SECRET }, 'store'],
  [{ store: mapStore(), secret: 'short'.padEnd(40) }, 'secret'],
  [{ store: mapStore(), secret: [] }, 'secret'],
  [{ store: mapStore(), secret: [SECRET, undefined] }, 'secret'],
  [{ timeoutMs: 0 }, 'timeoutMs'],
  [{ limits: { answerbytes: 1 } }, '"answerbytes"'],
  [{ limits: { memoryBytes: '1MB' } }, 'memoryBytes'],
  [{ checkFresh: 'false' }, 'checkFresh'],
  [{ onDecision: console }, 'onDecision'],
  [{ now: 5 }, 'now'],
])('a bad gate option throws at creation and is named (%#)', (options, words) => {
  expect(() => createGate({ authorize, ...options })).toThrow(coded('invalid_option', words))
})

test.each([
  [(gate) => gate.handler(undefined, { identify() {} }), 'origin'],
  [(gate) => gate.handler(() => {}), 'options'],
  [(gate) => gate.handler(() => {}, {}), 'identify'],
  [(gate) => gate.handler(() => {}, { identify() {}, vary: 'accept-language' }), 'vary'],
  [(gate) => gate.handler(() => {}, { identify() {}, vary: ['a, b'] }), 'vary'],
  [(gate) => gate.handler(() => {}, { identify() {}, vary: ['*'] }), 'vary'],
  [(gate) => gate.handler(() => {}, { identify() {}, ignore: 'session_id' }), 'ignore'],
  [(gate) => gate.handler(() => {}, { identify() {}, ignore: [' '] }), 'ignore'],
  [(gate) => gate.wrap('', () => {}), 'name'],
  [(gate) => gate.wrap('answer'), 'compute'],
  [() => proxyTo('origin.test'), 'url'],
  [() => proxyTo('file:///etc'), 'url'],
  [() => proxyTo('https://user:password@origin.test'), 'url'],
  [() => proxyTo('https://origin.test/?key=1'), 'url'],
])('a bad argument throws at creation and is named (%#)', (create, words) => {
  expect(() => create(createGate({ authorize }))).toThrow(coded('invalid_option', words))
})
