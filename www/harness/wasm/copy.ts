// Copies a caller's values into plain data, which is all that the rules may be given. serde would let a misspelt field
// through, read two different unpaired surrogates as one character, and be stopped halfway by a getter that throws.
//
// A value of the wrong type is copied as one that no rule accepts, so the limits and their messages stay in Rust.
import { type ErrorCode, MayreadError } from '../error.ts'
import { unknownName } from '../options.ts'

/** In UTF-16 units, more than any id or name may have. A longer string is not copied at all. */
const MAX_TEXT = 4096
/** A longer list is not even read. */
export const MAX_LIST = 100_000
export const MAX_GRANTS = 1_000_000

/** Anything but a well-formed string of up to `max` units is copied as the empty string, which the rules refuse. */
export const text = (value: unknown, max = MAX_TEXT): string =>
  typeof value === 'string' && value.length <= max && value.isWellFormed() ? value : ''

export const optionalText = (value: unknown): string | undefined => (value === undefined ? value : text(value))

export const optionalFlag = (value: unknown): string | undefined =>
  value === undefined ? value : typeof value === 'boolean' ? String(value) : ''

export const number = (value: unknown): number => (typeof value === 'number' ? value : Number.NaN)

/** Anything but an array of up to `max` items is copied as `['']`, which the rules refuse. */
export const texts = (value: unknown, max = MAX_LIST): string[] =>
  isList(value, max) ? Array.from(value, (item) => text(item)) : ['']

export const optionalTexts = (value: unknown): string[] | undefined => (value === undefined ? value : texts(value))

/** Text, or a whole number as databases keep it. Past 2^53, two versions could be the same number. */
export const version = (value: unknown): string | undefined =>
  value === undefined || value === null ? undefined : Number.isSafeInteger(value) ? String(value) : text(value)

export const isList = (value: unknown, max = MAX_LIST): value is unknown[] =>
  Array.isArray(value) && value.length <= max

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export const isNumeric = (value: unknown): boolean => typeof value === 'number' || typeof value === 'bigint'

/** The fields of an object, or none for any other value. */
export const fieldsOf = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {})

/**
 * Those of `ids` that are in a `Set` or an array of grants. A `Set` is asked in place, so its size costs nothing.
 * `undefined` for anything else: a string is iterable too, and `[true, false]` names no id.
 */
export function grantedOf(ids: string[], grants: unknown): string[] | undefined {
  const isTexts = isList(grants, MAX_GRANTS) && !Array.from(grants).some((id) => typeof id !== 'string')
  const set = isTexts ? new Set(grants) : grants
  const answers: unknown[] = set instanceof Set ? ids.map((id) => set.has(id)) : [undefined]
  // A subclass of `Set` may give a promise from `has`. That is neither a grant nor a denial, so the reply is refused.
  return answers.every((it) => typeof it === 'boolean') ? ids.filter((_, at) => answers[at]) : undefined
}

/** For each field of `T`, how to copy it. */
export type Shape<T> = { [Name in keyof T]-?: (value: unknown) => T[Name] }

/** Copies an object that may have the fields of `shape` alone: a misspelt `groups` must not drop out of a key. */
export function object<T>(given: unknown, shape: Shape<T>, code: ErrorCode, name: string): T {
  return reading(code, name, () => {
    // A `Map`, a promise or a response has no fields to list, and must not pass for an empty object.
    if (Object.prototype.toString.call(given) !== '[object Object]') {
      throw new MayreadError(code, `${name} must be a plain object`)
    }
    const unknown = unknownName(given as object, shape)
    if (unknown) throw new MayreadError(code, `${name} has an unknown field ${unknown}`)
    const copy: Partial<T> = {}
    // By name, as a class has its getters on its prototype.
    for (const field in shape) {
      const value = shape[field]((given as T)[field])
      if (value !== undefined) copy[field] = value
    }
    return copy as T
  })
}

/** Runs `read`, and turns what a getter or a proxy throws into an error of the gate's own. */
export function reading<T>(code: ErrorCode, name: string, read: () => T): T {
  try {
    return read()
  } catch (cause) {
    throw cause instanceof MayreadError ? cause : new MayreadError(code, `${name} cannot be read`, { cause })
  }
}
