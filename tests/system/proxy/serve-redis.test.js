// `mayread serve` with real Redis, in the ways that it is run.
import { writeFileSync } from 'node:fs'
import { createServer as createTlsServer } from 'node:tls'
import { expect, onTestFinished, test } from 'vitest'
import { certificateFor } from '../../support/certificate.js'
import { STORE_SECRET } from '../../support/proxy.js'
import { ASK, startBehind, startServe } from '../../support/proxy-entries.js'
import { startCluster, startPair, startRedis, startSentinel, startServer } from '../../support/redis.js'
import { startRelay } from '../../support/relay.js'
import { freePort } from '../../support/server.js'
import { POLL } from '../../support/traffic/site.js'

const urlOf = ({ port }, user = '') => `redis://${user}127.0.0.1:${port}`

async function kept(starting) {
  const started = await starting
  onTestFinished(started.stop)
  return started
}

async function proxyOn(REDIS_URL, more) {
  const { proxy, send } = await startBehind(startServe, () => ({
    REDIS_URL,
    STORE_SECRET,
    ROUTES: [ASK],
    TIMEOUT_MS: 1000,
    ...more,
  }))
  let questions = 0
  /** Whether a new question misses and then hits. */
  async function caches() {
    const body = `${questions++}`
    await send('/ask', { body })
    return (await send('/ask', { body })).cache === 'hit'
  }
  const events = () => proxy.events.map((line) => JSON.parse(line)).filter(({ event }) => event.startsWith('redis_'))
  /** The proxy looks at Redis when a request fails. */
  const eventsInUse = () => caches().then(events)
  return { proxy, send, events, eventsInUse, expectToCache: () => expect.poll(caches, POLL).toBe(true) }
}

test.each([
  ['becomes a replica', ({ primary, replica }) => primary.command('REPLICAOF', '127.0.0.1', replica.port), /READONLY/],
  ['goes silent', ({ primary }) => primary.hang(true), /no reply/],
])('when the primary behind one address %s, the connection is replaced', async (_, demote, cause) => {
  const pair = await kept(startPair())
  let primary = pair.primary
  const { events, eventsInUse, expectToCache } = await proxyOn(urlOf({ port: await startRelay(() => primary.port) }))
  await expectToCache()
  await pair.replica.command('REPLICAOF', 'NO', 'ONE')
  primary = pair.replica
  await demote(pair)
  await expect.poll(async () => JSON.stringify(await eventsInUse()), POLL).toMatch(/redis_up.*redis_down.*redis_up/)
  expect(JSON.stringify(events())).toMatch(cause)
  await expectToCache()
})

test('a cluster holds entries on every node, is found through any of its URLs, and lets the process end', async () => {
  const cluster = await kept(startCluster())
  const urls = `redis://127.0.0.1:1, ${urlOf(cluster.nodes[1])}`
  const { proxy, events, eventsInUse, expectToCache } = await proxyOn(urls, { REDIS_PREFIX: 'app:' })
  for (let n = 0; n < 20; n++) await expectToCache()
  for (const node of cluster.nodes) expect(await node.command('KEYS', 'app:mayread:[^c]*')).not.toEqual([])
  for (const node of cluster.nodes) {
    await node.command('ACL', 'SETUSER', 'default', 'resetkeys', '~other:*')
    await expect.poll(async () => (await eventsInUse()).at(-1).cause, POLL).toBe('NOPERM')
    await node.command('ACL', 'SETUSER', 'default', 'allkeys')
    await expect.poll(() => events().at(-1).event, POLL).toBe('redis_up')
  }
  proxy.child.kill('SIGTERM')
  expect(await proxy.closed).toEqual([0, null])
})

test("in a cluster, entries go to the replica that has taken a dead node's place", async () => {
  const [cluster, bus] = [await kept(startCluster()), await freePort()]
  const [dying] = cluster.nodes
  const replica = await kept(startRedis('--cluster-enabled', 'yes', '--cluster-port', bus))
  for (const node of cluster.nodes) await node.command('CLUSTER', 'MEET', '127.0.0.1', replica.port, bus)
  await expect.poll(() => replica.command('CLUSTER', 'INFO'), POLL).toContain('cluster_state:ok')
  const id = await dying.command('CLUSTER', 'MYID')
  await expect.poll(() => replica.command('CLUSTER', 'REPLICATE', id), POLL).toBe('OK')
  for (const node of cluster.nodes) await expect.poll(() => node.command('CLUSTER', 'NODES'), POLL).toContain('slave')
  const { eventsInUse, expectToCache } = await proxyOn(cluster.nodes.map((it) => urlOf(it)).join())
  await expectToCache()
  await dying.kill()
  await expect.poll(async () => (await eventsInUse()).at(-1).event, POLL).toBe('redis_down')
  await replica.command('CLUSTER', 'FAILOVER', 'TAKEOVER')
  for (let n = 0; n < 20; n++) await expectToCache()
  expect(await replica.command('KEYS', 'mayread:[^c]*')).not.toEqual([])
})

test('under Sentinel, entries go to the new primary after the old one has died', async () => {
  const { primary, replica } = await kept(startPair('--user', 'cache', 'on', '>secret', '~*', '+@all'))
  const { proxy, expectToCache } = await proxyOn(urlOf(await kept(startSentinel(primary)), 'cache:secret@'))
  await expectToCache()
  await primary.kill()
  await expectToCache()
  expect((await replica.command('ROLE'))[0]).toBe('master')
  proxy.child.kill('SIGTERM')
  expect(await proxy.closed).toEqual([0, null])
})

