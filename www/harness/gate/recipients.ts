import { isRulesFailure, MayreadError } from '../error.ts'
import { noRoom } from '../load/gathered.ts'
import type { Reason } from '../types.ts'
import { type Receipt, rules, type Terms, type Tie } from '../wasm/rules.ts'
import { isTracked } from './async-context.ts'
import type { Notes } from './notes.ts'
import { fingerprintOf } from './reader.ts'
import { enclosingScopes, openScopes, type Scope } from './scopes.ts'

/** In place of a tie, the reason why the call keeps that answer from being stored. */
type Ties = ReadonlyMap<Notes, Exclude<Tie, 'apart'> | Reason>

/** The answers that a call runs for. Every note reaches a receipt through here, so that none of them misses it. */
export class Recipients {
  static readonly NONE = new Recipients(new Map())
  readonly #ties: Ties
  readonly #own: Notes | undefined

  private constructor(ties: Ties, own?: Notes) {
    this.#ties = ties
    this.#own = own
  }

  /** These, and the answers around a call that starts now. */
  andAround({ gate, reader }: Pick<Scope, 'gate' | 'reader'>, mostlyApart: boolean): Recipients {
    const around = openScopes(reader).filter(({ notes }) => !this.#ties.has(notes))
    if (around.length === 0) return this
    const ties = new Map(this.#ties)
    for (const outer of around) {
      const sameReader = fingerprintOf(outer.reader) === fingerprintOf(reader)
      const tie = rules.tie({ tracked: isTracked(), mostlyApart, sameGate: outer.gate === gate, sameReader })
      if (tie !== 'apart') ties.set(outer.notes, tie)
    }
    return new Recipients(ties, this.#own)
  }

  /** These, and the call's own answer. */
  and(own: Notes): Recipients {
    return new Recipients(new Map([[own, 'joins'], ...this.#ties]), own)
  }

  /** `error` is what was thrown, if the note is a refusal that came of one. */
  tell(note: Receipt, error?: unknown): void {
    for (const [notes, tie] of this.#ties) {
      if (!notes.isOpen) {
        // Where calls are not tracked, an answer that ends during one has most likely run beside it.
        if (isTracked() || notes === this.#own) notes.onLate?.(note)
      } else if (tie === 'joins') notes.add(note, error)
      else if (tie === 'guards') notes.addGuard(note)
      else if (!(tie in notes.errors)) notes.add({ terms: { refusal: tie } })
    }
  }

  /** Tells a note that says what the sources are, which is what `requireReceipt` waits for. */
  tellSources(note: Receipt, error?: unknown): void {
    this.tell(note, error)
    for (const [notes, tie] of this.#ties) {
      // Where calls are not tracked, the note may be another request's, and must not open this one's answer.
      if (tie === 'joins' && (isTracked() || notes === this.#own)) notes.markReceipt()
    }
  }

  tellMalformed(problem = 'the receipt is malformed'): void {
    this.tellSources({ terms: { refusal: 'invalid_receipt' } }, new MayreadError('invalid_receipt', problem))
  }

  /** There is no room to hold the answer until its receipt is known. */
  tellNoRoom(): void {
    this.tellSources({ terms: { refusal: 'buffer_full' } }, noRoom())
  }

  tellTerms(terms: Terms, error?: unknown): void {
    this.tell({ terms }, error)
  }

  /** Tells a checked copy of a note that an origin gave, in the form of the `Mayread-Receipt` header. */
  tellGiven(given: unknown, { mayBePlaceholder = false } = {}): void {
    try {
      const note = rules.readReceipt(given)
      if (mayBePlaceholder && !note.used) this.tell(note)
      else this.tellSources(note)
    } catch (error) {
      if (isRulesFailure(error)) throw error
      this.tellSources({ terms: { refusal: 'invalid_receipt' } }, error)
    }
  }

  /**
   * Says that a call has started, and gives the function that says it has ended. An answer that
   * ends in between did without it. Where calls are not tracked, that is true of any two that overlap.
   */
  expect(own?: Notes): () => void {
    const waiting = isTracked() ? [...this.#ties.keys()] : own ? [own] : []
    for (const notes of waiting) notes.openCalls++
    return () => {
      // Even a call that named nothing counts against an answer for another reader.
      this.tell({})
      for (const notes of waiting.splice(0)) notes.openCalls--
    }
  }
}

/** For a call that failed before it had a reader. An answer that goes on without it is poorer than it should be. */
export function failAround(): void {
  for (const { notes } of enclosingScopes()) notes.add({ terms: { refusal: 'nested_failed' } })
}
