// For most misses, the gate only knows that it found no entry. This file works out why, from the earlier requests for
// the same question.
import type { Asked } from './repeats.ts'

export type PastCause =
  | 'first_ask'
  | 'other_inputs'
  | 'colleague_asked'
  | 'expired'
  | 'max_age_passed'
  | 'being_made'
  | 'entry_lost'
  | 'not_stored_before'

export interface Explained {
  cause: PastCause
  time?: number | undefined
  /** For `colleague_asked`: why that answer stayed with its asker, though the gate shares. */
  notShared?: string | undefined
  nearMiss?: Asked['nearMiss']
}

/** A cause for each unexplained miss among the requests for one question, which are in order of time. */
export function* explainMisses(requests: Asked[]): Generator<Explained> {
  /** By the digest of its key, the latest request that stored or hit an entry. */
  const entries = new Map<number, Asked>()
  /** By its inputs, the latest request that had an entry, or else `null` for one that had none. */
  const earlier = new Map<number, Asked | null>()

  function explain({ own, shared, inputs, time, originMs, isCutShort, person, nearMiss }: Asked): Explained {
    const reachable = [own, shared].flatMap((key) => entries.get(key) ?? [])
    if (reachable.some((entry) => entry.time > time - originMs)) return { cause: 'being_made' }
    if (reachable.some(({ expiresAt = 0 }) => expiresAt > time - Math.floor(originMs))) return { cause: 'entry_lost' }
    if (reachable.length > 0) return { cause: isCutShort ? 'max_age_passed' : 'expired' }
    const same = earlier.get(inputs)
    if (same && same.person !== person) return { cause: 'colleague_asked', notShared: same.notShared }
    if (same === null) return { cause: 'not_stored_before' }
    // Where the gate cannot find the person's text, a changing field gives each request a digest of its own.
    return { cause: earlier.size > 0 || nearMiss?.isSameQuestion ? 'other_inputs' : 'first_ask', nearMiss }
  }

  for (const request of requests) {
    // A waiter may be logged before the request that it waited for.
    if (request.kind === 'waiter' || request.kind === 'similar') continue
    if (request.kind === 'unexplained') yield { ...explain(request), time: request.time }
    const { inputs, expiresAt, isShared, shared, own } = request
    if (expiresAt !== undefined) entries.set(isShared && shared >= 0 ? shared : own, request)
    earlier.set(inputs, expiresAt === undefined ? (earlier.get(inputs) ?? null) : request)
  }
}
