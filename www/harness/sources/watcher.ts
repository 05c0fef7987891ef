// What a library's watcher tells the gate of its model calls. The app may send their text with no trace of how they
// ended.
import type { ModelEvent, ModelText } from '../wasm/rules.ts'

/** Each function is called in the async context of the call that it speaks of. */
export interface Watcher {
  began(id: string): void
  /** `about` is as the rules' `ModelEvent` says. */
  report(event: ModelEvent, about?: string): void
  /** `outcome` is what the model's API said of its end. */
  ended(id: string, event: 'step_ended' | 'call_ended', outcome: object, written: ModelText): void
}

/** Empty until an answer is made. An adapter reports through it, and so need not load the rules. */
export const watching: { watcher?: Watcher } = {}
