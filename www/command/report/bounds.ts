// Plays the requests for one question again, under other settings. It counts a hit unless the log shows that there could
// be none, so the result is an upper bound: it knows of no purge, eviction or restart. Where the log shows no earlier entry, it starts with none.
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
  // A hit's decision does not repeat what the answer's headers allowed, so the longest that they ever did is taken.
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
    // Its entry was made before the log begins, perhaps a moment before.
    const isFromBefore = (kind === 'hit' || kind === 'expired') && !askedBefore.has(inputs)
    if (!isFromBefore && kind !== 'uncounted') misses++
    askedBefore.add(inputs)
    const key = shared === undefined || request.isPersonal ? own : shared
    if (request.expiresAt !== undefined) entries.set(key, [request, ...liveUnder(key)].slice(0, MAX_ENTRIES))
  }
  return misses
}

/** They do unless one was denied what the other used, or a document was edited in between. */
function agree(one: View, other: View): boolean {
  if (one.withheld.some((id) => other.used.has(id)) || other.withheld.some((id) => one.used.has(id))) return false
  return [...one.used].every(([id, version]) => !other.used.has(id) || other.used.get(id) === version)
}
