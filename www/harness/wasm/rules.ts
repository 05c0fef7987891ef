import * as generated from './generated/mayread.js'
// The build makes this a compiled module for workerd, which compiles nothing at run time, and inline bytes elsewhere.
import module from './generated/mayread_bg.wasm'
import { start } from './start.ts'

export type * from './generated/mayread.js'

/** The gate's rules. */
export const rules: Omit<typeof generated, 'initSync' | 'default' | '__wbg_reset_state'> = start(generated, module)
