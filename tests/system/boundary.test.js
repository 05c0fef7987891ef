// Holds the TypeScript types that `src/wasm` declares to the values that its exports really give.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { namesPin, pinFields } from '../../www/adapters/for-proxy.ts'
import { authorizeIds, cacheKey, getAuthorized, put, queryDigest, runQuery } from '../../www/harness/core.ts'
import { QUESTIONS } from '../support/assistant.js'
import { execute, ROOT, tool } from '../support/consumer.js'
import { play, READERS } from '../support/history.js'
import { ann, bob, world } from '../support/world.js'

const GENERATED = join(ROOT, 'www/harness/wasm/generated/mayread')
const DECLARED = readFileSync(`${GENERATED}.d.ts`, 'utf8').split('export type InitInput')[0]
const EXPORTS = Array.from(DECLARED.matchAll(/^export function ([a-z]\w+)/gm), ([, name]) => name)

/** An export's name -> its results, as TypeScript expressions. */
const results = vi.hoisted(() => new Map())

vi.mock('mayread', () => import('../../www/harness/index.ts'))
vi.mock('../../www/harness/wasm/generated/mayread_bg.wasm', async () => ({
  default: (await import('node:fs')).readFileSync('www/harness/wasm/generated/mayread_bg.wasm'),
}))
vi.mock('../../www/harness/wasm/generated/mayread.js', async (original) => {
  const recorded =
    (name, rule) =>
    (...args) => {
      const result = rule(...args)
      results.set(name, (results.get(name) ?? new Set()).add(literal(result)))
      return result
    }
  const { initSync, ...rules } = await original()
  return { initSync, ...Object.fromEntries(Object.entries(rules).map(([name, rule]) => [name, recorded(name, rule)])) }
})

/** Numbers, keys and random ids lose their values, so that few results differ. */
function literal(value) {
  if (value instanceof Uint8Array) return 'new Uint8Array()'
  if (Array.isArray(value)) return `[${value.map(literal)}]`
  if (typeof value === 'number') return '0'
  if (typeof value !== 'object' || value === null) return `${JSON.stringify(value)}`.replace(/[\da-f]{16,}/, '')
  return `{ ${Object.entries(value).map(([name, field]) => `${name}: ${literal(field)}`)} }`
}

async function useCore() {
  const scope = { ...ann, policyRevision: 'p', corpusRevision: 'c', retrievalProfile: 'r' }
  const store = new Map()
  put(store, scope, queryDigest('q'), cacheKey(scope, 'q'), ['a'], 0, 60)
  for (const allowed of [['a'], []]) getAuthorized(store, scope, queryDigest('q'), allowed, 1)
  const document = { documentId: 'a', tenantId: 'acme', text: 'text' }
  const policy = new Map([['acme', new Map([['ann', new Set(['a'])]])]])
  const access = { auth: ann, catalog: new Map([['a', document]]), policy }
  authorizeIds(['a'], access)
  for (const query of ['q', '']) await runQuery(query, ['a'], { ...access, load: () => document, rerank: () => [] })
}

async function useHttp() {
  const w = world({ catalog: true, revisions: {}, share: 'tenant' })
  w.grants.bob = ['a']
  await w.hits(ann, ann, bob)
  await w.gate.wrap('ask', () => ({ chatId: 1 }))(ann, 'q')
  await w.ask(ann, { headers: { 'x-session-id': '1' } })
  await w.ask(ann, { body: '{"chat_id":1}' })
  w.answerWith((context) => Response.json(Object.assign(w, { context }).calls))
  await w.ask(ann, { body: 'late' })
  w.context.noStore()
  const sent = [{ 'cache-control': 'private, max-age=9' }, { vary: '*' }, { trailer: 'mayread-receipt' }, {}]
  for (const [n, headers] of sent.entries()) {
    w.answerWith(() => Response.json(n < 3 ? {} : { thread_id: 1 }, { headers }))
    await w.ask(ann, { body: `${n}` })
  }
}

