import type { EventEmitter } from 'node:events'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { MayreadError, type Store } from 'mayread'
import { redisStore } from 'mayread/redis'
import { announce } from '../../log.ts'
import type { Settings } from '../../settings.ts'
import { CannotStart, codeOf } from '../messages.ts'
import { causeOf } from './cause.ts'
import { check, type Flaws } from './check.ts'
import { type Client, connect, SILENT_MS } from './connect.ts'

/** How soon a failure is looked into, and how often while it lasts. */
const RETRY_MS = 500
/** How often a connection that works is checked, while it is in use. */
const IN_USE_MS = 10_000

const WARNINGS: Record<keyof Flaws, [event: string, detail: string]> = {
  secretsDiffer: [
    'secrets_differ',
    'another proxy has used this Redis with another STORE_SECRET, and a purge on one does not reach the other. Give replicas one secret, and separate caches each a REDIS_PREFIX',
  ],
  hasNoHistory: [
    'redis_no_info',
    'Redis does not answer INFO replication, so a failover or a restart from a snapshot can undo a purge. Allow INFO in its ACL',
  ],
}

/**
 * A store that fails at once while Redis is down. After any failure it tries a write and a read, and connects anew if
 * those fail too, since a server that has become a replica or gone silent leaves its connection open. While the proxy
 * is idle, it sends nothing.
 */
export async function keepRedis(given: string[], settings: Settings): Promise<Store & { close(): void }> {
  const urls = withSameLogin(given)
  const ca = readAuthority(settings.REDIS_CA_FILE)
  let current: { client: Client; store: Required<Store> } | undefined
  let isClosed = false
  let announced = ''
  const warned = new Set<string>()
  let checkedAt = 0
  let isCheckDue = true

  function note(event: string, fields = {}): void {
    const state = event + JSON.stringify(fields)
    if (state !== announced && !isClosed) announce(event, fields)
    announced = state
  }

  function drop(): void {
    current?.client.disconnect()
    current = undefined
  }

  function checkIn(ms: number): void {
    if (!isCheckDue && !isClosed) setTimeout(runCheck, ms).unref()
    isCheckDue = true
  }

  function warn(flaws: Flaws): void {
    for (const [flaw, [event, detail]] of Object.entries(WARNINGS)) {
      if (!flaws[flaw as keyof Flaws] || warned.has(event)) continue
      warned.add(event)
      announce(event, { detail })
    }
  }

  async function open(): Promise<Client> {
    const client = await connect({ ...settings, urls, ca })
    const events: EventEmitter = client
    events.on('error', (error) => note('redis_down', causeOf(error))).on('end', () => checkIn(0))
    return client
  }

  async function runCheck(): Promise<void> {
    let client = current?.client
    let isUp = false
    // Redis closes a connection that is idle for its `timeout`, and is not down for that.
    if (client?.status === 'end') client = current = undefined
    try {
      client ??= await open()
      warn(await check(client, settings))
      current ??= { client, store: redisStore(client) as Required<Store> }
      note('redis_up')
      isUp = true
    } catch (error) {
      const fields = causeOf(error)
      note('redis_down', fields)
      // A server that is full can still be read.
      if (client && fields.cause === 'OOM') current ??= { client, store: redisStore(client) as Required<Store> }
      else {
        client?.disconnect()
        current = undefined
        urls.push(urls.shift() as URL)
      }
    }
    checkedAt = Date.now()
    isCheckDue = false
    if (isClosed) drop()
    else if (!isUp || client?.status === 'end') checkIn(RETRY_MS)
  }

  async function use<T>(command: (store: Required<Store>) => T | Promise<T>): Promise<T> {
    if (Date.now() - checkedAt > IN_USE_MS) checkIn(0)
    try {
      if (!current) throw new MayreadError('store_failed', 'Redis is down')
      return await command(current.store)
    } catch (error) {
      checkIn(RETRY_MS)
      throw error
    }
  }

  // The start waits a little, so that the first requests can hit if Redis is up.
  await Promise.race([runCheck(), sleep(SILENT_MS, undefined, { ref: false })])
  return {
    get: (keys) => use(async (store) => store.get(keys)),
    set: (...args) => use(async (store) => store.set(...args)),
    setIfAbsent: (...args) => use(async (store) => store.setIfAbsent(...args)),
    close() {
      isClosed = true
      drop()
    },
  }
}

/** People give the password and the database once, with the first node. */
function withSameLogin(given: string[]): [URL, ...URL[]] {
  const urls = given.map((it) => new URL(it))
  for (const part of ['username', 'password', 'pathname'] as const) {
    const [first = ''] = urls.map((url) => url[part]).filter((it) => it !== '' && it !== '/')
    for (const url of urls) if (url[part] === '' || url[part] === '/') url[part] = first
  }
  return urls as [URL, ...URL[]]
}

function readAuthority(file: string | undefined): Buffer | undefined {
  try {
    return file === undefined ? undefined : readFileSync(file)
  } catch (error) {
    throw new CannotStart(`REDIS_CA_FILE cannot be read (${codeOf(error)})`)
  }
}