test("with TLS, the certificate is checked against REDIS_CA_FILE and the URL's name", async () => {
  const { keyFile, certFile } = certificateFor('localhost')
  const tls = ['--tls-cert-file', certFile, '--tls-key-file', keyFile, '--tls-auth-clients', 'no']
  const redis = await kept(startRedis(...tls))
  const other = await startRedis()
  await other.stop()
  await redis.command('CONFIG', 'SET', 'tls-port', other.port)
  await (await proxyOn(`rediss://localhost:${other.port}`, { REDIS_CA_FILE: certFile })).expectToCache()
  expect((await proxyOn(`rediss://localhost:${other.port}`)).events()[0].detail).toMatch('REDIS_CA_FILE')
  const byAddress = await proxyOn(`rediss://127.0.0.1:${other.port}`, { REDIS_CA_FILE: certFile })
  expect(byAddress.events()[0].detail).toMatch('another name')
})

test('under Sentinel with TLS, each host may have a certificate of its own', async () => {
  const [ofSentinel, ofPrimary] = [certificateFor('localhost'), certificateFor('127.0.0.1')]
  const authorities = `${ofSentinel.certFile}.all`
  writeFileSync(authorities, `${ofSentinel.cert}${ofPrimary.cert}`)
  const tls = ({ certFile, keyFile }, port) => [
    ...['--tls-port', port, '--tls-cert-file', certFile, '--tls-key-file', keyFile, '--tls-auth-clients', 'no'],
    ...['--tls-replication', 'yes', '--tls-ca-cert-file', authorities],
  ]
  const [primaryPort, port] = [await freePort(), await freePort()]
  await kept(startRedis(...tls(ofPrimary, primaryPort)))
  await kept(startServer(`sentinel monitor cache 127.0.0.1 ${primaryPort} 1`, ['--sentinel', ...tls(ofSentinel, port)]))
  await (await proxyOn(`rediss://localhost:${port}`, { REDIS_CA_FILE: authorities })).expectToCache()
})

test('the password of the first URL serves for the others, when that node is down', async () => {
  const redis = await kept(startRedis('--requirepass', 'secret'))
  await (await proxyOn(`redis://:secret@127.0.0.1:${await freePort()}, ${urlOf(redis)}`)).expectToCache()
})

test('an idle proxy sends Redis nothing, and connects again if Redis drops it', async () => {
  const redis = await kept(startRedis())
  const { events, expectToCache } = await proxyOn(urlOf(redis))
  await expectToCache()
  await redis.command('CONFIG', 'SET', 'timeout', 2)
  // Redis closes a connection that has sent nothing for that long.
  const idOfProxy = async () => String(await redis.command('CLIENT', 'LIST')).match(/^id=(\d+)/)[1]
  await expect.poll(idOfProxy, POLL).not.toBe(await idOfProxy())
  await expectToCache()
  expect(events().map(({ event }) => event)).toEqual(['redis_up'])
})

test('a replica whose secret no other has says so, and one that is changing its secret does not', async () => {
  const url = urlOf(await kept(startRedis()))
  const [next, other] = [`next ${STORE_SECRET}`, `other ${STORE_SECRET}`]
  const said = []
  for (const secrets of [{}, { STORE_SECRET: next, OLD_STORE_SECRET: STORE_SECRET }, { STORE_SECRET: other }]) {
    said.push((await proxyOn(url, secrets)).proxy.events.join().includes('secrets_differ'))
  }
  expect(said).toEqual([false, false, true])
})

test('a host that routes by SNI, to a server that has no HELLO, is reached', async () => {
  const { key, cert, certFile } = certificateFor('localhost')
  const redis = await kept(startRedis('--rename-command', 'HELLO', ''))
  const portOf = ({ servername }) => servername === 'localhost' && redis.port
  const port = await startRelay(portOf, (listener) => createTlsServer({ key, cert }, listener))
  await (await proxyOn(`rediss://localhost:${port}/2`, { REDIS_CA_FILE: certFile })).expectToCache()
})

test('an ACL needs three commands on one prefix, and each set-up that cannot work is named', async () => {
  const redis = await kept(startRedis())
  await redis.command('ACL', 'SETUSER', 'cache', 'on', '>p,ss@', '~app:*', '+get', '+set', '+setex')
  const url = urlOf(redis, 'cache:p,ss%40@')
  const { events, expectToCache } = await proxyOn(url, { REDIS_PREFIX: 'app:' })
  await expectToCache()
  expect(events().map(({ event }) => event)).toEqual(['redis_no_info', 'redis_up'])

  const replica = await kept(startRedis('--replicaof', '127.0.0.1', redis.port))
  for (const [given, more, words] of [
    [url, {}, /NOPERM.*REDIS_PREFIX/],
    [`${url}/1`, { REDIS_PREFIX: 'app:' }, /NOPERM.*SELECT/],
    [urlOf(redis, 'cache:hunter2@'), {}, /WRONGPASS.*password/],
    [`${urlOf(redis)}/99`, {}, /database/],
    [urlOf(redis), { REDIS_SENTINEL_NAME: 'cache' }, /no Sentinel/],
    [urlOf(replica), {}, /READONLY.*replica/],
  ]) {
    const { proxy, send, events } = await proxyOn(given, more)
    expect(events().map(({ event }) => event)).toEqual(['redis_down'])
    expect(JSON.stringify(events())).toMatch(words)
    expect([(await send('/ask')).status, proxy.events.join().includes('hunter2')]).toEqual([200, false])
    await proxy.stop()
  }
})

test('a full Redis is named, and still gives hits', async () => {
  const redis = await kept(startRedis())
  const { send, eventsInUse } = await proxyOn(urlOf(redis))
  await send('/ask')
  await redis.command('CONFIG', 'SET', 'maxmemory', '1')
  await expect.poll(async () => (await eventsInUse()).at(-1).cause, POLL).toBe('OOM')
  expect((await send('/ask')).cache).toBe('hit')
})
