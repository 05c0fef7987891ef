import { expect, test } from 'vitest'
import { ann, bob, world } from '../../support/world.js'

const json = (body, more) => ({ body: JSON.stringify(body), ...more })
const chat = (id) => json({ messages: [{ id, role: 'user', parts: [{ type: 'text', text: 'pay' }] }] })
const PAY = json({ q: 'pay' })

async function differs(first, second, { reader = ann, gate, route } = {}) {
  const w = world({ explain: true, ...gate })
  w.route(route)
  await w.ask(ann, first)
  await w.ask(ann, json({ q: 'another question' }))
  await w.ask(reader, second)
  expect(w.last.outcome).toBe('miss')
  return w.last.nearMiss?.differs
}

test.each([
  [chat('1'), chat('2'), ['body.messages.id']],
  [PAY, json({ q: 'Pay?' }), ['wording']],
  [PAY, { body: '{ "q": "pay" }' }, ['wording']],
  [PAY, json({ q: 'pay', meta: { at: 1 } }), ['body.meta', 'body.meta.at']],
  [json({ q: 'pay', meta: { at: 1 } }), json({ q: 'pay', meta: { at: 2 } }), ['body.meta.at']],
  [PAY, { ...PAY, url: 'https://other.test/ask' }, ['host']],
  [PAY, { ...PAY, url: 'https://rag.test/ask?t=1' }, ['query.t']],
  [PAY, { ...PAY, headers: { accept: 'text/plain' } }, ['header.accept']],
  [json({ text: 'pay', n: 1 }), json({ text: 'pay', n: 2 }), ['body.n']],
  [PAY, json({ q: 'holiday' }), undefined],
  [json({ text: 'pay' }), json({ text: 'holiday' }), undefined],
])('a miss names what set it apart: %#', async (first, second, expected) => {
  expect(await differs(first, second)).toEqual(expected)
})

test('the reader is named where that is the cause, and no other tenant is compared', async () => {
  expect(await differs(PAY, PAY, { reader: bob })).toEqual(['reader'])
  expect(await differs(PAY, json({ q: 'Pay' }), { reader: bob, gate: { share: 'tenant' } })).toEqual(['wording'])
  expect(await differs(PAY, json({ q: 'Pay' }), { reader: { ...ann, tenantId: 'other' } })).toBeUndefined()
})

test('what is out of the key is not named', async () => {
  const route = { match: 'wording', ignore: ['ts', 'host'] }
  const second = json({ ts: 2, k: 2, q: 'Pay?' }, { url: 'https://other.test/ask' })
  expect(await differs(json({ q: 'pay', k: 1, ts: 1 }), second, { route })).toEqual(['body.k'])
})

test('it is on by default in shadow mode alone', async () => {
  const asked = [PAY, json({ q: 'Pay' })]
  expect(await differs(...asked, { gate: { explain: undefined } })).toBeUndefined()
  expect(await differs(...asked, { gate: { explain: undefined, mode: 'shadow' } })).toEqual(['wording'])
})

test('it gives a bounded number of short names, and no value', async () => {
  const wide = (value) =>
    json({
      q: 'pay',
      ['n\n'.repeat(999)]: value,
      ...Object.fromEntries(Array.from({ length: 999 }, (_, n) => [n, value])),
    })
  const names = await differs(wide('secret'), wide('secret too'))
  expect([names.length <= 64, /secret|\n/.test(names.join())]).toEqual([true, false])
})

test.each([
  ['tenant', ({ keepPrivate }) => keepPrivate(), 'private'],
  ['tenant', ({ used }) => used(['b']), 'withheld_unknown'],
  ['groups', () => {}, 'groups_unknown'],
  ['tenant', () => {}, undefined],
  ['principal', ({ keepPrivate }) => keepPrivate(), undefined],
])("under share: '%s', a decision says why an answer was not shared: %#", async (share, act, notShared) => {
  const w = world({ share })
  w.answerWith((context) => act(context) ?? Response.json('yes'))
  await w.ask()
  expect([w.last.stored, w.last.notShared]).toEqual([true, notShared])
})
