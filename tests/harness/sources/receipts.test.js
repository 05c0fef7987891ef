import { describe, expect, test } from 'vitest'
import { ann, coded, fail, never, openBody, world } from '../../support/world.js'

const numbered = (count) => Array.from({ length: count }, (_, n) => `doc-${n}`)
const allowAll = (_, ids) => ids

function withHeader(receipt, options) {
  const w = world(options)
  const header = typeof receipt === 'string' ? receipt : JSON.stringify(receipt)
  w.origin = () => new Response('secret text', { headers: { 'mayread-receipt': header, 'x-cites': 'secret' } })
  return w
}

async function expectProblem(w, status) {
  const reply = await w.ask()
  expect([reply.status, reply.headers.get('content-type')]).toEqual([status, 'application/problem+json'])
  expect(Object.keys(JSON.parse(reply.text))).toEqual(['type', 'title', 'status'])
  expect(JSON.stringify([reply.text, ...reply.headers])).not.toContain('secret')
  expect(w.last).toMatchObject({ outcome: 'blocked', stored: false })
}

describe('filter', () => {
  test('keeps readable ids in order and once each, and denies malformed ones unasked', async () => {
    const w = world()
    const malformed = ['', null, true, 'a\0', '\ud800', 'x'.repeat(1025)]
    expect(await w.gate.filter(ann, ['c', 'b', ...malformed, 'a', 'b'])).toEqual(['b', 'a'])
    expect(w.asked).toEqual([['c', 'b', 'a']])
  })

  test('keeps each chunk of a document, asks about the document once, and stops at the limit', async () => {
    const w = world()
    const chunks = ['a', 'c', 'a', 'b'].map((doc) => ({ doc }))
    const kept = await w.gate.filter(ann, [chunks[0], ...chunks], { id: (chunk) => chunk.doc, limit: 2 })
    expect(kept.map((chunk) => chunks.indexOf(chunk))).toEqual([0, 2])
    expect(w.asked).toEqual([['a', 'c', 'b']])
    expect(await w.gate.filter(ann, ['a'], { limit: 0 })).toEqual([])
  })

  test('records the denials before its limit, and all of them if it never got there', async () => {
    const w = world()
    for (const [limit, sourceIds, withheldIds] of [
      [1, ['a'], ['c']],
      [5, ['a', 'b'], ['c', 'd']],
    ]) {
      w.origin = async (_, { filter }) => Response.json(await filter(['c', 'a', 'b', 'd'], { limit }))
      await w.ask(ann, { body: `${limit}` })
      expect(w.last).toMatchObject({ sourceIds, withheldIds, stored: true })
    }
  })

  test('asks nothing for no candidates', async () => {
    const w = world()
    expect([await w.gate.filter(ann, []), w.asked]).toEqual([[], []])
  })

  test('takes 1,024 candidates, and names the limit for more', async () => {
    const { gate } = world({ authorize: allowAll })
    expect(await gate.filter(ann, numbered(1024))).toHaveLength(1024)
    await expect(gate.filter(ann, numbered(1025))).rejects.toEqual(coded('invalid_candidates', '1024'))
  })

  test.each([
    ['a string as candidates', [ann, 'ab'], 'invalid_candidates', 'array'],
    ['a number as an id', [ann, [1, 2]], 'invalid_candidates', 'String(id)'],
    ['a bigint among ids', [ann, ['a', 1n]], 'invalid_candidates', 'String(id)'],
    [
      'an id function that gives a number',
      [ann, [{ id: 1 }], { id: (it) => it.id }],
      'invalid_candidates',
      'String(id)',
    ],
    ['objects without id', [ann, [{ id: 'a' }]], 'invalid_option', 'id'],
    ['an id function that throws', [ann, [null], { id: (it) => it.id }], 'invalid_candidates', 'id'],
    ['a misspelt option', [ann, ['a'], { limt: 1 }], 'invalid_option', 'limt'],
    ['a negative limit', [ann, ['a'], { limit: -1 }], 'invalid_option', 'limit'],
    ['no principal', [undefined, ['a']], 'invalid_principal', 'principal'],
  ])('%s is an error', async (_, args, code, words) => {
    await expect(world().gate.filter(...args)).rejects.toEqual(coded(code, words))
  })

  test('takes numbers that `id` converts', async () => {
    const w = world()
    w.grants.ann = ['2']
    expect(await w.gate.filter(ann, [1, 2], { id: String })).toEqual([2])
  })

  test.each([
    [{ authorize: () => new Set([1]) }, 'authorizer_failed'],
    [{ authorize: () => [1n] }, 'authorizer_failed'],
    [{ authorize: allowAll, catalog: true }, 'catalog_failed'],
  ])('a reply that is keyed by numbers is an error, and not a denial (%#)', async (options, code) => {
    const w = world(options)
    w.documents = new Map([[1, { tenantId: 'acme' }]])
    await expect(w.gate.filter(ann, ['1'])).rejects.toEqual(coded(code, 'string'))
  })

  test('rejects when the authorizer fails: an outage is not "nothing found"', async () => {
    await expect(world({ authorize: fail }).gate.filter(ann, ['a'])).rejects.toEqual(coded('authorizer_failed'))
  })

  test('a rejection gives 503, however the origin wraps it', async () => {
    const w = world({ authorize: fail })
    w.origin = (_, { filter }) => filter(['secret']).catch(fail)
    await expectProblem(w, 503)
  })

  test('an origin that catches a rejection has its answer delivered, not stored', async () => {
    const w = world()
    w.answerWith(({ filter }) => filter('no list').catch(() => new Response('partial')))
    expect([(await w.ask()).text, w.last.notStored]).toEqual(['partial', 'filter_failed'])
  })

  test('an answer that did not wait for a filter call is not stored', async () => {
    const w = world({ timeoutMs: 200, authorize: (_, ids) => (ids.includes('b') ? never() : ids) })
    w.answerWith(({ filter }) => {
      filter(['b']).catch(() => {})
      return new Response('hasty')
    })
    await w.ask()
    expect(w.last.notStored).toBe('filter_failed')
  })
})

