import type { Principal } from '../types.ts'
import { current, isTracked } from './async-context.ts'
import type { Notes } from './notes.ts'
import type { Reader } from './reader.ts'

/** In workerd a request can die without a word, so what it leaves in `untracked` is bounded by these. */
const MAX_UNTRACKED = 1024
const MAX_UNTRACKED_NOTES = 4096

/** An answer that is being made, as the calls around it know it. */
export interface Scope {
  gate: object
  reader: Reader
  notes: Notes
  /** The key of the asker's own record, if the store was read. */
  key: string | undefined
}

/** Every open scope, where the runtime cannot say which of them a call runs for. */
const untracked = new Set<Scope>()

/** A queue or an event emitter loses the async context, but a call that is given an origin's principal is its own. */
const handedOut = new WeakMap<object, Scope[]>()

/** The answers that a call which starts now is known to run for. */
export function enclosingScopes(reader?: Reader): Scope[] {
  const around = [...((current() as Scope[] | undefined) ?? []), ...((reader && handedOut.get(reader.given)) ?? [])]
  return around.filter((scope, position) => scope.notes.isOpen && around.indexOf(scope) === position)
}

/** The answers that it may run for. */
export function openScopes(reader: Reader): Scope[] {
  if (isTracked()) return enclosingScopes(reader)
  for (const scope of untracked) {
    if (!scope.notes.isOpen) untracked.delete(scope)
    else if (untracked.size > MAX_UNTRACKED || scope.notes.all.length > MAX_UNTRACKED_NOTES) {
      // It will hear of no more calls, so its receipt cannot be trusted.
      scope.notes.add({ terms: { refusal: 'untracked_call' } })
      untracked.delete(scope)
    }
  }
  return [...untracked]
}

/** Opens a scope inside the current ones, until its notes close. Gives the async context for the work in it. */
export function openScope(scope: Scope): Scope[] {
  if (!isTracked()) untracked.add(scope)
  return [...enclosingScopes(scope.reader), scope]
}

/** A copy of the principal for the origin that works in these scopes. */
export function handOut(principal: Principal, scopes: Scope[]): Principal {
  const copy = Object.freeze({ ...principal })
  handedOut.set(copy, scopes)
  return copy
}
