import type { Naming } from './misuse.ts'
import type { Check, Cost, Digests, Level, NearMiss, NotShared, Reason } from './wasm/generated/mayread.js'

export type { Reason }

export type Awaitable<T> = T | PromiseLike<T>

export interface Principal {
  tenantId: string
  principalId: string
  /** Absent means unknown, which is not `[]`. */
  groups?: readonly string[]
  /** JSON values. They are part of the key, so keep them stable. */
  attributes?: Record<string, unknown>
}

/** The signal aborts when the call times out or its request is cancelled. */
export interface Io<Env> {
  signal: AbortSignal
  env: Env
}

/**
 * Gives those of `ids` that the principal may read, with their current versions if it has them. Throws if it cannot
 * tell.
 */
export type Authorizer<Env = unknown> = (
  principal: Principal,
  ids: string[],
  io: Io<Env>,
) => Awaitable<readonly (string | { id: string; version?: Version })[] | ReadonlySet<string>>

/** Gives each document's tenant and current version. A document that is not in the map is deleted. */
export type Catalog<Env = unknown> = (
  principal: Principal,
  ids: string[],
  io: Io<Env>,
) => Awaitable<ReadonlyMap<string, { tenantId: string | null; version?: Version }>>

export type Version = string | number | null | undefined

/** All that shapes an answer and is neither in the request nor in a source. A change ends every entry. */
export interface Revisions {
  policyRevision?: string | undefined
  corpusRevision?: string | undefined
  retrievalProfile?: string | undefined
  promptVersion?: string | undefined
}

export interface Store {
  /** One item for each key, in order. Rejects on failure: an error is not a missing value. */
  get(keys: string[]): Promise<(Uint8Array | undefined)[]>
  set(key: string, value: Uint8Array, ttlSeconds: number): Promise<void>
  /** Writes in one atomic step unless the key has a value, and gives whether it wrote. */
  setIfAbsent?(key: string, value: Uint8Array, ttlSeconds: number): Promise<boolean>
}

export interface GateOptions<Env = unknown> {
  authorize: Authorizer<Env>
  catalog?: Catalog<Env> | undefined
  revisions?: Revisions | ((principal: Principal, io: Io<Env>) => Awaitable<Revisions>) | undefined
  /** From when the origin is called. Default 300; 0 stores nothing. */
  ttlSeconds?: number | undefined
  share?: 'principal' | 'groups' | 'tenant' | undefined
  /** Default: bounded memory. */
  store?: Store | undefined
  /** Seals what goes into `store`: 32 characters or more, or a list of such, newest first. */
  secret?: string | readonly string[] | undefined
  /** For each call to the authorizer, the catalog, `revisions` or the store. Default 1000. */
  timeoutMs?: number | undefined
  limits?:
    | {
        /** The longest request that is cached. Default 1 MiB. */
        requestBytes?: number | undefined
        /** The longest answer that is stored. Default 1 MiB. */
        answerBytes?: number | undefined
        /** The size of the default store. Default 32 MiB. */
        memoryBytes?: number | undefined
        /** For all bodies that are being recorded or held at once. Default 32 MiB. */
        bufferBytes?: number | undefined
        /** How long a request waits for an identical one. Default: 60 s, or 30 × `timeoutMs` if that is more. */
        waitMs?: number | undefined
      }
    | undefined
  /** Holds fresh answers to their sources too. Default true. */
  checkFresh?: boolean | undefined
  mode?: 'enforce' | 'shadow' | undefined
  /** Adds `nearMiss` to the decision on a miss. Default: true in shadow mode. */
  explain?: boolean | undefined
  onDecision?: ((decision: Decision) => unknown) | undefined
  /**
   * Gets what one of your functions, or the store, threw. An error may quote a question, so the default prints only
   * which part failed, and the error's name and code.
   */
  onError?: ((error: unknown, source: { part: Part }) => unknown) | undefined
  /** Told once why a route has never hit, and what to change. Default: `console.warn`. */
  onAdvice?: ((message: string) => unknown) | undefined
  /** In milliseconds. */
  now?: (() => number) | undefined
}

/** Later releases may add parts. */
export type Part =
  | 'identify'
  | 'key'
  | 'revisions'
  | 'store'
  | 'authorize'
  | 'catalog'
  | 'origin'
  | 'receipt'
  | 'embed'
  | 'confirm'
  | 'index'
  | 'onHit'
  | 'onDecision'
  | 'onAdvice'
  | 'now'

export interface FilterOptions<Candidate> {
  /** The document that a candidate belongs to, unless candidates are ids. Several chunks may share one. */
  id?: (candidate: Candidate) => string
  /** The version of the text that the candidate carries. */
  version?: (candidate: Candidate) => Version
  limit?: number
}

/** An id is a string, so candidates such as numbers or objects compile only with the option `id`. */
type Candidates<Candidate, Given> = readonly Candidate[] &
  ('id' extends Given ? unknown : readonly (string | null | undefined)[])

type Option = keyof FilterOptions<unknown>

