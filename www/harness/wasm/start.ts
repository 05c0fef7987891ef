import { type ErrorCode, MayreadError, rulesFailure } from '../error.ts'

type Rule = (...args: unknown[]) => unknown

/**
 * What wasm-bindgen generates beside a module's exports. The package's types leave it out, so no public type may name
 * it.
 */
interface Loader {
  initSync(given: { module: WebAssembly.Module | BufferSource }): unknown
  default: unknown
  __wbg_reset_state(): void
}

/**
 * Starts a wasm module, and gives its exports. Give those the harness's own values alone: `copy.ts` makes them from a
 * caller's.
 *
 * A rule that finds a mistake in its input throws a `MayreadError`. One that is stopped halfway throws `rules_failed`,
 * and the module, which keeps no state, is started afresh.
 */
export function start<Generated extends Loader>(
  generated: Generated,
  module: WebAssembly.Module | BufferSource,
): Omit<Generated, keyof Loader> {
  const { initSync, default: _, __wbg_reset_state: restart, ...exported } = generated
  initSync({ module })
  /** A trap or a full stack stops a rule halfway, and leaves the module's stack and heap as they then were. */
  let isDamaged = false

  function guarded(rule: Rule): Rule {
    return (...args) => {
      try {
        // Restart on the next call and not right after the failure, when the stack may still be full.
        if (isDamaged) restart()
        isDamaged = false
        return rule(...args)
      } catch (error) {
        const thrown = error as { name?: string; code: ErrorCode; message: string } | undefined
        isDamaged = thrown?.name !== 'MayreadError'
        throw isDamaged || !thrown ? rulesFailure(error) : new MayreadError(thrown.code, thrown.message)
      }
    }
  }

  const entries = Object.entries(exported).map(([name, rule]) => [name, guarded(rule as Rule)])
  return Object.fromEntries(entries) as typeof exported
}
