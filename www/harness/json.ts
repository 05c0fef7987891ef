import { type ErrorCode, MayreadError } from './error.ts'

/**
 * `JSON.stringify` that refuses what it would lose: it turns every `Set` into `{}`, so two
 * different inputs could share a key. A property that is `undefined` counts as absent.
 */
export function toJson(value: unknown, field: string, code: ErrorCode, { sorted = false } = {}): string {
  function replace(this: Record<string, unknown>, key: string, replaced: unknown): unknown {
    // The holder has the value as it was before any `toJSON`.
    const original = this[key]
    if (original === undefined && !Array.isArray(this)) return undefined
    if (!isJson(original) || (typeof original === 'object' && original !== null && isCustom(original))) {
      throw new TypeError('not JSON')
    }
    if (!sorted || typeof replaced !== 'object' || replaced === null || Array.isArray(replaced)) return replaced
    return Object.fromEntries(Object.entries(replaced).sort(([a], [b]) => (a < b ? -1 : 1)))
  }
  try {
    if (value === undefined) throw new TypeError('not JSON')
    return JSON.stringify(value, replace)
  } catch (cause) {
    const allowed = 'strings, finite numbers, booleans, null, arrays and plain objects, with no cycle'
    throw new MayreadError(code, `${field} must be JSON: ${allowed}`, { cause })
  }
}

function isJson(value: unknown): boolean {
  return typeof value === 'string' || typeof value === 'boolean' || typeof value === 'object' || Number.isFinite(value)
}

function isCustom(value: object): boolean {
  if (typeof (value as { toJSON?: unknown }).toJSON === 'function') return true
  // The prototype of a plain object, from any realm, has no prototype itself.
  const prototype: object | null = Object.getPrototypeOf(value)
  return !Array.isArray(value) && prototype !== null && Object.getPrototypeOf(prototype) !== null
}
