// A purge that was acknowledged holds, although real Redis loses its write.
import { redisStore } from 'mayread/redis'
import { expect, onTestFinished, test } from 'vitest'
import { STORE_SECRET } from '../../support/proxy.js'
import { ASK, startBehind, startServe } from '../../support/proxy-entries.js'
import { CLIENTS, CLUSTER_CLIENTS, startCluster, startPair, startRedis, startSentinel } from '../../support/redis.js'
import { POLL } from '../../support/traffic/site.js'
import { ann, SECRET, world } from '../../support/world.js'

const PURGE_TOKEN = 'the token for purges, in tests alone'

async function kept(starting) {
  const started = await starting
  onTestFinished(started.stop ?? started.close)
  return started
}

/** Each answer has a text of its own. */
async function proxyOn({ port }) {
  const settings = {
    REDIS_URL: `redis://127.0.0.1:${port}`,
    STORE_SECRET,
    PURGE_TOKEN,
    ROUTES: [ASK],
    TIMEOUT_MS: 5000,
  }
  const { mocks, send } = await startBehind(startServe, () => settings)
  Object.defineProperty(mocks, 'reply', { get: () => ({ text: crypto.randomUUID(), sources: [{ id: 'a' }] }) })
  const ask = (body) => send('/ask', { body })
  async function hit(body) {
    await expect.poll(async () => (await ask(body)).cache, POLL).toBe('hit')
    return ask(body)
  }
  async function purge({ headers }) {
    const body = JSON.stringify({ tenantId: 'acme', entryId: headers['mayread-entry'] })
    return (await send('/_mayread/purge', { headers: { authorization: `Bearer ${PURGE_TOKEN}` }, body })).status
  }
  return { hit, purge }
}

test('through the proxy, after a restart from a snapshot', async () => {
  const redis = await kept(startRedis())
  const { hit, purge } = await proxyOn(redis)
  const purged = await hit('1')
  await redis.command('SAVE')
  expect(await purge(purged)).toBe(204)
  await redis.kill()
  await redis.start()
  expect(await redis.command('DBSIZE')).toBeGreaterThan(3)
  expect((await hit('1')).text).not.toBe(purged.text)
})

test('through the proxy, all through a failover by Sentinel', async () => {
  const { primary, replica } = await kept(startPair())
  const sentinel = await kept(startSentinel(primary))
  const { hit, purge } = await proxyOn(sentinel)
  const answers = []
  for (let n = 0; n < 40; n++) answers.push(await hit(`${n}`))
  await expect.poll(() => sentinel.command('SENTINEL', 'FAILOVER', 'cache'), POLL).toBe('OK')
  // From here on, the former primary takes writes that the new one never gets.
  await expect.poll(async () => (await replica.command('ROLE'))[0], { ...POLL, interval: 5 }).toBe('master')
  const statuses = []
  for (const answer of answers) statuses.push(await purge(answer))
  await expect.poll(async () => (await primary.command('ROLE'))[0], POLL).toBe('slave')
  expect(statuses).toContain(204)
  for (const [n, { text }] of answers.entries()) {
    if (statuses[n] === 204) expect((await hit(`${n}`)).text).not.toBe(text)
  }
})

test.each([
  ...['node-redis', 'ioredis'].map((name) => [name, startRedis, CLIENTS[name]]),
  ...Object.entries(CLUSTER_CLIENTS).map(([name, connect]) => [`${name} on a cluster`, startCluster, connect]),
])('with redisStore and %s, after a restart from a snapshot', async (_, start, connect) => {
  const redis = await kept(start())
  const nodes = redis.nodes ?? [redis]
  async function connected() {
    const { client } = await kept(connect(redis.port))
    return world({ store: redisStore(client), secret: SECRET, timeoutMs: 60_000, onError() {} })
  }
  const before = await connected()
  expect(await before.hits(ann, ann)).toEqual([false, true])
  for (const node of nodes) await node.command('SAVE')
  await before.gate.purge({ tenantId: 'acme' })
  for (const node of nodes) await node.kill().then(node.start)
  for (const node of redis.nodes ?? []) {
    await expect.poll(() => node.command('CLUSTER', 'INFO').then(String), POLL).toContain('cluster_state:ok')
  }
  const after = await connected()
  expect([await after.hits(ann), after.last.reason]).toEqual([[false], 'no_entry'])
  await expect.poll(() => after.hits(ann), POLL).toEqual([true])
})

test('a value with no mark, as 0.2.0 wrote it, is still read', async () => {
  const redis = await kept(startRedis())
  await redis.command('SET', 'old', 'b64:AQI=')
  const { client } = await kept(CLIENTS.ioredis(redis.port))
  expect(await redisStore(client).get(['old'])).toEqual([Uint8Array.of(1, 2)])
})
