import { type Awaitable, type Bytes, type Io, MayreadError } from '../../harness/internal.ts'
import { loadRules } from './rules.ts'
import type { SimilarOptions } from './types.ts'

/** How many ids to ask the index for. It is more than `confirm` gets, as the store may have lost some of them. */
const FROM_INDEX = 8
const NO_RECORD = new Uint8Array()

export type Parts = { [Name in keyof SimilarOptions]-?: NonNullable<SimilarOptions[Name]> }

/** One request that has missed by its wording. */
interface SimilarRequest {
  typed: string
  /** The question as it is in a key. */
  worded: string
  /** The reader alone, and the people whom the reader shares with, if there are any. */
  audiences: Audience[]
  now(): number
  /** Calls one of the user's functions within `timeoutMs`. */
  call<T>(part: 'embed' | 'confirm' | 'index', work: (io: Io<unknown>) => Awaitable<T>): Promise<T>
  read(keys: string[]): Promise<(Bytes | undefined)[]>
  write(key: string, record: Uint8Array, expiresAt: number): Promise<void>
}

/** Those who could be offered each other's answers, to requests that differ in their question alone. */
export interface Audience {
  shared: boolean
  key: string
  generations: Bytes
}

type Scope = Audience & { name: string }

/** One request's search for earlier questions that mean the same. */
export class Rephrasings {
  readonly #rules = loadRules()
  readonly #request: SimilarRequest
  readonly #parts: Parts
  /** One call to `embed` serves the search and the index, and one that failed is not repeated. */
  #embedding: Promise<Float32Array> | undefined

  constructor(parts: Parts, request: SimilarRequest) {
    this.#request = request
    this.#parts = parts
  }

  /** Earlier questions that have been confirmed to mean the same, each as it is in a key. */
  async *confirmed(): AsyncGenerator<string> {
    const [rules, { typed, worded, read, write, call, now }] = [this.#rules, this.#request]
    const scopes = this.#scopes()
    if (scopes.length === 0) return
    const tried = new Set([worded])
    const isNew = (earlier: string): boolean => !tried.has(earlier) && Boolean(tried.add(earlier))

    for (const pair of await read(scopes.map(({ name }) => rules.pairKey(name, worded)))) {
      const [earlier] = rules.readRecord(pair ?? NO_RECORD, now()) ?? []
      if (earlier !== undefined && isNew(earlier)) yield earlier
    }

    for (const { scope, record } of await this.#candidates(scopes)) {
      const [earlier, earlierTyped, expiresAt] = rules.readRecord(record, now()) ?? []
      if (earlier === undefined || !isNew(earlier)) continue
      const verdict = await call('confirm', (io) => this.#parts.confirm(typed, earlierTyped as string, io))
      if (verdict === false) continue
      if (verdict !== true) throw new MayreadError('similar_failed', 'confirm must give true or false')
      // A pair that cannot be written is confirmed again next time.
      const pair = rules.writeRecord(earlier, '', new Float32Array(), expiresAt as number)
      await write(rules.pairKey(scope.name, worded), pair, expiresAt as number).catch(() => {})
      yield earlier
    }
  }

  /** The answer to this question has been stored. */
  async remember({ shared, expiresAt }: { shared: boolean; expiresAt: number }): Promise<void> {
    const [rules, { typed, worded, write, call, now }] = [this.#rules, this.#request]
    const scope = this.#scopes().find((it) => it.shared === shared)
    if (!scope) return
    const vector = await this.#vector()
    const id = this.#idIn(scope)
    await write(rules.questionKey(scope.name, id), rules.writeRecord(worded, typed, vector, expiresAt), expiresAt)
    const ttlSeconds = Math.ceil((expiresAt - now()) / 1000)
    await call('index', (io) => this.#parts.index.add(scope.name, [...vector], id, { ...io, ttlSeconds }))
  }

  /** The records of the nearest earlier questions that no rule refuses. The index gives ids, and the store all else. */
  async #candidates(scopes: Scope[]): Promise<{ scope: Scope; record: Uint8Array }[]> {
    const [rules, { typed, read, call, now }, { index, threshold }] = [this.#rules, this.#request, this.#parts]
    const vector = await this.#vector()
    const search = async (scope: Scope) => {
      const ids: unknown = await call('index', (io) =>
        index.search(scope.name, [...vector], { ...io, limit: FROM_INDEX, threshold }),
      )
      const some = Array.isArray(ids) ? Array.from(ids.slice(0, FROM_INDEX)) : [undefined]
      if (!some.every((id) => typeof id === 'string'))
        throw new MayreadError('similar_failed', 'index.search must give an array of ids')
      const own = this.#idIn(scope)
      return [...new Set(some)].flatMap((id) => (id === own ? [] : [{ scope, key: rules.questionKey(scope.name, id) }]))
    }
    const found = (await Promise.all(scopes.map(search))).flat()
    if (found.length === 0) return []
    const records = (await read(found.map(({ key }) => key))).map((record) => record ?? NO_RECORD)
    return Array.from(rules.candidates(typed, vector, records, threshold, now()), (position) => ({
      scope: found[position]?.scope as Scope,
      record: records[position] as Uint8Array,
    }))
  }

  #scopes(): Scope[] {
    if (!this.#rules.isComparable(this.#request.typed)) return []
    return this.#request.audiences.map((it) => ({ ...it, name: this.#rules.scopeOf(it.key, it.generations) }))
  }

  #idIn({ name, generations }: Scope): string {
    return this.#rules.idOf(name, this.#request.worded, generations)
  }

  #vector(): Promise<Float32Array> {
    this.#embedding ??= Promise.resolve(
      this.#request.call('embed', async (io) => {
        const given = await this.#parts.embed(this.#request.typed, io)
        const vector =
          Array.isArray(given) || ArrayBuffer.isView(given) ? this.#rules.unit(Float32Array.from(given)) : undefined
        if (!vector)
          throw new MayreadError('similar_failed', 'embed must give one list of 1 to 8192 finite numbers, not all 0')
        return vector
      }),
    )
    return this.#embedding
  }
}
