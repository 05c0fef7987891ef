// Suppose Ann's answer searches through a job queue, or is handed a search that her route began. The gate cannot tell
// that the search belongs to that answer. So the gate keeps a list of the documents that it recently allowed Ann. When
// an answer of hers ends, every document listed since shortly before that answer began becomes a guard: a later hit is
// checked against it as if it were a source.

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

/**
 * One call's link to the lists of recent sources. It adds the call's notes to the lists, and finds the guards of the
 * call's own answer in them.
 */
export class Listing {
  /** The functions and routes that it runs in, from the outermost to its own. */
  readonly names: string[]
  /**
   * The `names` that are certain. A shared queue may run a call in the async context of the wrong answer, and the names
   * of that answer are left out here. `undefined` if all of `names` are certain.
   */
  readonly sureNames: string[] | undefined
  /** The sources that were allowed inside this call's answer. They guard the other calls inside that answer. */
  readonly own = new SourceList()
  readonly #asker: Asker
  readonly #outer: Listing[]
  /**
   * Whether this is an HTTP request that is known to be inside no other answer. Its result goes to a client, and not
   * into a later answer.
   */
  readonly isForClient: boolean

  /** `name` is that of its function or route. `gate.filter` has none. */
  constructor({ gate, reader }: Asker, { joined, around, isOwned }: Surroundings, name?: string, isRequest = false) {
    const isUnsure = !isOwned && (around.length > 0 || !isTracked())
    const sureOuter = isUnsure ? [] : joined.at(-1)?.sureNames
    const named = name === undefined ? [] : [name]
    this.#asker = { gate, reader }
    this.#outer = joined
    this.names = [...(joined.at(-1)?.names ?? []), ...named]
    // If the call seems to run inside a function of the same name, another call of that function may be its real
    // caller. Its name is then left out, so that its sources guard those calls too.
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
    // The sources of a request that goes to a client are listed only if `filter` or a hit allowed them. A step of
    // another open answer may have lost its async context, and still be using this request's `filter`.
    if (isAllowed || !this.isForClient) list(this.names, isFailure || this.isForClient)
    // List the note under the certain names too, for the answers that are open now. A failure with no certain name is
    // skipped: it would keep out other calls of the same function, such as a waiter that has taken over.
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
