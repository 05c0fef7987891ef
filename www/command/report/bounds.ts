// Replays the requests for one question under other settings. A request counts as a hit unless the log shows that it
// could not be one. The result is an upper bound, because the replay knows of no purge, eviction or restart. It starts
// with an empty cache, unless the log shows that an entry existed before it began.
import type { Asked, Question } from './repeats.ts'

/** With more live entries than this under one key, a request is taken to hit one of them. */
const MAX_ENTRIES = 256

export interface Setting {
  ttlSeconds: number
  share: 'principal' | 'tenant'
}

export const SETTINGS: Setting[] = [3600, 86_400, 604_800].flatMap((ttlSeconds): Setting[] => [
  { ttlSeconds, share: 'principal' },
  { ttlSeconds, share: 'tenant' },
])

/** The documents that one answer was made from, with their versions, and those that its asker was denied. */
interface View {
  used: Map<string, string | null>
  withheld: string[]
}

/** How many of a question's requests would still miss, under each of `SETTINGS`. */
export function missesUnderSettings({ requests, views: written }: Question): number[] {
  const views = [...written.keys()].map((json): View => {
    const [used, withheld] = JSON.parse(json)
    return { used: new Map(used), withheld }
  })
  const fits = (entry: Asked, request: Asked): boolean =>
    entry.view === request.view || agree(views[entry.view] as View, views[request.view] as View)
  return SETTINGS.map((setting) => missesUnder(setting, requests, fits))
}

function missesUnder(
  { ttlSeconds, share }: Setting,
  requests: Asked[],
  fits: (entry: Asked, request: Asked) => boolean,
): number {
  const entries = new Map<string | number, Asked[]>()
  const askedBefore = new Set<number>()
  // A hit's decision does not say what lifetime the answer's headers gave. So take the longest that any miss shows.
  const maxAges = requests.flatMap(({ kind, expiresAt, maxAge = ttlSeconds }) =>
    expiresAt === undefined || kind === 'hit' || kind === 'waiter' ? [] : maxAge,
  )
  const lifetimeMs =
    1000 * Math.min(ttlSeconds, maxAges.length > 0 ? maxAges.reduce((one, other) => Math.max(one, other)) : ttlSeconds)
  let misses = 0
  for (const request of requests) {
    const { kind, inputs, time } = request
    if (kind === 'similar') continue
    const [own, shared] = [`${request.own} ${request.person}`, share === 'tenant' ? inputs : undefined]
    const liveUnder = (key: string | number): Asked[] =>
      entries.get(key)?.filter((entry) => time < entry.time + lifetimeMs) ?? []
    const live = shared === undefined ? liveUnder(own) : [...liveUnder(own), ...liveUnder(shared)]
    if (kind !== 'fixed' && (live.length >= MAX_ENTRIES || live.some((entry) => fits(entry, request)))) continue
    // A first request that hit, or found an expired entry, shows that an entry was made before the log begins. That may
    // have been only a moment earlier, so it does not count as a miss.
    const isFromBefore = (kind === 'hit' || kind === 'expired') && !askedBefore.has(inputs)
    if (!isFromBefore && kind !== 'uncounted') misses++
    askedBefore.add(inputs)
    const key = shared === undefined || request.isPersonal ? own : shared
    if (request.expiresAt !== undefined) entries.set(key, [request, ...liveUnder(key)].slice(0, MAX_ENTRIES))
  }
  return misses
}

/**
 * Whether two views could share an answer: neither was denied a document that the other used, and their versions match.
 */
function agree(one: View, other: View): boolean {
  if (one.withheld.some((id) => other.used.has(id)) || other.withheld.some((id) => one.used.has(id))) return false
  return [...one.used].every(([id, version]) => !other.used.has(id) || other.used.get(id) === version)
}
