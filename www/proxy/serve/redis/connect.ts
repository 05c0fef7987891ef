// One attempt to reach Redis, as a single server, a cluster or the primary that Sentinels name.
import { isIP } from 'node:net'
import { checkServerIdentity, type PeerCertificate } from 'node:tls'
import { Cluster, Redis, type RedisOptions } from 'ioredis'
import type { Settings } from '../../settings.ts'

/** A server that owes a reply for this long counts as gone. */
export const SILENT_MS = 2000

export type Client = Redis | Cluster

/** What no retry can mend, in words that are safe to log. */
export class WrongSetUp extends Error {}

export interface Target extends Pick<Settings, 'REDIS_PREFIX' | 'REDIS_SENTINEL_NAME' | 'REDIS_SENTINEL_PASSWORD'> {
  /** The first URL is asked whether it is a single server, a node of a cluster or a Sentinel. */
  urls: [URL, ...URL[]]
  ca: Buffer | undefined
}

export async function connect(target: Target): Promise<Client> {
  const [url] = target.urls
  const options = optionsOf(target)
  const { seed, mode, credentials } = await askSeed(url, options, target.REDIS_SENTINEL_PASSWORD)
  const ofNodes = forNodes(options, target.urls)
  const db = Number(url.pathname.slice(1))
  try {
    if (mode === 'cluster') {
      if (db !== 0) throw new WrongSetUp('a cluster has no database but 0')
      return await opened(clusterOf(target, ofNodes))
    }
    if (mode === 'sentinel') {
      const name = target.REDIS_SENTINEL_NAME ?? (await onlyPrimary(seed))
      return await opened(new Redis({ ...ofNodes, db, name, ...sentinelOptions(target, ofNodes, credentials) }))
    }
    if (target.REDIS_SENTINEL_NAME) throw new WrongSetUp('REDIS_SENTINEL_NAME is set, and REDIS_URL is no Sentinel')
    if (db !== 0) await seed.select(db)
    return seed
  } catch (error) {
    seed.disconnect()
    throw error
  } finally {
    if (mode !== 'standalone') seed.disconnect()
  }
}

type Credentials = Pick<Options, 'username' | 'password'>

/** Connects to the server that the URL names, and finds out what it is. */
async function askSeed(url: URL, options: Options, sentinelPassword: string | undefined) {
  async function ask({ username, password }: Credentials) {
    const seed = await opened(new Redis({ ...options, ...addressOf(url), username, password }))
    // An ACL may forbid the question.
    const info = await seed.info('server').catch(() => '')
    const mode = info.match(/^(?:redis|server)_mode:(\w+)/m)?.[1] ?? (await guessMode(seed))
    return { seed, mode, credentials: { username, password } }
  }
  if (sentinelPassword) return ask({ username: '', password: sentinelPassword })
  return ask(options).catch(async (error: Error) => {
    // Sentinels often have no users, while their primary does.
    const asked = error.message.startsWith('WRONGPASS') && (await ask({ username: '', password: '' }).catch(() => {}))
    if (asked && asked.mode === 'sentinel') return asked
    if (asked) asked.seed.disconnect()
    throw error
  })
}

/** A client fails at once and does not retry: `store.ts` replaces it. */
function optionsOf({ urls: [url], ca, REDIS_PREFIX = '' }: Target) {
  const { host } = addressOf(url)
  return {
    username: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
    // Node sends no server name by itself, and a hosted Redis may route by it.
    ...(url.protocol === 'rediss:' && { tls: { ca, ...(!isIP(host) && { servername: host }) } }),
    keyPrefix: REDIS_PREFIX,
    // Version 3 of the protocol begins with HELLO, which older servers and some proxies refuse.
    protocol: 2,
    disableClientInfo: true,
    enableReadyCheck: false,
    lazyConnect: true,
    enableOfflineQueue: false,
    retryStrategy: () => null,
    connectTimeout: SILENT_MS,
    socketTimeout: SILENT_MS,
    disconnectTimeout: 0,
    // The proxy sends nothing while it is idle, and a NAT would forget the connection.
    keepAlive: 30_000,
  } satisfies RedisOptions
}

type Options = ReturnType<typeof optionsOf>

/** The certificate of a node that Redis names may be for that node, or for a host in `REDIS_URL`. */
function forNodes(options: Options, urls: URL[]): Options {
  if (!options.tls) return options
  const names = urls.map((url) => addressOf(url).host)
  const check = (host: string, certificate: PeerCertificate): Error | undefined =>
    names.some((name) => !checkServerIdentity(name, certificate)) ? undefined : checkServerIdentity(host, certificate)
  const tls = { ca: options.tls.ca, checkServerIdentity: check }
  return { ...options, tls }
}

const addressOf = ({ hostname, port }: URL): { host: string; port: number } => ({
  host: hostname.replace(/[[\]]/g, ''),
  port: Number(port || 6379),
})

/** `connect` rejects with "Connection is closed", and tells the cause in an event. */
async function opened<Opened extends Client>(client: Opened): Promise<Opened> {
  let cause: unknown
  client.on('error', (error: Error & { lastNodeError?: Error }) => {
    cause ??= error.lastNodeError ?? error
  })
  await client.connect().catch((error: unknown) => {
    cause ??= error
  })
  if (cause === undefined) return client
  client.disconnect()
  throw cause
}

/** A cluster refuses a command on keys of two slots, and a Sentinel knows no such command. */
async function guessMode(seed: Redis): Promise<string> {
  const refusal = await seed.mget('mayread:a', 'mayread:b').catch((error: Error) => error.message)
  if (/^(CROSSSLOT|MOVED)/.test(String(refusal))) return 'cluster'
  return /^ERR unknown command/.test(String(refusal)) ? 'sentinel' : 'standalone'
}

function clusterOf(
  { urls }: Target,
  { keyPrefix, enableOfflineQueue, retryStrategy, ...redisOptions }: Options,
): Cluster {
  return new Cluster(urls.map(addressOf), {
    redisOptions,
    keyPrefix,
    enableOfflineQueue,
    lazyConnect: true,
    clusterRetryStrategy: retryStrategy,
    // A certificate is for a node's name, not for its address.
    dnsLookup: (host, done) => done(null, host),
  })
}

function sentinelOptions({ urls }: Target, { tls }: Options, { username, password }: Credentials) {
  return {
    sentinels: urls.map(addressOf),
    sentinelUsername: username,
    sentinelPassword: password,
    ...(tls && { sentinelTLS: tls, enableTLSForSentinelMode: true }),
    sentinelCommandTimeout: SILENT_MS,
    sentinelRetryStrategy: () => null,
    // After a failover, the old primary takes writes for some seconds, and a purge among them would be lost.
    failoverDetector: true,
  } satisfies RedisOptions
}

async function onlyPrimary(sentinel: Redis): Promise<string> {
  const [primary, ...others] = (await sentinel.call('SENTINEL', 'MASTERS')) as string[][]
  const name = primary?.[primary.indexOf('name') + 1]
  if (name && others.length === 0) return name
  throw new WrongSetUp('the Sentinel does not watch exactly one primary. Name one in REDIS_SENTINEL_NAME')
}
