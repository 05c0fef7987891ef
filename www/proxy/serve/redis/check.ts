import { createHmac } from 'node:crypto'
import type { Settings } from '../../settings.ts'
import type { Client } from './connect.ts'

/** It begins as the store's keys do, so that an ACL judges both alike. */
const KEY = 'mayread:check'
/** Enough for some to fall on each node of a cluster. */
const SPREAD_KEYS = Array.from({ length: 64 }, (_, n) => `${KEY}:${n}`)
/**
 * How long the digests of the secrets stay in Redis, so that a replica can compare with one that has been idle since.
 */
const KEPT_SECONDS = 86_400

/** What works, but less safely than it should. */
export interface Flaws {
  secretsDiffer: boolean
  /** Whether the server refuses to give its replication id, so that a restart or a failover goes unnoticed. */
  hasNoHistory: boolean
}

/** Tries each command that the store needs, and leaves a digest of each secret for the other replicas to compare. */
export async function check(client: Client, { STORE_SECRET, OLD_STORE_SECRET }: Settings): Promise<Flaws> {
  const digests = [STORE_SECRET, OLD_STORE_SECRET].flatMap((secret) =>
    secret ? createHmac('sha256', secret).update(KEY).digest('hex').slice(0, 16) : [],
  )
  const theirs = await client.get(KEY)
  await client.setex(KEY, KEPT_SECONDS, digests.join())
  await client.set(KEY, '', 'EX', KEPT_SECONDS, 'NX')
  if (client.isCluster) await Promise.all(SPREAD_KEYS.map((key) => client.setex(key, 60, '')))
  const info = await client.info('replication').catch(() => '')
  return {
    secretsDiffer: Boolean(theirs) && !digests.some((digest) => theirs?.includes(digest)),
    hasNoHistory: !info.includes('master_replid:'),
  }
}
