// Collecting and checking a receipt. Whatever the gate is told of an answer's sources is a note. `recipients.ts` finds
// the answers that a note is for, this file adds the note to each answer's state, and `check.ts` asks the authorizer
// about new sources. When the answer ends, `guards.ts` adds the sources of the same person's other recent calls, since
// the answer may have used those too.
import { MayreadError, rulesFailure } from '../error.ts'
import type { Reason } from '../types.ts'
import {
  type AnswerState,
  type News,
  type Receipt,
  type Refusal,
  rules,
  type Source,
  type Step,
} from '../wasm/rules.ts'
import type { Note } from './notes.ts'

/** Holds the state of one fresh answer. The rules make each next state from the notes and events that it is given. */
export class SourceAccumulator {
  /** Calls that have yet to add their notes. */
  openCalls = 0
  /** Set if a note could not be taken, as the stack was full. The answer's sources are then unknown. */
  hasLostNote = false
  /** Each refusal that a note has given, with what was thrown if it came of an error. */
  readonly errors = new Map<Reason, unknown>()
  /** The earliest refusal of the answer itself. */
  refusal: Refusal | undefined
  /** The ids that the authorizer has to allow before another byte leaves. */
  readonly unchecked = new Set<string>()
  readonly usedIds = new Set<string>()
  /** Resolves if a note comes after the end that would have restricted the entry. */
  readonly takenBack: Promise<void>
  #takeBack!: () => void
  #state: AnswerState
  #waiting: News[] = []
  /** By id and version, since chunks of one document may be at different versions. */
  readonly #used = new Map<string, Source>()
  readonly #guards = new Map<string, Source>()
  readonly #withheld = new Set<string>()
  readonly #withheldGuards = new Set<string>()
  /**
   * Cleared when the answer ends. Work that the origin leaves running keeps this accumulator alive, and this callback
   * would keep the whole request alive with it.
   */
  #onChange: ((state: AnswerState) => void) | undefined
  #wake: (() => void) | undefined

  constructor(state: AnswerState, onChange: (state: AnswerState) => void) {
    this.#state = state
    this.#onChange = onChange
    this.takenBack = new Promise((resolve) => {
      this.#takeBack = resolve
    })
  }

  get isOpen(): boolean {
    return this.#onChange !== undefined
  }

  /** With every note so far. */
  get state(): AnswerState {
    return this.#waiting.length > 0 || this.hasLostNote ? this.advance({}) : this.#state
  }

  get receipt(): Required<Receipt> {
    return {
      used: [...this.#used.values()],
      withheld: [...this.#withheld],
      // A used id stays among the guards if it was seen at another version too.
      guards: [...this.#guards].flatMap(([key, it]) => (this.#used.has(key) ? [] : [it])),
      withheldGuards: [...this.#withheldGuards].filter((id) => !this.#withheld.has(id)),
      terms: this.state.terms ?? {},
    }
  }

  /** Whether the fresh check has to run before another byte leaves. */
  get needsCheck(): boolean {
    return this.state.block !== undefined || this.unchecked.size > 0
  }

  add({ receipt, isAllowed = false, isReceipt = false }: Note, error?: unknown): void {
    const { used = [], withheld = [], terms = {} } = receipt
    if (terms.refusal && this.errors.get(terms.refusal) === undefined) this.errors.set(terms.refusal, error)
    // An id is put to the authorizer once for each answer, however often it is named.
    const ids = used.map(([id]) => id).filter((id) => !this.usedIds.has(id) && this.usedIds.add(id))
    for (const source of used) this.#used.set(source.join('\0'), source)
    for (const id of withheld) this.#withheld.add(id)
    this.addGuards(receipt)
    if (this.#waiting.push({ ids, terms, isAllowed, isReceipt }) === 1) void Promise.resolve().then(() => this.state)
  }

  addGuards({ guards = [], withheldGuards = [] }: Receipt): void {
    for (const source of guards) this.#guards.set(source.join('\0'), source)
    for (const id of withheldGuards) this.#withheldGuards.add(id)
  }

  /** The answer will not be stored. Its sources are still checked until it ends. */
  giveUp(refusal: Refusal): void {
    this.refusal ??= refusal
    this.advance({ giveUp: refusal.reason })
  }

  /** Throws if the step has a reply that is nonsense. If the rules themselves fail, the answer is blocked. */
  advance(step: Step): AnswerState {
    const news = this.#waiting
    this.#waiting = []
    try {
      if (this.hasLostNote) throw rulesFailure()
      this.#state = rules.advance(this.#state, { ...step, news })
      for (const id of step.blocked ? this.unchecked : (step.checked?.[0] ?? [])) this.unchecked.delete(id)
      for (const id of this.#state.due?.splice(0) ?? []) this.unchecked.add(id)
    } catch (error) {
      if (step.checked && error instanceof MayreadError && error.code !== 'rules_failed') {
        this.#waiting = news
        throw error
      }
      this.#fail(step, error)
    }
    const state = this.#state
    this.#onChange?.(state)
    this.#wake?.()
    if (state.phase === 'taken_back') this.#takeBack()
    if (step.end) this.#onChange = this.#wake = undefined
    return state
  }

  /** Gives what `work` gives, or `undefined` if the state changes first. For one caller at a time. */
  untilChanged<T>(work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      this.#wake = () => resolve(undefined)
      work.then(resolve, reject)
    })
  }

  /**
   * The rules have failed, so nobody knows what the pending notes said. Sets the safest state by hand: the answer is
   * blocked, and is not stored.
   */
  #fail(step: Step, error: unknown): void {
    this.hasLostNote = false
    this.unchecked.clear()
    this.errors.set('rules_failed', error)
    const phase = !this.isOpen ? 'taken_back' : step.end ? 'ended' : 'sending'
    const block = step.blocked ? undefined : 'rules_failed'
    this.#state = { ...this.#state, phase, block, givenUp: 'rules_failed', notStored: 'rules_failed' }
  }
}
