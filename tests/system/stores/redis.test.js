import { fork } from 'node:child_process'
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { redisStore } from 'mayread/redis'
import { describe, expect, onTestFinished, test } from 'vitest'
import { checkedWorld, PEOPLE } from '../../support/load.js'
import { CLIENTS, CLUSTER_CLIENTS, startCluster, startRedis } from '../../support/redis.js'
import { ann, bob, coded, SECRET, until, world } from '../../support/world.js'

async function started(start = startRedis) {
  const server = await start()
  onTestFinished(server.stop)
  return server
}

async function connected(connecting) {
  const { client, close, requests } = await connecting
  onTestFinished(close)
  const store = redisStore(client)
  return { store, requests, w: world({ store, secret: SECRET, timeoutMs: 60_000 }) }
}

test('processes with different clients share hits and purges', async () => {
  const { port } = await started()
  const [one, two, three] = await Promise.all(
    Object.keys(CLIENTS).map(async (name) => {
      const child = fork(new URL('../../support/redis-process.js', import.meta.url), [name, port, SECRET], {
        execArgv: [],
      })
      onTestFinished(() => child.kill())
      await once(child, 'message')
      return async (message) => {
        child.send(message)
        return (await once(child, 'message'))[0]
      }
    }),
  )
  expect(await one({ principal: ann })).toMatchObject({ value: 'node-redis', hit: false })
  expect(await two({ principal: ann })).toMatchObject({ value: 'node-redis', hit: true })
  expect(await two({ principal: bob })).toMatchObject({ value: 'ioredis', hit: false })
  await two({ purge: ann })
  expect(await three({ principal: ann })).toMatchObject({ value: 'upstash', hit: false })
  expect(await one({ principal: ann })).toMatchObject({ value: 'upstash', hit: true })
  expect(await three({ principal: bob })).toMatchObject({ value: 'ioredis', hit: true })
  await three({ purge: { tenantId: 'acme' } })
  expect([(await one({ principal: bob })).hit, (await two({ principal: ann })).hit]).toEqual([false, false])
})

test.each(Object.keys(CLIENTS))(
  "with %s, gates that start together on an empty Redis keep each other's entries",
  async (name) => {
    const redis = await started()
    const worlds = await Promise.all([1, 2, 3, 4].map(async () => (await connected(CLIENTS[name](redis.port))).w))
    const round = () => Promise.all(worlds.map(async (w, n) => (await w.ask(ann, { body: `${n}` })).hit))
    expect([await round(), await round()]).toEqual([Array(4).fill(false), Array(4).fill(true)])
    const keys = await redis.command('KEYS', '*')
    const seconds = await Promise.all(keys.map((key) => redis.command('TTL', key)))
    expect([seconds.length, seconds.filter((it) => it <= 0 || it > 3000)]).toEqual([2 + 4 + 4, []])
  },
)

test('a small Redis that evicts nothing recovers from 7,500 people who ask once each', async () => {
  const redis = await started(() => startRedis('--maxmemory', '2mb', '--maxmemory-policy', 'noeviction'))
  const { store } = await connected(CLIENTS['node-redis'](redis.port))
  const w = world({ store, secret: SECRET, ttlSeconds: 1, timeoutMs: 60_000 })
  const ask = w.gate.wrap('ask', (_, { filter }) => filter(['a']))
  for (let n = 0; n < 7500; n += 50) {
    await Promise.all(Array.from({ length: 50 }, (_, m) => ask({ ...ann, principalId: `${n + m}` }, 'q')))
  }
  expect(w.events.some(({ notStored }) => notStored === 'store_failed')).toBe(true)
  await expect.poll(async () => (await ask(ann, 'q')).hit, { interval: 200, timeout: 60_000 }).toBe(true)
})

test('a Redis that hangs gets a bounded number of reads from 6,000 requests, and is used again afterwards', async () => {
  const redis = await started()
  const { store } = await connected(CLIENTS['node-redis'](redis.port))
  let reads = 0
  const w = world({ store: { ...store, get: (keys) => ++reads && store.get(keys) }, secret: SECRET })
  const ask = w.gate.wrap('ask', (_, { filter }) => filter(['a']))
  redis.hang(true)
  for (const _ of [1, 2, 3]) await Promise.all(Array.from({ length: 2000 }, (_, n) => ask(ann, n)))
  expect(reads).toBeLessThan(300)
  redis.hang(false)
  await expect.poll(async () => (await ask(ann, 'q')).hit, { interval: 200, timeout: 60_000 }).toBe(true)
})

