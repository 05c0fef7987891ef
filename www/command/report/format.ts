// Names, numbers and lengths of time, as the report writes them.

/** A name from a log, with an escape for each character that could move a cursor, reverse a line or hide itself. */
export const visible = (name: string): string =>
  name.replace(
    /[\p{Control}\p{Surrogate}\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu,
    (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )

export const nameOf = (name: string | null): string => (name === null ? '(all others)' : visible(name))

export const number = (value: number): string => value.toLocaleString('en')

export const percent = (part: number, whole: number): string => `${((100 * part) / (whole || 1)).toFixed(1)}%`

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${number(count)} ${count === 1 ? one : many}`

const UNITS = [
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const

export function duration(ms: number | null): string {
  if (ms === null) return 'unknown'
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ['ms', 1]
  return `${number(Number((ms / size).toFixed(1)))} ${unit}`
}

/** Such as `5 minutes` or `1 day`. */
export function lifetime(seconds: number): string {
  const units = Object.entries({ week: 604_800, day: 86_400, hour: 3600, minute: 60 })
  const [unit, size] = units.find(([, size]) => seconds >= size && seconds % size === 0) ?? ['second', 1]
  return counted(seconds / size, unit)
}
