export type Env = Record<string, unknown>

/** What a setting must be, and the words for it. `parse` gives `undefined` for a wrong value. */
export interface Kind<T> {
  expected: string
  parse(value: unknown): T | undefined
}

/** Shorter than a secret, and unlike a token: people do paste a value where its name belongs. */
const SAFE_TO_SHOW = /^[a-z_ -]{1,31}$/i

/** Reads settings, and gathers all that is wrong with them. A problem names its setting and never shows a value. */
export class EnvReader {
  readonly #values: Map<string, unknown>
  readonly #unread: Set<string>
  readonly #problems: string[] = []

  constructor(env: Env) {
    const values = Object.entries(env).map(([name, value]) => [name, tidy(value)] as const)
    this.#values = new Map(values.filter(([, value]) => value !== '' && value !== null && value !== undefined))
    this.#unread = new Set(this.#values.keys())
  }

  has(name: string): boolean {
    return this.#values.has(name)
  }

  optional<T>(name: string, kind: Kind<T>): T | undefined {
    if (!this.has(name)) return undefined
    this.#unread.delete(name)
    const value = kind.parse(this.#values.get(name))
    if (value === undefined) this.#problems.push(`${name} must be ${kind.expected}`)
    return value
  }

  /** The result is of use only if there are no problems. */
  required<T>(name: string, kind: Kind<T>): T {
    if (!this.has(name)) this.#problems.push(`${name} is missing: it must be ${kind.expected}`)
    return this.optional(name, kind) as T
  }

  /** For a setting that means nothing without another, which has then been forgotten. */
  unwanted(name: string, needs: string): undefined {
    if (this.#unread.delete(name)) this.#problems.push(`${name} needs ${needs}`)
  }

  /** What was never read is among them: a misspelt `VARY_HEADERS` must not drop out of the key. */
  problems(): string[] {
    const unknown = [...this.#unread].map((name) =>
      SAFE_TO_SHOW.test(name) ? `"${name}" is not a setting` : 'A variable whose name is not shown is not a setting',
    )
    return [...this.#problems, ...unknown]
  }
}

/** A piped value ends in a line break, and one that was copied from a file often brings its quotes. */
export function tidy(value: unknown): unknown {
  if (typeof value !== 'string') return value
  const trimmed = value.trim()
  return /^("[^"]*"|'[^']*')$/.test(trimmed) ? trimmed.slice(1, -1).trim() : trimmed
}

export type Handler = (request: Request, env: Env, ctx: unknown) => Promise<Response>
