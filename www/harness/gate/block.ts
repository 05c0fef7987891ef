import type { Reason } from '../types.ts'

/** Why a request gets no answer. */
export interface Block {
  reason: Reason
  /** What a wrapped function rejects with. */
  error?: unknown
  /** What a handler sends in place of an error of its own. */
  response?: Response
}
