import * as generated from './generated/similar.js'
import module from './generated/similar_bg.wasm'

/**
 * The rules in `src/similar`. Their module is started on first use, so a proxy that does not match by them pays
 * nothing.
 */
export function loadRules(): Omit<typeof generated, 'initSync' | 'default'> {
  generated.initSync({ module })
  return generated
}
