// One contract for every store.
import { randomBytes, randomUUID } from 'node:crypto'
import { createClientPool, RESP_TYPES } from '@redis/client'
import { redisStore } from 'mayread/redis'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { CLIENTS, CLUSTER_CLIENTS, startCluster, startRedis } from '../../support/redis.js'
import { startWorker } from '../../support/workerd.js'
import { ann, bob, SECRET, world } from '../../support/world.js'

let redis
let cluster
beforeAll(async () => {
  ;[redis, cluster] = [await startRedis(), await startCluster()]
})
afterAll(() => Promise.all([redis?.stop(), cluster?.stop()]))

/** `secondsLeft` and `overwrite` reach the stored value past the adapter. */
function onRedis({ client, close }, configured = client) {
  const [secondsLeft, overwrite] = [(key) => client.ttl(key), (key, text) => client.set(key, text)]
  return { store: redisStore(configured), secondsLeft, overwrite, close }
}

const STORES = {
  'node-redis': async () => onRedis(await CLIENTS['node-redis'](redis.port)),
  async 'node-redis that gives buffers'() {
    const it = await CLIENTS['node-redis'](redis.port)
    return onRedis(
      it,
      it.client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer, [RESP_TYPES.SIMPLE_STRING]: Buffer }),
    )
  },
  async 'a pool of node-redis'() {
    const client = createClientPool({ socket: { host: '127.0.0.1', port: redis.port } })
    await client.connect()
    return onRedis({ client, close: () => client.destroy() })
  },
  'node-redis on a cluster': async () => onRedis(await CLUSTER_CLIENTS['node-redis'](cluster.port)),
  ioredis: async () => onRedis(await CLIENTS.ioredis(redis.port)),
  'ioredis on a cluster': async () => onRedis(await CLUSTER_CLIENTS.ioredis(cluster.port)),
  upstash: async () => onRedis(await CLIENTS.upstash(redis.port)),
  'upstash without parsing or pipelining': async () =>
    onRedis(await CLIENTS.upstash(redis.port, { automaticDeserialization: false, enableAutoPipelining: false })),
  async 'KV in workerd'() {
    const entry = new URL('../../support/kv-worker.js', import.meta.url)
    const worker = await startWorker(entry, { kvNamespaces: ['CACHE'], bindings: { SECRET } })
    const namespace = await worker.miniflare.getKVNamespace('CACHE')
    const call = async (...body) => (await fetch(worker.url, { method: 'POST', body: JSON.stringify(body) })).json()
    return {
      store: {
        get: async (keys) => (await call('get', keys)).map((value) => (value ? Uint8Array.from(value) : undefined)),
        set: (key, value, ttlSeconds) => call('set', key, [...value], ttlSeconds),
      },
      secondsLeft: async (prefix) => (await namespace.list({ prefix })).keys[0].expiration - Date.now() / 1000,
      overwrite: (key, text) => namespace.put(key, text),
      close: worker.stop,
    }
  },
}

const hex = (bytes) => bytes && Buffer.from(bytes).toString('hex')
const newKey = () => `mayread:${hex(randomBytes(32))}`

describe.each(Object.keys(STORES))('%s', (name) => {
  let it
  beforeAll(async () => {
    it = await STORES[name]()
  })
  afterAll(() => it?.close())

  test('gives one item for each key, in order, and undefined for a missing one', async () => {
    const keys = Array.from({ length: 16 }, newKey)
    const values = keys.map((_, n) => (n % 3 === 0 ? undefined : Uint8Array.of(n)))
    await Promise.all(keys.map((key, n) => values[n] && it.store.set(key, values[n], 600)))
    expect(await it.store.get([...keys, keys[1]])).toStrictEqual([...values, values[1]])
    expect(await it.store.get([])).toEqual([])
  })

  test.each([
    ['no bytes', new Uint8Array()],
    ['every byte', Uint8Array.from({ length: 256 }, (_, n) => n)],
    ['JSON', Buffer.from('{"a":1}')],
    ...['1234', 'null', 'true'].map((text) => [`bytes whose base64 is ${text}`, Buffer.from(text, 'base64')]),
    ['a view into a larger buffer', Uint8Array.of(1, 2, 3, 4).subarray(1, 3)],
    ['a full shared record', randomBytes(2 * 2 ** 20 + 1)],
  ])('keeps %s exactly', async (_, value) => {
    const key = newKey()
    await it.store.set(key, value, 600)
    expect(hex((await it.store.get([key]))[0]) === hex(value)).toBe(true)
  })

  test('a later value replaces the earlier one, and its TTL too', async () => {
    const key = newKey()
    const longest = 395 * 86_400
    await it.store.set(key, Uint8Array.of(1, 1), longest)
    expect(await it.secondsLeft(key)).toBeGreaterThan(longest - 300)
    await it.store.set(key, Uint8Array.of(2), 599.5)
    expect(await it.store.get([key])).toEqual([Uint8Array.of(2)])
    expect(await it.secondsLeft(key)).toSatisfy((seconds) => seconds > 300 && seconds <= 601)
  })

  test('takes a TTL below one second', () =>
    expect(it.store.set(newKey(), Uint8Array.of(1), 0.001)).resolves.toBeFalsy())

  test.each(['not base64!', 'b64:*', '{"toString":1}', '7'])('the foreign value %j is no error', async (text) => {
    const key = newKey()
    await it.overwrite(key, text)
    expect(await it.store.get([key])).toEqual([new Uint8Array()])
  })

  test('two gates share hits and purges, and a revocation needs neither', async () => {
    const options = { store: it.store, secret: randomUUID(), share: 'tenant', timeoutMs: 60_000 }
    const [one, two] = [world(options), world(options)]
    const { text } = await one.ask(ann)
    expect(await two.ask(bob)).toMatchObject({ hit: true, text })
    two.grants.bob = ['a']
    expect(await two.hits(bob)).toEqual([false])
    await two.gate.purge({ tenantId: 'acme' })
    expect(await one.hits(ann, ann)).toEqual([false, true])
  })
})