export interface Context<Env = unknown> {
  principal: Principal
  env: Env
  /** The readable candidates, in order. Writes the receipt. Rejects if the authorizer fails. */
  filter<Candidate, Given extends Option = never>(
    candidates: Candidates<Candidate, Given>,
    options?: FilterOptions<Candidate> & Naming<Given>,
  ): Promise<Candidate[]>
  /** Adds sources that did not pass through `filter`, which makes `withheld` unknown. */
  used(sources: readonly (string | { id: string; version?: Version })[]): void
  /** Keeps the answer for the asker alone. */
  keepPrivate(): void
  noStore(): void
  /** Says that all of a streamed answer has been written. Call it before the stream closes, and not after a failure. */
  complete(): void
}

export interface FunctionContext<Env = unknown> extends Context<Env> {
  /** Aborts when the caller's signal does, or when a stream's reader stops early. */
  signal: AbortSignal
}

export interface CallOptions<Env = unknown> {
  signal?: AbortSignal | undefined
  env?: Env
}

export interface Wrapped<Value> {
  value: Value
  hit: boolean
  /** The entry that was released or stored. */
  entryId: string | undefined
}

export interface Streamed<Chunk> {
  chunks: ReadableStream<Chunk> & AsyncIterable<Chunk>
  hit: boolean
  /** The entry that was released, or that this answer will be if it is stored. */
  entryId: string | undefined
}

export interface WorkerContext {
  waitUntil(promise: Promise<unknown>): void
}

export interface HandlerContext<Env = unknown> extends Context<Env> {
  /** The handler's third argument, as on Workers. */
  ctx: WorkerContext | undefined
}

/** Gives the reader, `null` for 401, or a response to send as it is. */
export type Identify<Env = unknown, Incoming extends Request = Request> = (
  request: Incoming,
  io: { env: Env },
) => Awaitable<Principal | Response | null>

/** What `similar()` from `mayread/similar` gives. It is opaque. */
export interface Similar<Env = unknown> {
  readonly 'mayread.similar': (env: Env) => void
}

/** Which requests are offered each other's answers. Every offer still faces the release rule. */
export type Match<Env = unknown> = 'exact' | 'wording' | Similar<Env>

/** A receipt, in the shape of the `Mayread-Receipt` header. If an origin gives several, they add up. */
export interface ReceiptFields {
  used: readonly (string | { id: string; version?: Version })[]
  /** Absent means unknown, which is not `[]`. */
  withheld?: readonly string[] | null | undefined
  private?: boolean | null | undefined
  store?: boolean | null | undefined
}

/** What a handler and a cached function both take. */
export interface CacheOptions<Env = unknown> {
  /** Default `'exact'`: byte for byte. */
  match?: Match<Env> | undefined
  /** Where the person's text is, as dotted paths, if it is not in a known place. */
  question?: string | readonly string[] | undefined
  /**
   * What does not shape the answer: dotted paths, names of query parameters and headers, `cookie.NAME`, `'host'` or
   * `'path'`.
   */
  ignore?: readonly string[] | undefined
  /** The names of the tools that only read. An answer for which the server ran any other is not stored. */
  tools?: readonly string[] | undefined
}

/** `Incoming` is a framework's own kind of request, such as `NextRequest`. */
export interface HandlerOptions<Env = unknown, Incoming extends Request = Request> extends CacheOptions<Env> {
  /** A hit never reaches the origin, so a route's own access check belongs here. */
  identify: Identify<Env, Incoming>
  /** Request headers that change the answer, though most apps pay them no heed, such as `User-Agent`. */
  vary?: readonly string[] | undefined
  /** The origin's headers that a shared entry keeps too. They must say nothing about who asked. */
  keepHeaders?: readonly string[] | undefined
  /** Gives what to key on in place of the body, or `null` to bypass. */
  key?: ((request: Incoming, body: Uint8Array) => Awaitable<string | null>) | undefined
  /**
   * Reads the sources from a JSON body, or from each record of a stream. Gives nothing for a record that names none.
   */
  // biome-ignore lint/suspicious/noExplicitAny: a record is what `JSON.parse` gives, in the back end's own shape
  receipt?: ((record: any) => Awaitable<ReceiptFields | null | undefined>) | undefined
  /** Holds a 2xx back until a receipt has come and been checked, and gives 502 if none comes. */
  requireReceipt?: boolean | undefined
  /** Does what the origin would have done besides answering, such as saving a chat. May give another response. */
  onHit?: ((response: Response, hit: { request: Incoming; principal: Principal; env: Env }) => unknown) | undefined
}

export interface ModelFetchOptions<Env = unknown> extends CacheOptions<Env> {
  /** The ids of the documents in the prompt. They are read anew at each call, so that a tool can add to them. */
  sources?: readonly string[] | ReadonlySet<string> | undefined
  /** Default `'tenant'`. */
  share?: 'tenant' | 'principal' | undefined
  /** Default: a day. */
  ttlSeconds?: number | undefined
  /** Asks the model, and replaces the entry. */
  refresh?: boolean | undefined
  /** What calls the provider. Default: the global one. */
  fetch?: typeof fetch | undefined
  /** What `authorize` is given. */
  env?: Env | undefined
}

