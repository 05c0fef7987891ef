export type Env = Record<string, unknown>

/**
 * What a setting must be, and the words for it. `parse` gives `undefined` for a wrong value, or says more with
 * `complain`.
 */
export interface Kind<T> {
  expected: string
  parse(value: unknown, complain?: (problem: string) => void): T | undefined
}

/** An unknown name is shown only if it matches this, because people sometimes paste a secret where a name belongs. */
const SAFE_TO_SHOW = /^[a-z_ -]{1,31}$/i

/** Reads settings, and gathers all that is wrong with them. A problem names its setting and never shows a value. */
export class EnvReader {
  /** Each name that has been asked for. */
  readonly known = new Set<string>()
  readonly #values: Map<string, unknown>
  readonly #meant: string[]
  readonly #problems: string[] = []

  /** `meant` are the names that can be nothing but settings. By default that is every name with a value. */
  constructor(env: Env, meant?: string[]) {
    const values = Object.entries(env).map(([name, value]) => [name, tidy(value)] as const)
    this.#values = new Map(values.filter(([, value]) => !isEmpty(value)))
    this.#meant = meant ?? [...this.#values.keys()]
  }

  has(name: string): boolean {
    return this.#values.has(name)
  }

  /** The value of a setting that is read, and complained of, elsewhere. */
  peek<T>(name: string, kind: Kind<T>): T | undefined {
    return kind.parse(this.#values.get(name))
  }

  optional<T>(name: string, kind: Kind<T>): T | undefined {
    this.known.add(name)
    if (!this.has(name)) return undefined
    const before = this.#problems.length
    const value = kind.parse(this.#values.get(name), (problem) => this.#problems.push(`${name}, ${problem}`))
    if (value === undefined && this.#problems.length === before) this.#problems.push(`${name} must be ${kind.expected}`)
    return value
  }

  /** The result is of use only if there are no problems. */
  required<T>(name: string, kind: Kind<T>): T {
    if (!this.has(name)) this.#problems.push(`${name} is missing: it must be ${kind.expected}`)
    return this.optional(name, kind) as T
  }

  /** Complains if `name` is set, since it means nothing without `needs`, which the operator has probably forgotten. */
  unwanted(name: string, needs: string): undefined {
    this.known.add(name)
    if (this.has(name)) this.#problems.push(`${name} needs ${needs}`)
  }

  /**
   * All that is wrong, including names that were never read. A misspelt `VARY_HEADERS` must not be silently ignored.
   */
  problems(): string[] {
    const unknown = this.#meant
      .filter((name) => !this.known.has(name))
      .map((name) =>
        SAFE_TO_SHOW.test(name) ? `"${name}" is not a setting` : 'A variable whose name is not shown is not a setting',
      )
    return [...this.#problems, ...unknown]
  }
}

export const isEmpty = (value: unknown): boolean => value === '' || value === null || value === undefined

/** A piped value ends in a line break, and one that was copied from a file often brings its quotes. */
export function tidy(value: unknown): unknown {
  if (typeof value !== 'string') return value
  const trimmed = value.trim()
  return /^("[^"]*"|'[^']*')$/.test(trimmed) ? trimmed.slice(1, -1).trim() : trimmed
}
