import type { Reason } from '../types.ts'
import { type Receipt, rules, type Sum, type Terms } from '../wasm/rules.ts'

/** What the gate is told while one answer is made. The rules add the notes up to its receipt. */
export class Notes {
  readonly all: Receipt[] = []
  /** Calls that have yet to add their note. */
  openCalls = 0
  /** What was thrown, for each refusal that came of an error. */
  readonly errors: Partial<Record<Reason, unknown>> = {}
  #unchecked: Receipt[] = []
  #sum: Sum | undefined
  readonly #onTerms: (terms: Terms) => void

  constructor(onTerms: (terms: Terms) => void) {
    this.#onTerms = onTerms
  }

  add(note: Receipt, error?: unknown): void {
    this.all.push(note)
    this.#unchecked.push(note)
    // A note that changes neither the ids nor the refusal leaves the sum as it is.
    if (note.used || note.withheld || note.terms?.refusal) this.#sum = undefined
    if (note.terms?.refusal) this.errors[note.terms.refusal] ??= error
    if (note.terms) this.#onTerms(note.terms)
  }

  addTerms(terms: Terms, error?: unknown): void {
    this.add({ terms }, error)
  }

  /** Adds a checked copy of a note that an origin gave, in the form of the `Mayread-Receipt` header. */
  addGiven(given: unknown): void {
    try {
      this.add(rules.readReceipt(given))
    } catch (error) {
      this.addTerms({ refusal: 'invalid_receipt' }, error)
    }
  }

  sum(): Sum {
    this.#sum ??= rules.sumReceipt(this.all)
    return this.#sum
  }

  /** The notes that were added since the last call. */
  takeUnchecked(): Receipt[] {
    const notes = this.#unchecked
    this.#unchecked = []
    return notes
  }
}
