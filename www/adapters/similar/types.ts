import type { Awaitable, Io } from '../../harness/internal.ts'

export interface SimilarOptions<Env = unknown> {
  /** Gives a question's vector. */
  embed(text: string, io: Io<Env>): Awaitable<ArrayLike<number>>
  /** Gives `true` if every answer to one of the questions also answers the other. */
  confirm(question: string, earlier: string, io: Io<Env>): Awaitable<boolean>
  /** The least cosine at which an earlier question is put to `confirm`. Default 0.8. */
  threshold?: number | undefined
  /** Default: `memoryIndex()`. */
  index?: VectorIndex<Env> | undefined
}

/** A store of vectors at length 1. Scopes and ids are opaque, and nothing that it gives is trusted. */
export interface VectorIndex<Env = unknown> {
  /** Replaces any vector with the same id. After `ttlSeconds` it is of no use. */
  add(scope: string, vector: number[], id: string, io: Io<Env> & { ttlSeconds: number }): Awaitable<unknown>
  /**
   * The ids of up to `limit` live vectors of that scope, the nearest first. It may leave out those below `threshold`.
   */
  search(
    scope: string,
    vector: number[],
    io: Io<Env> & { limit: number; threshold: number },
  ): Awaitable<readonly string[]>
}
