import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { createClient, createCluster } from '@redis/client'
import { Redis as Upstash } from '@upstash/redis'
import { Cluster, Redis } from 'ioredis'
import { freePort, listen } from './server.js'

const HOST = '127.0.0.1'
const SLOTS = 16_384

/** A real Redis on loopback that saves nothing. After `kill`, `start` brings it back on the same port. */
export const startRedis = (...args) => startServer('', args)

export async function startServer(config, args) {
  const port = await freePort()
  const folder = mkdtempSync(join(tmpdir(), 'mayread-redis-'))
  const file = join(folder, 'redis.conf')
  writeFileSync(file, config)
  let child
  const redis = {
    port,
    async start() {
      child = spawn('redis-server', [file, '--bind', HOST, '--port', port, '--save', '', '--dir', folder, ...args])
      let log = ''
      await new Promise((resolve, reject) => {
        child.stdout.on('data', (chunk) => {
          log += chunk
          if (/Ready to accept connections|Sentinel ID is/.test(log)) resolve()
        })
        child.on('error', reject).on('exit', () => reject(new Error(`redis-server ended:\n${log}`)))
      })
    },
    /** A stopped process keeps its connections open, and answers nothing. */
    hang: (hangs) => child.kill(hangs ? 'SIGSTOP' : 'SIGCONT'),
    async kill() {
      if (child.kill('SIGKILL')) await once(child, 'exit')
    },
    async command(...command) {
      const { client, close } = await CLIENTS['node-redis'](port)
      return client.sendCommand(command.map(String)).finally(close)
    },
    async stop() {
      await redis.kill()
      rmSync(folder, { recursive: true })
    },
  }
  await redis.start()
  return redis
}

/** Three real primaries, each with a third of the slots. */
export async function startCluster() {
  const nodes = []
  for (const third of [0, 1, 2]) {
    const bus = await freePort()
    const node = await startRedis('--cluster-enabled', 'yes', '--cluster-port', bus)
    const edge = (n) => Math.floor((SLOTS * n) / 3)
    await node.command('CLUSTER', 'ADDSLOTSRANGE', edge(third), edge(third + 1) - 1)
    for (const other of nodes) await other.command('CLUSTER', 'MEET', HOST, node.port, bus)
    nodes.push(node)
  }
  for (const node of nodes) {
    while (!String(await node.command('CLUSTER', 'INFO')).includes('cluster_state:ok')) await sleep(50)
  }
  return { port: nodes[0].port, nodes, stop: () => Promise.all(nodes.map((node) => node.stop())) }
}

/** A primary, and a replica that has all its data. */
export async function startPair(...args) {
  const primary = await startRedis('--repl-diskless-sync-delay', '0', ...args)
  const replica = await startRedis('--replicaof', HOST, primary.port, '--repl-diskless-sync-delay', '0', ...args)
  while (!String(await replica.command('ROLE')).includes('connected')) await sleep(50)
  return { primary, replica, stop: () => Promise.all([primary.stop(), replica.stop()]) }
}

/** A Sentinel that knows the primary's replica, and fails over by itself. */
export async function startSentinel(primary) {
  const config = `sentinel monitor cache ${HOST} ${primary.port} 1
    sentinel down-after-milliseconds cache 1000
    sentinel failover-timeout cache 3000`
  const sentinel = await startServer(config, ['--sentinel'])
  while (!String(await sentinel.command('INFO', 'sentinel')).includes('slaves=1')) await sleep(50)
  return sentinel
}

const ignore = () => {}

async function nodeRedis(client) {
  await client.on('error', ignore).connect()
  return { client, close: () => client.destroy() }
}

async function ioredis(client) {
  await once(client.on('error', ignore), 'ready')
  return { client, close: () => client.disconnect() }
}

/** Each connects with its library's defaults but for `options`, and gives the client and what closes it. */
export const CLIENTS = {
  'node-redis': (port, options) => nodeRedis(createClient({ socket: { host: HOST, port }, ...options })),
  ioredis: (port, options) => ioredis(new Redis(port, HOST, options)),
  async upstash(port, options) {
    const rest = await startRest(port)
    const client = new Upstash({ url: rest.url, token: 'a-token-for-tests', enableTelemetry: false, ...options })
    return { client, close: rest.stop, requests: rest.requests }
  },
}

export const CLUSTER_CLIENTS = {
  'node-redis': (port) => nodeRedis(createCluster({ rootNodes: [{ socket: { host: HOST, port } }] })),
  ioredis: (port) => ioredis(new Cluster([{ host: HOST, port }])),
}

/** A mock of Upstash's REST API, which has no server to run here, in front of a real Redis. */
async function startRest(port) {
  const { client, close } = await CLIENTS.ioredis(port)
  const requests = []
  const server = await listen(async (request, response) => {
    const body = await json(request)
    requests.push(body)
    const encoded = (result) =>
      request.headers['upstash-encoding'] === 'base64' && typeof result === 'string' && result !== 'OK'
        ? Buffer.from(result).toString('base64')
        : result
    const run = (command) =>
      client.call(...command).then(
        (result) => ({ result: encoded(result) }),
        (error) => ({ error: error.message }),
      )
    const reply = await (request.url === '/pipeline' ? Promise.all(body.map(run)) : run(body))
    response.writeHead(reply.error ? 400 : 200).end(JSON.stringify(reply))
  })
  return { url: server.url, requests, stop: () => server.stop().then(close) }
}
