// A failover, or a restart from a snapshot, can lose a purge and so bring purged entries back. Both give the server a
// new replication id. So each value is marked with the id under which it was written, and counts as absent under any
// other id.
import { MayreadError } from '../../harness/internal.ts'

/** How many of the replication id's 40 hex digits go into a mark. */
const MARK_LENGTH = 16
/** After a failover, another process may for a moment still send its purges to the former primary. */
const SETTLING_MS = 3000
/**
 * The mark for values that are written within `SETTLING_MS` of a failover. No server has this id, so they are never
 * read.
 */
const UNSETTLED = '-'.repeat(MARK_LENGTH)

/** For each id that this process has seen, since when. */
const seenAt = new Map<string, number>()

/** What a server's values are marked with now, from its reply to `INFO replication`. Empty if that has no id. */
export function markOf(info: string): string {
  // A former primary keeps its id until it has copied the new one.
  if (info.includes('master_link_status:down')) {
    throw new MayreadError('store_failed', 'redisStore: the server is a replica that has lost its primary')
  }
  const [, id] = info.match(/^master_replid:(\w{40})/m) ?? []
  if (!id) return ''
  const since = seenAt.get(id) ?? Date.now()
  seenAt.set(id, since)
  const isSettling = Date.now() - since < SETTLING_MS && seenAt.has(info.match(/^master_replid2:(\w+)/m)?.[1] ?? '')
  return isSettling ? UNSETTLED : id.slice(0, MARK_LENGTH)
}

export const marked = (text: string, mark: string): string => (mark ? `@${mark}${text}` : text)

/**
 * The text of a value, unless it was written under another id. A value with no mark is from a writer that could not
 * ask.
 */
export function unmarked(value: unknown, mark: string): unknown {
  if (typeof value !== 'string' || !value.startsWith('@')) return value
  return mark !== UNSETTLED && value.startsWith(mark, 1) ? value.slice(1 + MARK_LENGTH) : undefined
}
