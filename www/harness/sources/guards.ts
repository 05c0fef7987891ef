// Suppose Ann's answer searches through a job queue, or is handed a search that her route began. The gate cannot tell
// that the search belongs to that answer. So it lists what it allows Ann, and when an answer of hers ends, all that was
// listed since shortly before it began guards that answer.

import type { Asker } from '../call/call.ts'
import { type Moment, tick } from '../limits/tick.ts'
import type { Receipt } from '../wasm/rules.ts'
import { isTracked } from './async-context.ts'
import type { Note } from './notes.ts'
import { peopleOf } from './people.ts'
import { SourceList } from './source-list.ts'

/** Where a call stands among the answers that are being made. */
export interface Surroundings {
  /** The asker's open answers that it has joined, from the outermost. */
  joined: Listing[]
  /** All answers whose async context it runs in, even if they have ended or are someone else's. */
  around: Listing[]
  /** Whether it was given a `context.principal`, which leaves no doubt whose answer it is for. */
  isOwned: boolean
}

/** One call, as the lists of sources know it. It lists the notes that it is told, and finds the guards of its answer. */
export class Listing {
  /** The functions and routes that it runs in, from the outermost to its own. */
  readonly names: string[]
  /** Present if a queue may have put it inside the wrong answer. It has the names that hold even then. */
  readonly sureNames: string[] | undefined
  /** What has been allowed within its answer. That guards the calls inside the answer. */
  readonly own = new SourceList()
  readonly #asker: Asker
  readonly #outer: Listing[]
  /** A request that is in no other answer. What it sends goes to a client, and not into a later answer. */
  readonly isForClient: boolean

  /** `name` is that of its function or route. `gate.filter` has none. */
  constructor({ gate, reader }: Asker, { joined, around, isOwned }: Surroundings, name?: string, isRequest = false) {
    const isUnsure = !isOwned && (around.length > 0 || !isTracked())
    const sureOuter = isUnsure ? [] : joined.at(-1)?.sureNames
    const named = name === undefined ? [] : [name]
    this.#asker = { gate, reader }
    this.#outer = joined
    this.names = [...(joined.at(-1)?.names ?? []), ...named]
    // A function that calls itself may have been called by any of its own calls.
    const isOwnCaller = !isTracked() || around.some(({ names }) => names.at(-1) === name)
    this.sureNames = sureOuter && [...sureOuter, ...(isOwnCaller ? [] : named)]
    this.isForClient = isRequest && joined.length === 0 && !isUnsure
  }

  add({ receipt, isAllowed }: Note): void {
    const { gate, reader } = this.#asker
    const moment = { tick: tick(), at: gate.now() }
    const list = (names: string[], isWhileOpen: boolean): void =>
      peopleOf(gate).add(reader.identity, { names, isWhileOpen }, receipt, moment)
    // That a call failed or must not be stored says nothing of an answer that begins later.
    const isFailure = receipt.terms?.refusal === 'nested_failed' || receipt.terms?.refusal === 'no_store'
    // A step that has lost its async context may still use the `filter` of the request that it runs for.
    if (isAllowed || !this.isForClient) list(this.names, isFailure || this.isForClient)
    // Nor does it keep out another call of the same function, which may be a waiter that has taken its place.
    if (this.sureNames && !(isFailure && this.sureNames.length === 0)) list(this.sureNames, true)
    for (const { own, names } of isFailure ? [] : [...this.#outer, this]) {
      own.add({ names: this.names.slice(names.length), isWhileOpen: false }, receipt, moment)
    }
  }

  *guardsSince(began: Moment): Generator<Receipt> {
    const { gate, reader } = this.#asker
    for (const list of peopleOf(gate).listsOf(reader.identity)) yield* list.guardsOf(this.names, began)
    for (const { own, names } of this.#outer) yield* own.guardsOf(this.names.slice(names.length), began)
  }
}