describe('a private hit costs one round trip', () => {
  test.each(['node-redis', 'ioredis'])('%s sends every command before it has any reply', async (name) => {
    const redis = await started()
    let sent = ''
    let upstream
    const relay = createServer((socket) => {
      upstream = connect(redis.port, '127.0.0.1')
      socket.on('data', (chunk) => {
        sent += chunk
      })
      for (const end of [socket, upstream]) end.on('error', () => {})
      socket.pipe(upstream).pipe(socket)
    }).listen(0, '127.0.0.1')
    await once(relay, 'listening')
    onTestFinished(() => relay.close())
    const { w } = await connected(CLIENTS[name](relay.address().port))
    await w.ask()

    sent = ''
    const commands = () => Array.from(sent.matchAll(/\*\d+\r\n\$\d+\r\n(\w+)/g), ([, word]) => word.toUpperCase())
    upstream.pause()
    const asking = w.ask()
    await until(() => commands().length === 5)
    upstream.resume()
    expect([(await asking).hit, commands()]).toEqual([true, ['GET', 'GET', 'GET', 'GET', 'INFO']])
  })

  test('upstash makes one request', async () => {
    const { w, requests } = await connected(CLIENTS.upstash((await started()).port))
    await w.ask()
    requests.length = 0
    expect([await w.hits(ann), requests.length]).toEqual([[true], 1])
  })
})

test.each(Object.keys(CLIENTS))('with %s, each answer is right while Redis is killed and restarted', async (name) => {
  const redis = await started()
  const { store } = await connected(CLIENTS[name](redis.port))
  const w = checkedWorld(store, { timeoutMs: 500 })
  let running = true
  const load = Promise.all(
    [...PEOPLE, ...PEOPLE].map(async (person) => {
      for (let n = 0; running; n++) await w.check(person, `question ${n % 3}`)
    }),
  )
  const seen = (count, reason) => {
    w.events.length = 0
    return Promise.race([load, until(() => w.events.filter((event) => event.reason === reason).length >= count)])
  }
  try {
    for (let round = 0; round < 2; round++) {
      await seen(100, 'released')
      await redis.kill()
      await seen(24, 'store_failed')
      await expect(w.gate.purge(ann)).rejects.toEqual(coded('store_failed'))
      await redis.start()
    }
    await seen(100, 'released')
  } finally {
    running = false
    await load
  }
})

test.each([
  ['node-redis', { disableOfflineQueue: true }],
  ['ioredis', { enableOfflineQueue: false }],
])('%s with %j misses without waiting for the timeout', async (name, options) => {
  const redis = await started()
  const { client, close } = await CLIENTS[name](redis.port, options)
  onTestFinished(close)
  const w = world({ store: redisStore(client), secret: SECRET, timeoutMs: 600_000 })
  await Promise.all([new Promise((resolve) => client.once('reconnecting', resolve)), redis.kill()])
  expect([(await w.ask()).status, w.last.detail]).toEqual([200, 'the store failed'])
})

test.each(Object.keys(CLUSTER_CLIENTS))('%s spreads records over a cluster, and outlives a node', async (name) => {
  const cluster = await started(startCluster)
  const { store, w } = await connected(CLUSTER_CLIENTS[name](cluster.port))
  const people = Array.from({ length: 20 }, (_, n) => ({ tenantId: `tenant ${n}`, principalId: 'ann' }))
  expect([await w.hits(...people), await w.hits(...people)]).toEqual([people.map(() => false), people.map(() => true)])
  for (const node of cluster.nodes) expect(await node.command('DBSIZE')).toBeGreaterThan(0)

  await cluster.nodes[1].kill()
  const impatient = checkedWorld(store, { timeoutMs: 500 })
  await Promise.all(people.map((person) => impatient.check(person, 'q')))
  expect(impatient.events.map((event) => event.reason)).toContain('store_failed')
})

test.each(Object.keys(CLIENTS))('with %s, a Redis that is full still gives hits, and fails a purge', async (name) => {
  const redis = await started()
  const { w } = await connected(CLIENTS[name](redis.port))
  await w.ask(ann)
  await redis.command('CONFIG', 'SET', 'maxmemory', 1)
  expect(await w.hits(ann, bob)).toEqual([true, false])
  expect(w.last).toMatchObject({ stored: false, notStored: 'store_failed' })
  await expect(w.gate.purge(ann)).rejects.toEqual(coded('store_failed'))
})

test('a purge that Upstash’s client gave up on does not pass for done', async () => {
  const options = { signal: AbortSignal.abort(), enableAutoPipelining: false }
  const { w, requests } = await connected(CLIENTS.upstash((await started()).port, options))
  await expect(w.gate.purge(ann)).rejects.toEqual(coded('store_failed', 'not confirmed'))
  expect(requests).toEqual([])
})

test('a client that takes callbacks is a failure, and not an empty store', async () => {
  const { client, close } = await CLIENTS['node-redis']((await started()).port)
  onTestFinished(close)
  await expect(redisStore(client.legacy()).get(['a'])).rejects.toEqual(coded('store_failed'))
})

test.each([undefined, 'redis://127.0.0.1', Promise.resolve(), new Map()])('%o is refused as a client', (client) => {
  expect(() => redisStore(client)).toThrow(coded('invalid_option', 'redisStore: client must be'))
})
