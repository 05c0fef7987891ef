// A bundler can load a module more than once, as Next.js does for Server Actions. Each copy then makes
// a gate with a memory of its own, so a purge is told to every memory store in the process.

import type { Bytes } from '../bytes.ts'

const PURGES = Symbol.for('mayread.purges.2')
const KEPT = 1024

/** The latest generations that purges wrote, by their keys, and the number of all that ever were. */
interface Purges {
  latest: [key: string, generation: Bytes][]
  count: number
  idSecret?: string
}

function purges(): Purges {
  const globals = globalThis as { [PURGES]?: Purges }
  globals[PURGES] ??= { latest: [], count: 0 }
  return globals[PURGES]
}

/** Made on first use, as a worker has no random values at module scope. */
export function idSecrets(): [string] {
  const all = purges()
  all.idSecret ??= crypto.randomUUID()
  return [all.idSecret]
}

export function announcePurge(key: string, generation: Bytes): void {
  const all = purges()
  all.count++
  if (all.latest.push([key, generation]) > KEPT) all.latest.shift()
}

/** Gives a function that puts into `cache` what purges have written since its last call. */
export function followPurges(cache: { set(key: string, generation: Bytes): void; clear(): void }): () => void {
  const all = purges()
  let seen = all.count
  return () => {
    if (seen === all.count) return
    const missed = all.count - seen
    if (missed > all.latest.length) cache.clear()
    else for (const [key, generation] of all.latest.slice(-missed)) cache.set(key, generation)
    seen = all.count
  }
}
