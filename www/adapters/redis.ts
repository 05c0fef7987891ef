import { callback, checkOptions, MayreadError, object, type Rule, required, type Store } from '../harness/internal.ts'
import { fromText, toText } from './text.ts'

type SetEx = (key: string, seconds: number, value: string) => PromiseLike<unknown>

/** What `redisStore` uses of a client: node-redis spells the command one way, ioredis and Upstash the other. */
type Client = { get(key: string): PromiseLike<unknown> } & ({ setEx: SetEx } | { setex: SetEx })

/**
 * Keeps entries in Redis, through a client of node-redis, ioredis or Upstash that the caller connects and closes.
 * Values are text, which all three carry alike, so that processes with different clients share them.
 */
export function redisStore(client: Client): Store {
  checkOptions('redisStore', { client }, { client: required(redisClient) })
  const setEx: SetEx = 'setEx' in client ? (...args) => client.setEx(...args) : (...args) => client.setex(...args)
  const setNx = setNxOf(client)
  return {
    // A cluster refuses an `MGET` across slots. The clients send these together, without waiting in between.
    async get(keys) {
      const replies = await Promise.all(keys.map((key) => client.get(key)))
      if (replies.includes(undefined)) throw new MayreadError('store_failed', 'redisStore: GET gave no reply')
      return replies.map((reply) => (reply === null ? undefined : fromText(asText(reply))))
    },
    async set(key, value, ttlSeconds) {
      // Upstash's client resolves an aborted command, and a purge must not pass for done.
      const reply = await setEx(key, Math.max(1, Math.ceil(ttlSeconds)), toText(value))
      if (asText(reply) !== 'OK') throw new MayreadError('store_failed', 'redisStore: SETEX was not confirmed')
    },
    ...(setNx && {
      setIfAbsent: async (key, value, ttlSeconds) =>
        asText(await setNx(key, Math.max(1, Math.ceil(ttlSeconds)), toText(value))) === 'OK',
    }),
  }
}

/** Each client takes the options of `SET` in its own way, and one that is not known might drop the TTL. */
function setNxOf(client: Client): SetEx | undefined {
  const { set } = client as { set?: (...args: unknown[]) => PromiseLike<unknown> }
  if (!set) return undefined
  if ('setEx' in client) return (key, seconds, value) => set.call(client, key, value, { NX: true, EX: seconds })
  if ('defineCommand' in client) return (key, seconds, value) => set.call(client, key, value, 'EX', seconds, 'NX')
  if ('createScript' in client) return (key, seconds, value) => set.call(client, key, value, { nx: true, ex: seconds })
  return undefined
}

/** node-redis can be set to give strings as buffers. */
const asText = (reply: unknown): unknown => (reply instanceof Uint8Array ? new TextDecoder().decode(reply) : reply)

const redisClient: Rule = {
  test(value) {
    const has = (name: string): boolean => callback.test((value as Record<string, unknown>)[name])
    return object.test(value) && has('get') && (has('setEx') || has('setex'))
  },
  expected: 'a client of node-redis, ioredis or Upstash, and not a promise of one',
}
