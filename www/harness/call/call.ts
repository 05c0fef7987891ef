// What every phase of a request is given: its gate, who asks, and where its decision is written.
//
// `reader.ts` checks who asks, and `block.ts` says why a request gets no answer.

import type { Client } from '../decisions/observer.ts'
import type { Report } from '../decisions/report.ts'
import type { Breaker } from '../limits/breaker.ts'
import type { MemoryBudget } from '../limits/memory-budget.ts'
import type { Moment } from '../limits/tick.ts'
import type { Settings } from '../settings.ts'
import type { Level } from '../wasm/rules.ts'
import type { Reader } from './reader.ts'

/** What the requests of one gate have in common. */
export interface GateState extends Settings {
  /** Present if the user gave a store. Reads and writes have separate breakers, as a full store can still be read. */
  breakers: { read: Breaker; write: Breaker } | undefined
  budget: MemoryBudget
  /** Set once `authorize` has given a version. From then on it is also asked when an answer is stored. */
  authorizerKeepsVersions: boolean
}

/** On whose behalf the gate calls a part. A purge has no `reader`, and a call of `gate.filter` has no `report`. */
export interface Caller {
  gate: GateState
  env?: unknown
  client?: Client
  reader?: Reader
  report?: Report
  /** Set where giving up on a part costs the client an error, and not just a miss. The wait is then longer. */
  isPatient?: true
}

export type Asker = Caller & { reader: Reader }

/** One request on its way through the gate. */
export interface Call extends Caller {
  client: Client
  reader: Reader
  report: Report
  began: Moment
  policy: Policy
  /** `false` if a hit goes straight to a client, and nobody listens for its sources. */
  wantsReceipt?: boolean
}

/** How an entry is kept. An answer has its gate's settings, and a model's reply those of its `modelFetch`. */
export interface Policy extends Pick<Settings, 'ttlSeconds' | 'share'> {
  level: Level
}

/** Gives a function that keeps one value for each gate, so that a phase's own state stays in that phase's file. */
export function perGate<T>(create: (gate: GateState) => T): (gate: GateState) => T {
  const values = new WeakMap<GateState, T>()
  return (gate) => values.get(gate) ?? (values.set(gate, create(gate)).get(gate) as T)
}
