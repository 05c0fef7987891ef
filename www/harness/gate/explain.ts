import { LRUCache } from 'lru-cache'
import { rules } from '../wasm/rules.ts'
import type { Call, GateState } from './call.ts'
import type { Miss } from './lookup.ts'
import { fingerprintOf } from './reader.ts'

const MEMORY_BYTES = 4 * 2 ** 20
const PER_QUESTION = 8

/** Room for the digests of recent misses, by tenant and question. */
export function recentMisses(): NonNullable<GateState['recent']> {
  return new LRUCache({
    maxSize: MEMORY_BYTES,
    sizeCalculation: (requests, key) => [key, ...requests.flat()].reduce((sum, it) => sum + 2 * it.length + 64, 0),
  })
}

/** `explain`: writes to the decision what set a miss apart from a recent request of its tenant. */
export function explain({ gate, reader, report }: Call, { question, reading }: Miss): void {
  if (!gate.recent || !reading || reading.failure || !report.isHeard) return
  const { asked, route, others } = question.source
  const { topic, facets } = rules.profile(asked, route, [
    ...others(),
    ['revisions', JSON.stringify(Object.entries(reading.revisions ?? {}).sort())],
    // Where people share, another reader explains a miss only if nothing else does.
    [gate.share === 'principal' ? 'reader' : '~reader', fingerprintOf(reader)],
  ])
  const key = `${topic} ${reader.principal.tenantId}`
  const recent = gate.recent.get(key) ?? []
  const differs = rules.nearMiss(facets, recent)
  if (differs) report.write({ nearMiss: { differs } })
  gate.recent.set(key, [facets, ...recent].slice(0, PER_QUESTION))
}
