import type { kvStore } from 'mayread/kv'
import { type Kind, tidy } from './env.ts'

const HEADER_NAME = /^[\w!#$%&'+.^`|~-]+$/

/**
 * Text that matches `pattern`. A whole number is taken as its digits. Any other number is refused, because its spelling
 * is lost: 1.10 arrives as 1.1.
 */
export function matching(pattern: RegExp, expected: string): Kind<string> {
  return {
    expected,
    parse(value) {
      const written = Number.isSafeInteger(value) ? String(value) : value
      return typeof written === 'string' && pattern.test(written) ? written : undefined
    },
  }
}

export const text = matching(/^[^\p{Control}\p{Surrogate}]{1,256}$/u, 'text on one line, of up to 256 characters')

/** ASCII, so that the origin's language cannot make other bytes of it. */
export const secret = matching(/^[ -~]{32,}$/, '32 or more ASCII characters on one line')

export const token = refine(matching(/^[ -~]+$/, 'ASCII on one line'), (it) => it.replace(/^bearer +/i, ''))

export function oneOf<const Name extends string>(...names: Name[]): Kind<Name> {
  return refine(text, (it) => names.find((name) => name === it.toLowerCase()), `one of ${names.join(', ')}`)
}

export function whole(min: number, max: number, unit: string): Kind<number> {
  const digits = matching(/^\d+$/, `a whole number of ${unit} from ${min} to ${max}, in digits alone`)
  return refine(digits, (it) => (Number(it) >= min && Number(it) <= max ? Number(it) : undefined))
}

export const port = refine(whole(0, 65_535, ''), (it) => it, 'a port from 0 to 65535')

export const host = refine(
  matching(/^([\w.-]+|\[?[\da-f]*:[\da-f.]*:[\da-f:.]*\]?)$/i, 'an address or a host name, with no port'),
  (it) => it.replace(/[[\]]/g, ''),
)

export const cosine: Kind<number> = {
  expected: 'a cosine above 0 and at most 1, such as 0.8',
  parse(value) {
    const number = typeof value === 'number' || typeof value === 'string' ? Number(value) : 0
    return number > 0 && number <= 1 ? number : undefined
  },
}

const FLAGS = { true: true, 1: true, yes: true, on: true, false: false, 0: false, no: false, off: false }

export const flag: Kind<boolean> = {
  expected: 'true or false',
  parse: (value) =>
    typeof value === 'boolean' ? value : new Map(Object.entries(FLAGS)).get(text.parse(value)?.toLowerCase() ?? ''),
}

/** A name is literal, and may hold dots. A JSON list is a path, such as `["o","id"]`. */
export const claim: Kind<string | string[]> = {
  expected: 'the name of a claim, or its path as a JSON list',
  parse(value) {
    const path = fromJson(value)
    if (!Array.isArray(path)) return text.parse(value)?.match(/^[^[].*/)?.[0]
    return path.length > 0 && path.every((step) => typeof step === 'string' && step.trim()) ? path : undefined
  },
}

export const parseUrl = (url: string, base?: string): URL | undefined =>
  URL.canParse(url, base) ? new URL(url, base) : undefined

export const webUrl = refine(matching(/^https?:\/\/[^\s*<>]{1,2000}$/i, 'a URL'), (it) => {
  const url = parseUrl(it)
  return url && !url.username && !url.password ? url : undefined
})

/** As browsers write them in `Origin`: in lower case, with no default port and no slash. */
export const webOrigins = listOf((item) => {
  if (item === '*') return item
  const url = webUrl.parse(item)
  return url && url.href === `${url.origin}/` ? url.origin : undefined
}, 'a list of origins such as https://app.example.com, with no path or wildcard, or * for all')

export const headerName = refine(matching(HEADER_NAME, 'the name of a header'), (it) => it.toLowerCase())

export const fieldNames = listOf((item) => text.parse(item), 'a list of names')

export const ranges = listOf(
  (item) => (/^[\da-f.:]+(\/\d{1,3})?$/i.test(item) ? item : undefined),
  'a list of addresses and ranges, such as 10.0.0.0/8',
)

export const headerNames = listOf((item) => (HEADER_NAME.test(item) ? item : undefined), 'a list of header names')

export const headers: Kind<Record<string, string>> = {
  expected: 'a JSON object from header names to ASCII text',
  parse(value) {
    const given = fromJson(value)
    if (!isObject(given)) return undefined
    const pairs = Object.entries(given).map(([name, it]) => [name.trim(), typeof it === 'string' ? it.trim() : ''])
    const valid = pairs.every(([name = '', it = '']) => HEADER_NAME.test(name) && /^[ -~]+$/.test(it))
    return valid ? Object.fromEntries(pairs) : undefined
  },
}

type Namespace = Parameters<typeof kvStore>[0]

export const namespace: Kind<Namespace> = {
  expected: 'a KV namespace binding',
  // An R2 bucket has `get` and `put` too.
  parse: (value) => (typeof value === 'object' && value && 'getWithMetadata' in value ? (value as never) : undefined),
}

export function refine<From, To>(
  kind: Kind<From>,
  next: (it: From) => To | undefined,
  expected = kind.expected,
): Kind<To> {
  return {
    expected,
    parse(value) {
      const parsed = kind.parse(value)
      return parsed === undefined ? undefined : next(parsed)
    },
  }
}

/** An array, as JSON or not, or items between commas or white space. */
function listOf(parse: (item: string) => string | undefined, expected: string): Kind<string[]> {
  return {
    expected,
    parse(value) {
      const items: unknown =
        typeof value === 'string' && !value.startsWith('[') ? value.split(/[\s,]+/) : fromJson(value)
      if (!Array.isArray(items)) return undefined
      const given = items.map(tidy).filter((item) => item !== '')
      const parsed = given.map((item) => (typeof item === 'string' ? parse(item) : undefined))
      return parsed.every((item) => item !== undefined) ? parsed : undefined
    },
  }
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** Parses a setting that is JSON text. On Workers a secret is always text, while a variable may be parsed already. */
export function fromJson(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value
  } catch {
    return undefined
  }
}