describe('a receipt', () => {
  test('in the header is removed, and guards the entry', async () => {
    const w = withHeader('{"used":["a",{"id":"\\u0e01","version":"7"}],"withheld":["c"],"later":1}')
    w.grants.ann = ['a', 'ก']
    w.authorize = (_, ids) =>
      ids.filter((id) => w.grants.ann.includes(id)).map((id) => (id === 'a' ? id : { id, version: 7 }))
    const replies = [await w.ask(), await w.ask()]
    expect(replies.map((it) => [it.hit, it.headers.get('mayread-receipt')])).toEqual([
      [false, null],
      [true, null],
    ])
    w.grants.ann = ['a']
    expect((await w.ask()).status).toBe(403)
  })

  test('adds up from filter, used and the header', async () => {
    const w = world({ authorize: allowAll })
    w.answerWith(({ used }) => {
      const ids = ['b']
      used(ids)
      ids.pop()
      return new Response('x', { headers: { 'mayread-receipt': '{"used":["c","a"]}' } })
    })
    await w.ask()
    expect(w.last).toMatchObject({ sourceIds: ['a', 'b', 'c'], stored: true })
  })

  test.each([
    ['none', () => {}, {}, 'no_sources'],
    ['an empty one', ({ used }) => used([]), { 'mayread-receipt': '{"used":[]}' }, 'no_sources'],
    [
      'noStore, against the header',
      ({ noStore }) => noStore(),
      { 'mayread-receipt': '{"used":["a"],"store":true}' },
      'no_store',
    ],
    ['store: false', ({ used }) => used(['a']), { 'mayread-receipt': '{"used":[],"store":false}' }, 'no_store'],
    [
      'an id both used and withheld',
      () => {},
      { 'mayread-receipt': '{"used":["a"],"withheld":["a"]}' },
      'receipt_conflict',
    ],
  ])('with %s, the answer is delivered and not stored', async (_, note, headers, reason) => {
    const w = world()
    w.origin = (_, context) => new Response('answer', { headers }, note(context))
    expect([(await w.ask()).text, w.last.notStored, (await w.ask()).hit]).toEqual(['answer', reason, false])
  })

  test('of 1,024 ids is stored; a longer one is checked whole and not stored', async () => {
    const w = world()
    w.authorize = allowAll
    let ids = numbered(1024)
    w.origin = (_, { used }) => new Response('x', {}, used(ids))
    expect(await w.hits(ann, ann)).toEqual([false, true])
    ids = numbered(1025)
    expect([(await w.ask(ann, { body: 'long' })).status, w.last.notStored]).toEqual([200, 'receipt_too_large'])
    w.authorize = (_, asked) => asked.slice(0, 1024)
    expect((await w.ask(ann, { body: 'long' })).status).toBe(403)
  })
})

describe('checkFresh', () => {
  const malformed = [
    'a',
    '',
    'null',
    '["a"]',
    '{}',
    '{"used":"a"}',
    '{"used":["a",""]}',
    '{"used":["a",7]}',
    '{"used":[{"version":"1"}]}',
    '{"used":[{"id":"a","version":{}}]}',
    '{"used":["a"],"withheld":"c"}',
    '{"used":["a"],"private":"true"}',
    '{"used":["a"],"store":0}',
    '{"used":["a"]}, {"used":["b"]}',
    '{"used":["é"]}',
  ]

  test.each(malformed)('the receipt %j gives 502 and no byte of the answer', async (receipt) => {
    const w = withHeader(receipt)
    await expectProblem(w, 502)
    expect(w.last.detail).toMatch(/receipt/i)
  })

  test('a string given to used is a malformed receipt', async () => {
    const w = world()
    w.answerWith(({ used }) => new Response('secret', {}, used('ab')))
    await expectProblem(w, 502)
  })

  test('an origin that forgot to filter gives 403', () => expectProblem(withHeader({ used: ['a', 'secret'] }), 403))

  test('a failing authorizer gives 503', () => expectProblem(withHeader({ used: ['a'] }, { authorize: fail }), 503))

  test("a revocation during generation gives 403, and ends the origin's stream", async () => {
    const [w, body] = [world(), openBody()]
    body.write('secret')
    w.answerWith(() => {
      w.grants.ann = []
      return new Response(body.stream)
    })
    await expectProblem(w, 403)
    expect(body.cancelled).toBe(true)
  })

  test.each([
    ['an error status', {}, 500],
    ['a bypassed request', { method: 'PUT' }, 200],
  ])('holds for %s too', async (_, init, status) => {
    const w = world()
    w.origin = (_, { used }) => new Response('secret', { status }, used(['c']))
    expect((await w.ask(ann, init)).status).toBe(403)
  })

  test('without it a fresh answer is delivered, and still never released from the cache', async () => {
    const w = withHeader({ used: ['c'] }, { checkFresh: false })
    expect([(await w.ask()).status, (await w.ask()).hit]).toEqual([200, false])
    const broken = withHeader('{', { checkFresh: false })
    expect([(await broken.ask()).status, broken.last.notStored]).toEqual([200, 'invalid_receipt'])
  })
})
