import { encode } from './bytes.ts'
import { MayreadError } from './error.ts'
import { anything, callback, checkOptions, optionError, required } from './options.ts'
import * as copy from './wasm/copy.ts'
import * as generated from './wasm/generated/core.js'
import module from './wasm/generated/core_bg.wasm'
import { start } from './wasm/start.ts'

type CoreEntry = Omit<generated.CoreEntry, 'answer'> & { answer: string }
type Retrieval = generated.Retrieval

/** A module of its own, so that a program which uses just these functions does not carry the gate's rules. */
const rules = start(generated, module)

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

/** In UTF-16 units, more than a query or an answer may have. */
const MAX_TEXT = 2 ** 18
/** A reranker may split documents into passages, but no list of results or of sources is longer than this. */
const MAX_RESULTS = 2048

const { text, optionalText, optionalTexts } = copy
const SCOPE: copy.Shape<CoreEntry['scope']> = {
  tenantId: text,
  principalId: text,
  policyRevision: text,
  corpusRevision: text,
  retrievalProfile: text,
  promptVersion: optionalText,
  groups: optionalTexts,
  share: optionalText,
}

/** Lower-case hex SHA-256 of the exact query: 1 to 16,384 bytes of valid UTF-8. */
export function queryDigest(query: string | Uint8Array): string {
  return rules.queryDigest(copyQuery(query))
}

/** The key of a query in a scope. It says which answer might be reused, never that it may be. */
export function cacheKey(scope: Scope, query: string | Uint8Array): string {
  return rules.cacheKey(copyScope(scope), copyQuery(query))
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
  if (!copy.reading('invalid_store', 'store', () => store instanceof Map)) {
    throw new MayreadError('invalid_store', 'store must be a Map')
  }
  const [ownScope, ownQuery] = [copyScope(scope), copyQuery(query)]
  const key = rules.cacheKey(ownScope, ownQuery)
  const expiresAt = copy.number(now) + copy.number(ttlSeconds)
  const entry = copyEntry({ scope: ownScope, queryDigest: rules.queryDigest(ownQuery), answer, sourceIds, expiresAt })
  rules.checkEntry(encoded(entry), copy.number(now))
  copy.reading('invalid_store', 'store', () => store.set(key, entry as CacheEntry))
  return key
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
    const key = cacheKey(scope, query)
    const stored = store instanceof Map ? store.get(key) : undefined
    if (!stored) return null
    const entry = copyEntry(stored)
    const granted = copy.grantedOf(entry.sourceIds, allowedIds) ?? []
    const isGranted = new Uint8Array(entry.sourceIds.map((id) => Number(granted.includes(id))))
    return rules.isReleased(encoded(entry), key, isGranted, copy.number(now)) ? entry.answer : null
  } catch {
    return null
  }
}

/** The candidates that are in the caller's tenant and granted, in order and once each. Never throws. */
export function authorizeIds(candidateIds: readonly string[], access: Access): string[] {
  return authorize(candidateIds, access)?.ids ?? []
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
  const authorized = authorize(candidateIds, options, text(query, MAX_TEXT))
  if (!authorized) return []
  const { ids, retrieval } = authorized

  /**
   * Keeps the authorized documents, since `load` or `rerank` may give documents that nobody asked for. Several results
   * may share one id, as passages of one document do.
   */
  function keepAuthorized(given: unknown): D[] {
    if (!copy.isList(given, MAX_RESULTS))
      throw optionError('rerank', `must give an array of at most ${MAX_RESULTS} documents`)
    const documents = [...new Set(given)].filter((document) => typeof copy.fieldsOf(document).text === 'string') as D[]
    const rows = documents.map((document) => rowOf(ids.find((id) => id === document.documentId) ?? '', document))
    return Array.from(rules.authorizeRows({ ...retrieval, rows }), (position) => documents[position] as D)
  }

  const documents = keepAuthorized(await Promise.all(ids.map(async (id) => options.load(id, retrieval.tenantId))))
  return documents.length === 0 ? [] : keepAuthorized(await options.rerank(query, documents))
}

/** `undefined` if a field of `access` is missing or cannot be read. */
function authorize(
  candidateIds: unknown,
  access: Access,
  query?: string,
): { ids: string[]; retrieval: Retrieval } | undefined {
  try {
    const { auth, catalog, policy } = access
    const [tenantId, principalId] = [text(auth.tenantId), text(auth.principalId)]
    const principals = policy instanceof Map ? policy.get(tenantId) : undefined
    const grants = principals instanceof Map ? principals.get(principalId) : undefined
    if (!(grants instanceof Set && catalog instanceof Map && copy.isList(candidateIds))) return undefined
    const granted = copy.grantedOf([...new Set(copy.texts(candidateIds))], grants) ?? []
    const rows = granted.map((id) => rowOf(id, catalog.get(id)))
    const retrieval = { tenantId, principalId, query, candidateCount: candidateIds.length, rows }
    return { ids: Array.from(rules.authorizeRows(retrieval), (position) => granted[position] as string), retrieval }
  } catch {
    return undefined
  }
}

function rowOf(id: string, row: unknown): Retrieval['rows'][number] {
  const { documentId, tenantId } = copy.fieldsOf(row)
  return [id, text(documentId), text(tenantId)]
}

const copyScope = (scope: unknown): CoreEntry['scope'] => copy.object(scope, SCOPE, 'invalid_scope', 'scope')

function copyQuery(query: unknown): string {
  try {
    const isBytes = ArrayBuffer.isView(query) && query instanceof Uint8Array && query.length <= MAX_TEXT
    return isBytes ? new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(query) : text(query, MAX_TEXT)
  } catch {
    return ''
  }
}

const encoded = (entry: CoreEntry): generated.CoreEntry => ({ ...entry, answer: encode(entry.answer) })

const copyEntry = (entry: Record<keyof CacheEntry, unknown>): CoreEntry => ({
  scope: copyScope(entry.scope),
  queryDigest: text(entry.queryDigest),
  answer: text(entry.answer, MAX_TEXT),
  sourceIds: copy.reading('invalid_sources', 'sourceIds', () => copy.texts(entry.sourceIds, MAX_RESULTS)),
  expiresAt: copy.number(entry.expiresAt),
})
