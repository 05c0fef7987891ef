import type { Asker } from '../call/call.ts'
import { isSameReader } from '../call/reader.ts'
import { isRulesFailure, type MayreadError } from '../error.ts'
import type { Reason } from '../types.ts'
import { rules } from '../wasm/rules.ts'
import type { Surroundings } from './guards.ts'
import { copyReceipt, type Note, refusalNote } from './notes.ts'
import { currentAnswer, enclosingAnswers, type OpenAnswer, ownerOf, withOuter } from './open-answers.ts'

/** What a call's notes go to: an answer that it runs for, or the lists of recent sources. */
export interface Recipient {
  /** `error` is what was thrown, if the note is a refusal that came of one. */
  add(note: Note, error?: unknown): void
}

/** A call that has joined the answers that it runs for. */
export interface Joined {
  answers: OpenAnswer[]
  surroundings: Surroundings
  /**
   * Says that the call has no more notes to add. An answer that ends before this lacks the call's result, and is not
   * stored.
   */
  leave(): void
}

/**
 * Joins a call that starts now to the answers around it. An enclosing answer for another gate or reader is not joined
 * and is not stored, because its receipt cannot vouch for this call's sources.
 */
export function join({ gate, reader }: Asker): Joined {
  const answers: OpenAnswer[] = []
  for (const answer of enclosingAnswers(reader)) {
    if (answer.gate === gate && isSameReader(answer.reader, reader)) answers.push(answer)
    else answer.sources.add(refusalNote('foreign_call'))
  }
  const surroundings = {
    joined: answers.map(({ listing }) => listing),
    around: withOuter(currentAnswer()).map(({ listing }) => listing),
    isOwned: ownerOf(reader) !== undefined,
  }
  return { answers, surroundings, leave: beginCall(answers) }
}

/** Says that a call has started, and gives the function that says it has ended. */
export function beginCall(answers: OpenAnswer[]): () => void {
  const waiting = answers.map(({ sources }) => sources)
  for (const sources of waiting) sources.openCalls++
  return () => {
    for (const sources of waiting.splice(0)) sources.openCalls--
  }
}

/** Every note reaches a receipt through here, so that no answer misses it. */
export function tell(recipients: Recipient[], note: Note, error?: unknown): void {
  for (const recipient of recipients) recipient.add(note, error)
}

/** Tells a receipt that an origin gave. An empty one that `mayBePlaceholder` is not what `requireReceipt` waits for. */
export function tellGiven(recipients: Recipient[], given: unknown, { mayBePlaceholder = false } = {}): void {
  try {
    const receipt = rules.checkReceipt(copyReceipt(given))
    tell(recipients, { receipt, isReceipt: !mayBePlaceholder || Boolean(receipt.used?.length) })
  } catch (error) {
    if (error instanceof RangeError || isRulesFailure(error)) throw error
    tell(recipients, { ...refusalNote('invalid_receipt'), isReceipt: true }, error)
  }
}

/** Tells that the sources cannot be known. The error's code is the reason. */
export function tellFailure(recipients: Recipient[], error: MayreadError): void {
  tell(recipients, { ...refusalNote(error.code as Reason), isReceipt: error.code !== 'receipt_missing' }, error)
}

/**
 * Keeps the enclosing answers out of the cache, after a call failed before it could join them. They may catch the error
 * and go on without the call's result.
 */
export function failEnclosingAnswers(given?: object): void {
  for (const { sources } of enclosingAnswers(given && { given })) sources.add(refusalNote('nested_failed'))
}