export type Origin<Env, Incoming extends Request = Request> = (
  request: Incoming,
  context: HandlerContext<Env>,
) => Awaitable<Response>

export interface Gate<Env = unknown> {
  handler<Incoming extends Request = Request>(
    origin: Origin<Env, Incoming>,
    options: HandlerOptions<Env, Incoming>,
  ): (request: Incoming, ...rest: unknown[]) => Promise<Response>
  wrap<Input, Value>(
    name: string,
    compute: (input: Input, context: FunctionContext<Env>) => Awaitable<Value>,
    options?: CacheOptions<Env>,
  ): (principal: Principal, input: Input, options?: CallOptions<Env>) => Promise<Wrapped<Value>>
  /** As `wrap`, for a function that gives its answer in chunks. A miss passes each on as it comes. */
  stream<Input, Chunk>(
    name: string,
    compute: (input: Input, context: FunctionContext<Env>) => Awaitable<AsyncIterable<Chunk> | ReadableStream<Chunk>>,
    options?: CacheOptions<Env>,
  ): (principal: Principal, input: Input, options?: CallOptions<Env>) => Promise<Streamed<Chunk>>
  /**
   * A `fetch` for a model's SDK. It checks the sources of each call, and then answers from the cache or from the
   * provider.
   */
  modelFetch(principal: Principal, options?: ModelFetchOptions<Env>): typeof fetch
  /** The readable candidates, in order. Called for an answer that is being made, it adds to that answer's receipt. */
  filter<Candidate, Given extends Option = never>(
    principal: Principal,
    candidates: Candidates<Candidate, Given>,
    options?: FilterOptions<Candidate> & Naming<Given>,
  ): Promise<Candidate[]>
  /**
   * Ends a tenant's entries, one person's private ones, or all that answer one entry's question. Rejects if that fails.
   */
  purge(target: {
    tenantId: string
    principalId?: string
    entryId?: string
    /** Leaves the model's replies, as after an upload or an edit. A changed document changes the prompt. */
    only?: 'answers'
  }): Promise<void>
}

/** One for each request. It holds no question or answer text. */
export interface Decision {
  /** When it was made, in ISO 8601. */
  time: string
  /** The request's own id, or that of its trace. */
  requestId?: string
  /** Present if an earlier decision was about the same request. */
  followUp?: true
  /** Whether it is about an answer, or about one call through `modelFetch`. */
  level: Level
  /** In shadow mode, what would have happened. */
  outcome: 'hit' | 'miss' | 'bypass' | 'blocked'
  reason: Reason
  /** The gate's own words on a failure, or `similar` for a hit on a rephrasing. */
  detail?: string
  /** The URL's path, or the name of the cached function. */
  route?: string
  /** The HTTP status that the client got. */
  status?: number
  shadow: boolean
  /** Whether the request waited for an identical one. */
  coalesced: boolean
  stored: boolean
  /** Why the origin's answer was not stored. */
  notStored?: Reason
  tenantId?: string
  principalId?: string
  /** The entry that was released or stored. */
  entryId?: string
  /** Whether that entry is offered to others too. */
  shared?: boolean
  /** Why it is not, though the gate shares. */
  notShared?: NotShared
  /** With `explain`: the names of what set a miss apart from a recent request of its tenant. */
  nearMiss?: NearMiss
  /** By these, `mayread report` sees which requests of a tenant were repeats. A request with no key has none. */
  digests?: Digests
  /** What was in force for this request. */
  settings?: { share: NonNullable<GateOptions['share']>; ttlSeconds: number; explain: boolean }
  /** When the entry that was released or stored expires, in milliseconds by the gate's clock. */
  expiresAt?: number
  /** In seconds, the longest that the answer's own cache headers let it be kept. */
  maxAge?: number
  /** With `notStored: 'no_sources'`: whether the origin said that it had used no document, or said nothing. */
  hasReceipt?: boolean
  /** The receipt of the answer. */
  sourceIds: string[]
  withheldIds: string[]
  /** Present if `withheldIds` may be incomplete, which keeps the answer from being shared across its tenant. */
  withheldUnknown?: true
  /** Of a fresh answer: the sources that its calls through `modelFetch` named as being in their prompts. */
  promptIds?: string[]
  /** The sources for which a fresh answer or a prompt was blocked. */
  unreadableIds?: string[]
  /**
   * What other calls allowed the asker at about that time. A hit is checked against these too, but nobody was given
   * them.
   */
  guardIds: string[]
  /** By id, for the sources that have one. */
  sourceVersions: Record<string, string>
  /** On a hit: what the answer cost when it was made, if its entry says. */
  saved?: Cost
  /** The entries that were put to the authorizer, with the verdict on each source. */
  checks: Check[]
  /** In shadow mode, on a hit: whether the fresh receipt names the same ids as the stored one. */
  receiptMatched?: boolean
  timings: { lookupMs: number; originMs: number; totalMs: number }
}
