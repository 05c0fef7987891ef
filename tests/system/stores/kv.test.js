import { kvStore } from 'mayread/kv'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { checkedWorld, PEOPLE } from '../../support/load.js'
import { startWorker } from '../../support/workerd.js'
import { ann, coded, SECRET } from '../../support/world.js'

const STALE_MS = 60_000
const WRITE_EVERY_MS = 1000

let worker
let namespace
beforeAll(async () => {
  const entry = new URL('../../support/kv-worker.js', import.meta.url)
  worker = await startWorker(entry, { kvNamespaces: ['CACHE'], bindings: { SECRET } })
  namespace = await worker.miniflare.getKVNamespace('CACHE')
})
afterAll(() => worker?.stop())

/**
 * Gates in several locations on workerd's KV, with what the local KV lacks put in: each location keeps what it
 * read for a minute, misses too, and a key takes one write a second. `secret` keeps the tests' records apart.
 */
function network(secret, { locations = 2, seesOwnWrites = true, ...options } = {}) {
  const writtenAt = new Map()
  const net = { time: 1_000_000, reads: 0, refused: 0 }
  const location = () => {
    const kept = new Map()
    return kvStore({
      async get(keys) {
        net.reads++
        const due = keys.filter((key) => !(kept.get(key)?.until > net.time))
        for (const [key, value] of due.length > 0 ? await namespace.get(due) : []) {
          kept.set(key, { value, until: net.time + STALE_MS })
        }
        return new Map(keys.map((key) => [key, kept.get(key).value]))
      },
      async put(key, value, putOptions) {
        if (net.time - writtenAt.get(key) < WRITE_EVERY_MS) {
          net.refused++
          throw new Error('KV PUT failed: 429 Too Many Requests')
        }
        writtenAt.set(key, net.time)
        await namespace.put(key, value, putOptions)
        if (seesOwnWrites) kept.delete(key)
      },
    })
  }
  const settings = { secret: SECRET + secret, timeoutMs: 60_000, ...options }
  net.gates = Array.from({ length: locations }, () => checkedWorld(location(), settings))
  net.pass = (ms) => {
    net.time += ms
    for (const w of net.gates) w.time = net.time
  }
  return net
}

test('in workerd, a TTL of two seconds is exact, though KV keeps the record for a minute', async () => {
  const ask = async (at) => (await fetch(worker.url, { method: 'POST', body: JSON.stringify(['ask', ann, at]) })).json()
  expect([await ask(5000), await ask(6999), await ask(7000)]).toMatchObject([
    { value: [['a'], 5000], hit: false },
    { value: [['a'], 5000], hit: true },
    { value: [['a'], 7000], hit: false },
  ])
})

test('a private hit costs one read', async () => {
  const net = network('read', { share: 'principal' })
  await net.gates[0].check(ann, 'q')
  net.reads = 0
  expect([(await net.gates[0].check(ann, 'q')).hit, net.reads]).toEqual([true, 1])
})

test('a purge takes a minute to reach another location, and a revocation does not wait for it', async () => {
  const net = network('purge')
  const [here, there] = net.gates
  await here.check(ann, 'q')
  expect((await there.check(ann, 'q')).hit).toBe(true)
  await expect(here.gate.purge({ tenantId: 'acme' })).rejects.toEqual(coded('store_failed'))
  net.pass(WRITE_EVERY_MS)
  await here.gate.purge({ tenantId: 'acme' })
  expect((await there.check(ann, 'q')).hit).toBe(true)
  there.grants.ann = ['a']
  expect((await there.check(ann, 'q')).hit).toBe(false)
  there.grants.ann = ['a', 'b']
  net.pass(STALE_MS)
  expect((await there.check(ann, 'q')).hit).toBe(false)
})

test.each([
  ['tenant', true],
  ['tenant', false],
  ['principal', true],
  ['principal', false],
])('with share %s and seesOwnWrites %s, no answer is wrong and no request fails', async (share, seesOwnWrites) => {
  const ttlSeconds = 150
  const net = network(`${share} ${seesOwnWrites}`, { locations: 3, share, seesOwnWrites, ttlSeconds })
  let seed = 1
  const pick = (list) => {
    seed = (seed * 48_271) % (2 ** 31 - 1)
    return list[seed % list.length]
  }
  const purges = []
  let hits = 0
  for (let step = 0; step < 100; step++) {
    net.pass(pick([1, 300, 2000, 10_000, 31_000]))
    if (step % 7 === 6) {
      const change = { [pick(PEOPLE).principalId]: pick([['a'], ['b'], ['a', 'b']]) }
      for (const w of net.gates) Object.assign(w.grants, change)
    }
    if (step % 30 === 29) {
      net.pass(WRITE_EVERY_MS)
      await pick(net.gates).gate.purge({ tenantId: 'acme' })
      purges.push(net.time)
    }
    const spread = purges.findLast((at) => at + STALE_MS <= net.time) ?? 0
    const asking = Array.from({ length: 4 }, async () => {
      const person = pick(PEOPLE)
      const { hit, madeAt } = await pick(net.gates).check(person, 'q')
      expect(madeAt).toBeGreaterThan(net.time - ttlSeconds * 1000)
      if (person.tenantId === 'acme') expect(madeAt).toBeGreaterThanOrEqual(spread)
      hits += hit
    })
    await Promise.all(asking)
  }
  expect(hits).toBeGreaterThan(20)
  expect(net.refused).toBeGreaterThan(0)
})

test.each([undefined, 'CACHE', new Map()])('%o is refused as a namespace', (value) => {
  expect(() => kvStore(value)).toThrow(coded('invalid_option', 'kvStore: namespace must be'))
})