async function useReceipts() {
  const w = world()
  w.route({ receipt: () => undefined })
  const follows = { 'mayread-receipt': 'follows', 'content-type': 'application/x-ndjson' }
  for (const [body, more] of [
    ['{}\n{"mayread_receipt":{}}\n{"mayread_receipt":\n'],
    ['{"a'],
    ['', { 'content-encoding': 'br' }],
  ]) {
    w.answerWith(() => new Response(body, { headers: { ...follows, ...more } }))
    await w.ask().catch(() => {})
  }
  for (const body of ['{}', '[]']) pinFields(new TextEncoder().encode(body), '{"a":1}')
  namesPin(['a'], '{"a":1}')
}

async function useMatching() {
  const w = world({ share: 'tenant', explain: true })
  w.route({ match: 'wording' })
  w.candidates = Array.from({ length: 10 }, (_, n) => `${n}`)
  w.authorize = ({ principalId }) => [principalId[0]]
  for (const principalId of [...w.candidates, '9 too']) await w.ask({ ...ann, principalId })
  await w.ask(ann, { body: '{}' })
}

async function useCoalescing() {
  const w = world({ share: 'tenant' })
  w.grants.bob = ['a']
  await Promise.all([w.ask(ann), w.ask(bob)])
}

async function useGate() {
  const reader = fc.constantFrom(...READERS)
  const step = (type, fields) => fc.record({ type: fc.constant(type), ...fields })
  const ask = step('ask', { reader, question: fc.nat(QUESTIONS.length - 1) })
  const others = fc.oneof(step('revoke', { reader, id: fc.constant('g') }), step('mode', { shadow: fc.boolean() }))
  const steps = await fc.sample(fc.oneof(ask, ask, ask, others), { seed: 1, numRuns: 200 })
  const purge = { type: 'purge', reader: READERS[0] }
  return play({ share: 'tenant', sealed: true, through: 'stream', matching: 'similar' }, [...steps, purge], {})
}

beforeAll(async () => {
  for (const use of [useCore, useHttp, useReceipts, useMatching, useCoalescing, useGate]) await use()
})

async function compile(lines) {
  const folder = mkdtempSync(join(ROOT, '.target/boundary-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  writeFileSync(join(folder, 'results.ts'), [`import type * as rules from '${GENERATED}.js'`, ...lines].join('\n'))
  const options = ['--ignoreConfig', '--noEmit', '--strict', '--exactOptionalPropertyTypes', '--module', 'preserve']
  return (await execute(tool('tsc'), [...options, join(folder, 'results.ts')])).stdout
}

const claim = (name, result) => `;(): ReturnType<typeof rules.${name}> => (${result})`

test('each export gives what it declares, and no field besides', async () => {
  expect([...results.keys()].sort()).toEqual(EXPORTS.toSorted())
  expect(await compile([...results].flatMap(([name, seen]) => [...seen].map((it) => claim(name, it))))).toBe('')
})

test('a result with a field that is not declared would be found out', async () => {
  const [keys] = results.get('storeKeys')
  await expect(compile([claim('storeKeys', keys.replace('{', '{ more: 0,'))])).rejects.toThrow("'more' does not exist")
})

test('no parameter or result is declared as any', () => {
  expect(DECLARED.replace(/\/\*\*[\s\S]*?\*\//g, '')).not.toMatch(/\bany\b/)
})

test('the tests that wasm-pack runs call every export', () => {
  const tests = ['core_api', 'gate', 'http', 'matching'].map((name) =>
    readFileSync(join(ROOT, `tests/wasm/${name}.rs`), 'utf8'),
  )
  const inRust = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)
  expect(EXPORTS.filter((name) => !new RegExp(`\\b${inRust(name)}\\(`).test(tests.join()))).toEqual([])
})
