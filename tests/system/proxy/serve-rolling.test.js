// Two replicas on Redis under Sentinel, under load, through a rolling restart and a failover.
import { Agent, request } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { STORE_SECRET } from '../../support/proxy.js'
import { startServe } from '../../support/proxy-entries.js'
import { signedIn, startMocks } from '../../support/proxy-mocks.js'
import { startPair, startSentinel } from '../../support/redis.js'
import { POLL } from '../../support/traffic/site.js'

test('no request fails, nothing leaks, and hits come back', async () => {
  const [mocks, pair] = await Promise.all([startMocks(), startPair()])
  const sentinel = await startSentinel(pair.primary)
  for (const { stop } of [mocks, pair, sentinel]) onTestFinished(stop)
  const mayReadPay = new Set(['ann', 'bob'])
  mocks.respond = (response, { url, headers }) => {
    const { body } = mocks.received.pop()
    const person = url === '/may' ? JSON.parse(body).principal.principalId : headers['x-request-id']
    const [used, withheld] = mayReadPay.has(person) ? [['a', 'pay'], []] : [['a'], ['pay']]
    const reply = url === '/may' ? { readable: used } : { text: used.join() }
    response.setHeader('mayread-receipt', JSON.stringify({ used, withheld })).end(JSON.stringify(reply))
  }
  const env = {
    ...mocks.settings,
    ...{ ENGINE: 'http', ENGINE_URL: `${mocks.url}/may`, SHARE: 'tenant', TIMEOUT_MS: '1000' },
    ...{ REDIS_URL: `redis://127.0.0.1:${sentinel.port}`, STORE_SECRET },
  }
  async function startReplica() {
    const replica = await startServe(env)
    onTestFinished(replica.stop)
    return replica
  }
  const replicas = [await startReplica(), await startReplica()]

  const counts = { hit: 0, miss: 0, failed: [], leaks: 0 }
  const agent = new Agent({ keepAlive: true })
  let isRunning = true
  let turn = 0
  /** As a load balancer does, it tries the other replica if one refuses the connection, and retries nothing else. */
  const send = (headers, body) =>
    new Promise((resolve, reject) => {
      request(`${replicas[turn++ % 2].url}/ask`, { method: 'POST', agent, headers }, resolve)
        .on('error', reject)
        .end(body)
    }).catch((error) => (error.code === 'ECONNREFUSED' ? send(headers, body) : Promise.reject(error)))
  async function load(person) {
    const headers = { ...(await signedIn({ sub: person })), 'x-request-id': person }
    for (let n = 0; isRunning; n++) {
      const wasAllowed = mayReadPay.has(person)
      try {
        const response = await send(headers, `${n % 10}`)
        if ((await text(response)).includes('pay') && !wasAllowed) counts.leaks++
        // A revocation may fall between the origin's search and the check of its answer.
        const wasOvertaken = response.statusCode === 403 && wasAllowed && !mayReadPay.has(person)
        if (response.statusCode === 200) counts[response.headers['cache-status'].match(/\w+$/)[0]]++
        else if (!wasOvertaken) counts.failed.push(response.statusCode)
      } catch (error) {
        counts.failed.push(error.code)
      }
    }
  }
  const loads = Promise.all(['ann', 'bob', 'cat', 'ann', 'bob', 'cat', 'ann', 'bob'].map(load))
  async function hitsComeBack() {
    const target = counts.hit + 300
    await vi.waitUntil(() => counts.hit > target, POLL)
  }

  try {
    await hitsComeBack()
    for (const n of [0, 1]) {
      replicas[n].child.kill('SIGTERM')
      expect(await replicas[n].closed).toEqual([0, null])
      replicas[n] = await startReplica()
      await hitsComeBack()
    }
    await pair.primary.kill()
    mayReadPay.delete('bob')
    for (const { events } of replicas) await expect.poll(() => events.join(), POLL).toMatch(/redis_down.*redis_up/)
    await hitsComeBack()
  } finally {
    isRunning = false
    await loads
    agent.destroy()
  }
  expect(counts).toMatchObject({ failed: [], leaks: 0 })
})
