// Finds the route that a request is for. Servers disagree on whether spellings such as `/a%2Fb` and `/a/b` are one
// path. So a route with `:name` or `*` refuses any path that the origin might read as a different one.

interface Pattern {
  path: string
  method: string | undefined
}

/** The first route that matches, unless the origin could take the request for one to another route. */
export function findRoute<Found extends Pattern>(routes: Found[], method: string, path: string): Found | undefined {
  const segments = segmentsOf(path)
  const at = routes.findIndex((it) => (it.method ?? method) === method && matches(segmentsOf(it.path), segments))
  const route = routes[at]
  if (!route || !segmentsOf(route.path).some(isVariable)) return route
  if (!segments.every((it, n) => isPlain(it) || (it === '' && n === segments.length - 1))) return undefined
  const spellings = [segments, segments.map(beforeMark)]
  return routes.slice(0, at).some((it) => spellings.some((each) => mayBeFor(it, method, each))) ? undefined : route
}

/** Whether `earlier` takes every request that `later` would. */
export function hides(earlier: Pattern, later: Pattern): boolean {
  const [pattern, segments] = [segmentsOf(earlier.path), segmentsOf(later.path)]
  const isLonger = segments.at(-1) === '*' && pattern.at(-1) !== '*'
  return (earlier.method ?? later.method) === later.method && !isLonger && matches(pattern, segments)
}

const segmentsOf = (path: string): string[] => path.split('/').slice(1)

const isVariable = (segment: string): boolean => segment === '*' || segment.startsWith(':')

function matches(pattern: string[], segments: string[]): boolean {
  const fits = pattern.at(-1) === '*' ? segments.length >= pattern.length : segments.length === pattern.length
  return (
    fits &&
    pattern.every((segment, n) => segment === '*' || (segment.startsWith(':') ? segments[n] : segment === segments[n]))
  )
}

/** Whether a segment stays one segment, and does not become `..`, however a server decodes, splits or trims it. */
function isPlain(segment: string): boolean {
  // An escape that is left after decoding was either not UTF-8, or is aimed at a server that decodes twice. A plain
  // percent sign, as in `100% plan`, is allowed.
  return !/^[\s.]*$|^\s*\.[\s.]*[?#]|[/\\;\p{Control}]|%u?[\da-f%]{2}/iu.test(decoded(segment))
}

/** A segment up to its first escaped `?` or `#`. A server that decodes the path before splitting it sees only this. */
const beforeMark = (segment: string): string => segment.split(/%3f|%23/i)[0] || segment

/** Whether some server would give the request to this route. Most answer a HEAD with their route for GET. */
function mayBeFor(route: Pattern, method: string, segments: string[]): boolean {
  if (route.method && route.method !== method && !(route.method === 'GET' && method === 'HEAD')) return false
  const pattern = segmentsOf(route.path).flatMap((it) => (isVariable(it) ? it : folded(it) || []))
  const loose = segments.map(folded).filter(Boolean)
  // Rails and Spring read what follows a dot as a format.
  const last = loose.at(-1) ?? ''
  const own = pattern[loose.length - 1] ?? ''
  const bare = last.startsWith(`${own}.`) ? loose.with(-1, own) : loose
  return [loose, bare].some((it) => matches(pattern, it) || matches(pattern, [...it, '']))
}

/** Upper case first, as that is how `ı` and `ſ` come to equal `i` and `s`. */
const folded = (segment: string): string =>
  decoded(segment)
    .normalize('NFD')
    .replace(/^\s+|[\s.]+$|[\p{Mark}\p{Format}]/gu, '')
    .toUpperCase()
    .toLowerCase()

/** Decodes a segment. One whose escapes are not UTF-8 is left as it is, and so `isPlain` refuses it. */
function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment).normalize('NFKC')
  } catch {
    return segment
  }
}
