import type { Bytes } from '../bytes.ts'
import type { Awaitable } from '../types.ts'

/** Record keys, or what a store holds under them, by names of the caller's choice. */
export type Named<Name extends string, Value> = { [N in Name]?: Value | undefined }

/** What each secret holds, newest first. */
export type BySecret<Name extends string> = [Named<Name, Bytes>, ...Named<Name, Bytes>[]]

/** A store as the gate sees it: plain records under the keys that the rules make. */
export interface Records {
  read<Name extends string>(keys: Named<Name, string>): Awaitable<BySecret<Name>>
  /** Under the newest secret. */
  write(key: string, value: Bytes, ttlSeconds: number): Awaitable<void>
  /** Gives the generation that is then under `key`: this one, or the one that another process has just written. */
  mint(key: string, value: Bytes, ttlSeconds: number): Awaitable<Bytes>
  /** Ends the generation under `key`, for every secret. A store does so by writing `value` in its place. */
  purge(key: string, value: Bytes, ttlSeconds: number): Awaitable<void>
  /**
   * The secrets that entry ids are made with, newest first. Gates that can purge each other's entries have the same.
   */
  idSecrets(): [string, ...string[]]
}
