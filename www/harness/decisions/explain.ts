import { LRUCache } from 'lru-cache'
import { type Call, perGate } from '../call/call.ts'
import type { Miss } from '../lookup/lookup.ts'
import { type HeaderList, rules } from '../wasm/rules.ts'

const MEMORY_BYTES = 4 * 2 ** 20
const PER_QUESTION = 8

/** The digests of recent misses, by tenant and question. */
const recentOf = perGate(
  () =>
    new LRUCache<string, { at: number; facets: string[] }[]>({
      maxSize: MEMORY_BYTES,
      sizeCalculation: (requests, key) =>
        [key, ...requests.flatMap(({ facets }) => facets)].reduce((sum, it) => sum + 2 * it.length + 64, 0),
    }),
)

/** For the option `explain`, and for advice: reports what set a miss apart from a recent request of its tenant. */
export function explain({ gate, reader, policy, report }: Call, { question, read }: Miss): void {
  const isAsked = gate.explain && gate.onDecision !== undefined
  const isAdvised = (gate.explain || policy.level === 'answer') && !gate.advisor.hasHit(report.route)
  if (!read || read.failure || (!isAsked && !isAdvised)) return
  const { tenantId, principalId, groups, attributes = {} } = reader.principal
  const others: HeaderList = [
    ['name', question.asked.request ? '' : report.route],
    ['sources', String(question.sources)],
    ['revisions', JSON.stringify(read.revisions)],
    // The `~` marks a weak difference. When entries are shared, a different reader is only reported as the cause of a
    // miss if nothing else differs.
    [policy.share === 'principal' ? 'reader' : '~reader', JSON.stringify([principalId, groups?.toSorted()])],
  ]
  for (const [name, value] of Object.entries(attributes)) others.push([`attributes.${name}`, JSON.stringify(value)])
  const { topic, facets } = rules.profile(question.asked, question.route, question.body, others)
  const key = `${topic}  ${tenantId}`
  const recent = recentOf(gate).get(key) ?? []
  const now = gate.now()
  const nearMiss = rules.nearMiss(
    facets,
    recent.map(({ at, facets }) => [now - at, facets]),
  )
  if (nearMiss && isAsked) report.write({ nearMiss })
  // An app may put one question into two prompts on purpose, first to rewrite it and then to answer it. So advice
  // mentions how a model call's prompt differed only from the third miss on.
  if (policy.level === 'answer' || recent.length > 1) report.hint({ differs: [], ...nearMiss })
  recentOf(gate).set(key, [{ at: now, facets }, ...recent].slice(0, PER_QUESTION))
}
