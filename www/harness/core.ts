import { anything, callback, checkOptions, required } from './options.ts'
import { rules } from './wasm/rules.ts'

export interface Scope {
  tenantId: string
  principalId: string
  policyRevision: string
  corpusRevision: string
  retrievalProfile: string
  promptVersion?: string
  groups?: readonly string[]
  /** `'groups'` needs `groups`, and leaves the principal out of the key. */
  share?: 'principal' | 'groups'
}

export interface CacheEntry {
  scope: Scope
  queryDigest: string
  answer: string
  sourceIds: string[]
  /** In seconds. */
  expiresAt: number
}

export interface Access {
  auth: { tenantId: string; principalId: string }
  catalog: ReadonlyMap<string, { documentId: string; tenantId: string | null }>
  /** Tenant, then principal, then the ids of the documents granted. */
  policy: ReadonlyMap<string, ReadonlyMap<string, ReadonlySet<string>>>
}

export interface Document {
  documentId: string
  tenantId: string
  text: string
}

export interface QueryOptions<D extends Document = Document> extends Access {
  load(documentId: string, tenantId: string): D | null | undefined | PromiseLike<D | null | undefined>
  rerank(query: string, documents: D[]): readonly D[] | PromiseLike<readonly D[]>
}

/** Lower-case hex SHA-256 of the exact query: 1 to 16,384 bytes of valid UTF-8. */
export function queryDigest(query: string | Uint8Array): string {
  return rules.queryDigest(query)
}

/** The key of a query in a scope. It says which answer might be reused, never that it may be. */
export function cacheKey(scope: Scope, query: string | Uint8Array): string {
  return rules.cacheKey(scope, query)
}

/** Stores an answer with its sources and gives its key. Throws, and stores nothing, on bad input. */
export function put(
  store: Map<string, CacheEntry>,
  scope: Scope,
  query: string | Uint8Array,
  answer: string,
  sourceIds: readonly string[],
  now: number,
  ttlSeconds: number,
): string {
  return rules.put(store, scope, query, answer, sourceIds, now, ttlSeconds)
}

/** The stored answer, if it is this scope's, has not expired, and every source is allowed. Never throws. */
export function getAuthorized(
  store: ReadonlyMap<string, CacheEntry>,
  scope: Scope,
  query: string | Uint8Array,
  allowedIds: ReadonlySet<string> | readonly string[],
  now: number,
): string | null {
  try {
    return rules.getAuthorized(store, scope, query, allowedIds, now)
  } catch {
    return null
  }
}

/** The candidates that are in the caller's tenant and granted, in order and once each. Never throws. */
export function authorizeIds(candidateIds: readonly string[], access: Access): string[] {
  try {
    return rules.authorizeIds(candidateIds, access)
  } catch {
    return []
  }
}

/** Authorizes the candidates, then loads and reranks those alone. */
export async function runQuery<D extends Document = Document>(
  query: string,
  candidateIds: readonly string[],
  options: QueryOptions<D>,
): Promise<D[]> {
  checkOptions('runQuery', options, {
    auth: anything,
    catalog: anything,
    policy: anything,
    load: required(callback),
    rerank: required(callback),
  })
  const plan = rules.planQuery(query, candidateIds, options)
  if (plan === undefined) return []
  const loaded = await Promise.all(plan.ids.map(async (id) => options.load(id, plan.tenantId)))
  const documents = rules.keepDocuments(plan, loaded) as D[]
  if (documents.length === 0) return []
  const ranked = await options.rerank(query, documents)
  return rules.keepDocuments(plan, ranked) as D[]
}
