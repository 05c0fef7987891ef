import { describe, expect, test } from 'vitest'
import { ann, bob, coded, deferred, fail, mapStore, SECRET, until, world } from '../../support/world.js'

const [OLD, NEW] = [`old: ${SECRET}`, `new: ${SECRET}`]
const STAGES = { old: [OLD], 'old, new': [OLD, NEW], 'new, old': [NEW, OLD], new: [NEW] }
const NEIGHBOURS = [
  ['old', 'old, new'],
  ['old, new', 'new, old'],
  ['new, old', 'new'],
]

describe.each(['principal', 'tenant'])('rotating with share %s', (share) => {
  function fleet(...stages) {
    const store = mapStore()
    return [...stages.map((stage) => world({ store, share, secret: STAGES[stage], timeoutMs: 60_000 })), store]
  }

  test.each(NEIGHBOURS.flatMap((pair) => [pair, pair.toReversed()]))(
    'what [%s] stores, [%s] reads in one call and can purge',
    async (...stages) => {
      const [one, two, store] = fleet(...stages)
      const { text } = await one.ask(ann)
      store.gets = 0
      expect([await two.ask(ann), store.gets]).toMatchObject([{ hit: true, text }, 1])
      await two.gate.purge({ tenantId: 'acme' })
      expect(await one.hits(ann)).toEqual([false])
    },
  )

  test('an entry is written under the first secret alone, and a dropped secret opens nothing', async () => {
    const [both, old, fresh] = fleet('new, old', 'old', 'new')
    await both.ask(ann, { body: 'one' })
    await old.ask(ann, { body: 'two' })
    const hits = [await old.ask(ann, { body: 'one' }), await fresh.ask(ann, { body: 'two' })].map(({ hit }) => hit)
    expect(hits).toEqual([false, false])
  })

  test('a purge covers every secret, and answers that are being made under any', async () => {
    const [both, old, fresh] = fleet('new, old', 'old', 'new')
    const slow = deferred()
    await fresh.ask(ann)
    old.answerWith(() => slow.promise)
    const asking = old.ask(ann)
    await until(() => old.calls === 1)
    await both.gate.purge(share === 'tenant' ? { tenantId: 'acme' } : ann)
    slow.resolve(Response.json('from before the purge'))
    await asking
    expect([old.last.stored, await both.hits(ann), both.last.reason]).toEqual([true, [false], 'purged'])
  })

  test('an entry under the older secret still faces the authorizer', async () => {
    const [old, both] = fleet('old', 'new, old')
    await old.ask(ann)
    both.grants = { ann: ['a'], bob: ['b'] }
    expect(await both.hits(ann, bob)).toEqual([false, false])
  })
})

test.each([0, 1])('a purge rejects if write %i of two fails', async (failing) => {
  const store = mapStore()
  let writes = 0
  store.set = async () => writes++ === failing && fail()
  await expect(world({ store, secret: [NEW, OLD] }).gate.purge(ann)).rejects.toEqual(coded('store_failed'))
})

test('a secret from a file, with a byte order mark and a line end, is the same secret', async () => {
  const store = mapStore()
  const [clean, saved] = [SECRET, [`\ufeff${SECRET}\r\n`]].map((secret) => world({ store, secret, timeoutMs: 60_000 }))
  expect([await clean.hits(ann), await saved.hits(ann)]).toEqual([[false], [true]])
})
