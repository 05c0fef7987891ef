import { type ErrorCode, MayreadError } from '../error.ts'
import * as generated from './generated/mayread.js'
// The build makes this a compiled module for workerd, which compiles nothing at run time, and inline bytes elsewhere.
import module from './generated/mayread_bg.wasm'

export type * from './generated/mayread.js'

type Rule = (...args: unknown[]) => unknown

/** The package's types leave out the loader, so no type here may name it. */
type Rules = Omit<typeof generated, 'initSync' | 'default'>

const { initSync, default: _, ...exported } = generated

initSync({ module })

/** The module's exports. A rule that finds a mistake in its input throws a `MayreadError`. */
export const rules = Object.fromEntries(
  Object.entries(exported).map(([name, rule]) => [name, guarded(rule as Rule)]),
) as Rules

function guarded(rule: Rule): Rule {
  return (...args) => {
    try {
      return rule(...args)
    } catch (error) {
      const { name, code, message } = error as { name: string; code: ErrorCode; message: string }
      throw name === 'MayreadError' ? new MayreadError(code, message) : error
    }
  }
}
