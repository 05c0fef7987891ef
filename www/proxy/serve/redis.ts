import { setTimeout as sleep } from 'node:timers/promises'
import { createClient } from '@redis/client'
import type { Store } from 'mayread'
import { redisStore } from 'mayread/redis'
import { announce, codeOf } from './messages.ts'

const RETRY_MS = 500
/** How long the start waits for Redis, so that the first requests can hit if it is up. */
const START_MS = 2000

/** A store that fails at once while Redis is down, reconnects by itself, and never keeps the process alive. */
export async function connectRedis(url: string): Promise<Store> {
  // The client's own retries have timers that would hold a drained process open.
  const client = createClient({ url, disableOfflineQueue: true, socket: { reconnectStrategy: false } })
  let wasUp: boolean | undefined
  function note(isUp: boolean, error?: Error): void {
    // A refusal by Redis itself begins with its code, such as WRONGPASS.
    const cause = codeOf(error) ?? error?.message.match(/^[A-Z]{3,}\b/)?.[0]
    if (isUp !== wasUp) announce(isUp ? 'redis_up' : 'redis_down', { cause })
    wasUp = isUp
  }
  client.on('ready', () => note(true)).on('error', (error: Error) => note(false, error))
  client.unref()

  const connect = (): Promise<unknown> => client.connect().catch(() => {})
  setInterval(() => client.isOpen || connect(), RETRY_MS).unref()
  const started = new AbortController()
  await Promise.race([connect(), sleep(START_MS, undefined, started)])
  started.abort()
  return redisStore(client)
}
