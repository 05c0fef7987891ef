import { checkOptions, integer } from '../../harness/internal.ts'
import { loadRules } from './rules.ts'
import type { VectorIndex } from './types.ts'

const MIB = 2 ** 20

/**
 * An index in this process. A vector takes a byte for each of its numbers and 128 more, of `maxBytes`: 16 MiB by
 * default.
 */
export function memoryIndex(options: { maxBytes?: number | undefined } = {}): VectorIndex {
  checkOptions('memoryIndex', options, { maxBytes: integer(16_384, 1024 * MIB) })
  const index = new (loadRules().Index)(options.maxBytes ?? 16 * MIB)
  return {
    add(scope, vector, id, { ttlSeconds }) {
      const now = Date.now()
      index.add(scope, Float32Array.from(vector), id, now + ttlSeconds * 1000, now)
    },
    search: (scope, vector, { threshold, limit }) =>
      index.search(scope, Float32Array.from(vector), threshold, limit, Date.now()),
  }
}
