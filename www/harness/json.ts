import { type ErrorCode, MayreadError } from './error.ts'
import type { Refusal } from './wasm/rules.ts'

const ALLOWED = 'strings, finite numbers, booleans, null, arrays and plain objects, with no cycle'
const MAX_PATH_LENGTH = 200

/**
 * `JSON.stringify` that refuses what it would lose: it turns every `Set` into `{}`, so two
 * different inputs could share a key. A property that is `undefined` counts as absent.
 */
export function toJson(value: unknown, field: string, code: ErrorCode, { sorted = false } = {}): string {
  /** The objects and arrays that are being written, from the outermost, each with the key that it is at. */
  const open: [holder: object, key: string][] = []
  let fault: { path: string; flaw: string } | undefined

  function replace(this: Record<string, unknown>, key: string, replaced: unknown): unknown {
    while (open.length > 0 && open.at(-1)?.[0] !== this) open.pop()
    // The holder has the value as it was before any `toJSON`.
    const original = this[key]
    if (original === undefined && !Array.isArray(this) && open.length > 0) return undefined
    const flaw = flawOf(original)
    if (flaw) {
      fault = { path: pathOf([...open, [this, key]], field), flaw: `is ${flaw}` }
      throw new TypeError('not JSON')
    }
    if (typeof replaced !== 'object' || replaced === null) return replaced
    const written = sorted && !Array.isArray(replaced) ? inOrder(replaced) : replaced
    open.push([written, key])
    return written
  }
  try {
    return JSON.stringify(value, replace)
  } catch (cause) {
    const { path, flaw } = fault ?? {
      path: pathOf(open, field),
      flaw: 'holds a cycle, or something that cannot be read',
    }
    const message = `${field} must be JSON: ${path} ${flaw}. JSON is ${ALLOWED}`
    throw Object.assign(new MayreadError(code, message, { cause }), { path })
  }
}

/** The JSON of a cached function's input, value or chunk, or else why it cannot be cached. */
export function jsonOrRefusal(value: unknown, field: string): string | Refusal {
  try {
    return toJson(value, field, 'invalid_json')
  } catch (error) {
    const { message, path } = error as MayreadError & { path: string }
    // Array indexes are left out of the name, so that `rows[0].date` and `rows[7].date` count as one cause for advice.
    return { reason: 'invalid_json', detail: message, name: path.replace(/\[\d+\]/g, '[]') }
  }
}

const inOrder = (object: object): object =>
  Object.fromEntries(Object.entries(object).sort(([a], [b]) => (a < b ? -1 : 1)))

/** What a value is, if it is not JSON. */
function flawOf(value: unknown): string | undefined {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null || Number.isFinite(value))
    return undefined
  if (typeof value === 'number' || value === undefined) return String(value)
  if (typeof value !== 'object') return `a ${typeof value}`
  // The prototype of a plain object, from any realm, has no prototype itself.
  const prototype: object | null = Object.getPrototypeOf(value)
  if (!Array.isArray(value) && prototype !== null && Object.getPrototypeOf(prototype) !== null) {
    return `an instance of ${prototype.constructor?.name || 'a class'}`
  }
  return typeof (value as { toJSON?: unknown }).toJSON === 'function' ? 'an object with toJSON' : undefined
}

/** Such as `value.rows[0].createdAt`. */
function pathOf(open: [object, string][], field: string): string {
  const step = (key: string): string =>
    /^\d+$/.test(key) ? `[${key}]` : /^[\w$]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`
  const path = open.slice(1).map(([, key]) => step(key))
  return field + path.join('').slice(0, MAX_PATH_LENGTH)
}
