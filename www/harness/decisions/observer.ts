import type { Decision, Gate, Part } from '../types.ts'

/** Whoever made the request. Read `signal` only when needed: a `Request` creates it on first use, which is slow. */
export interface Client {
  readonly signal?: AbortSignal | undefined
}

/** What an adapter for traces or metrics hears of a gate. `Trace` is its own record of one request. */
export interface Observer<Trace = unknown> {
  begin(): Trace
  /** Runs a call to a part, and gives its result as it is. A purge and `gate.filter` have no trace. */
  part<T>(name: Part, work: () => T, trace: Trace | undefined, client: Client): T
  /** Called for each decision that `onDecision` gets. */
  decided(decision: Decision, trace: Trace): void
}

/** A `Symbol.for`, so that an adapter also finds it on a gate that another copy of the package made. */
export const OBSERVE = Symbol.for('mayread.observe')

type Observable = { [OBSERVE]?(observer: Observer): void }

export const isGate = (value: unknown): boolean => Boolean((value as Observable | undefined)?.[OBSERVE])

/** A gate has one observer, so that no request is counted twice. */
export function observe<Env, Trace>(gate: Gate<Env>, observer: Observer<Trace>): void {
  ;(gate as Observable)[OBSERVE]?.(observer)
}
