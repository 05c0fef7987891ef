import { callback, checkOptions, object, type Rule, required, type Store } from '../harness/internal.ts'
import { fromText, toText } from './text.ts'

/** The least that KV accepts. An entry carries its own expiry, so a shorter TTL is still exact. */
const MIN_TTL_SECONDS = 60

/** What `kvStore` uses of a Workers KV binding. */
interface Namespace {
  get(keys: string[]): Promise<Map<string, string | null>>
  put(key: string, value: string, options: { expirationTtl: number }): Promise<void>
}

/** Keeps entries in Workers KV, as base64: a read of several keys at once gives text alone. */
export function kvStore(namespace: Namespace): Store {
  checkOptions('kvStore', { namespace }, { namespace: required(binding) })
  return {
    async get(keys) {
      if (keys.length === 0) return []
      const values = await namespace.get(keys)
      return keys.map((key) => {
        const text = values.get(key)
        return typeof text === 'string' ? fromText(text) : undefined
      })
    },
    async set(key, value, ttlSeconds) {
      await namespace.put(key, toText(value), { expirationTtl: Math.max(MIN_TTL_SECONDS, Math.ceil(ttlSeconds)) })
    },
  }
}

const binding: Rule = {
  test: (value) => object.test(value) && [(value as Namespace).get, (value as Namespace).put].every(callback.test),
  expected: 'a Workers KV binding',
}
