import { LRUCache } from 'lru-cache'
import type { Bytes } from '../bytes.ts'
import { MayreadError } from '../error.ts'
import { announcePurge, followPurges, idSecrets } from './purges.ts'
import type { Named, Records } from './records.ts'

/** About what a key, an array's header and the cache's links take, so that small records count too. */
const OVERHEAD_BYTES = 384

/** It has no timers: the rules refuse an expired entry, and it leaves as the least recently used. */
export function memoryRecords(maxBytes: number): Records {
  const cache = new LRUCache<string, Bytes>({
    maxSize: maxBytes,
    sizeCalculation: (value) => value.length + OVERHEAD_BYTES,
  })
  const catchUp = followPurges(cache)
  const write = (key: string, value: Bytes): void => {
    catchUp()
    if (!cache.set(key, value).has(key)) throw new MayreadError('store_failed', 'the record exceeds limits.memoryBytes')
  }
  function read<Name extends string>(keys: Named<Name, string>): [Named<Name, Bytes>] {
    catchUp()
    const held: Named<Name, Bytes> = {}
    for (const name in keys) held[name] = cache.get(keys[name] ?? '')
    return [held]
  }
  function mint(key: string, value: Bytes): Bytes {
    write(key, value)
    return value
  }
  // A purge replaces the generation in every memory store.
  return { read, write, mint, purge: announcePurge, idSecrets }
}
