import { callback, checkOptions, MayreadError, object, type Rule, required, type Store } from '../harness/internal.ts'
import { marked, markOf, unmarked } from './redis/history.ts'
import { readerOf } from './redis/read.ts'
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
  const read = readerOf(client)
  const hasInfo = 'info' in client || 'masters' in client

  async function write(command: SetEx, key: string, value: Uint8Array, ttlSeconds: number): Promise<boolean> {
    const [[, info = ''] = []] = hasInfo ? await read([key]) : []
    const text = marked(toText(value), markOf(String(asText(info))))
    return asText(await command(key, Math.max(1, Math.ceil(ttlSeconds)), text)) === 'OK'
  }

  return {
    get: async (keys) =>
      (await read(keys)).map(([reply, info]) => {
        if (reply === undefined) throw new MayreadError('store_failed', 'redisStore: GET gave no reply')
        const mark = markOf(String(asText(info)))
        const text = reply === null ? undefined : unmarked(asText(reply), mark)
        return text === undefined ? undefined : fromText(text)
      }),
    async set(key, value, ttlSeconds) {
      // Upstash's client resolves an aborted command, and a purge must not pass for done.
      if (!(await write(setEx, key, value, ttlSeconds))) {
        throw new MayreadError('store_failed', 'redisStore: SETEX was not confirmed')
      }
    },
    ...(setNx && { setIfAbsent: (key, value, ttlSeconds) => write(setNx, key, value, ttlSeconds) }),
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
