import type { Question } from '../lookup/question.ts'
import { ModelCalls } from '../sources/model-calls.ts'
import { refusalNote, termsNote } from '../sources/notes.ts'
import type { OpenAnswer } from '../sources/open-answers.ts'
import { type Recipient, tell } from '../sources/recipients.ts'
import type { ModelReply, Refusal, Source, Terms } from '../wasm/rules.ts'

const CALL_ID = 'modelFetch'

/** The answers that enclose a model call, if there are any. */
export class OuterAnswers {
  readonly #answers: OpenAnswer[]
  /** Those answers, and the lists of recent sources. */
  recipients: Recipient[] = []
  #calls: ModelCalls | undefined

  constructor(answers: OpenAnswer[] = []) {
    this.#answers = answers
  }

  get hasAny(): boolean {
    return this.#answers.length > 0
  }

  /** An answer that is regenerated, or whose question was purged, takes no reply from before then. */
  restrict(question: Question): Question {
    const regenerate = question.regenerate || this.#answers.some(({ needsNewReplies }) => needsNewReplies)
    const outerGenerations = this.#answers.flatMap(({ generations }) => generations)
    return { ...question, regenerate, outerGenerations }
  }

  /**
   * Tells the enclosing answers the prompt's sources. An id that the innermost answer already has is skipped, so that
   * it keeps the version that it was recorded with.
   */
  tellSources(sources: Source[], isAllowed: boolean): void {
    for (const { promptIds } of this.#answers) for (const [id] of sources) promptIds.add(id)
    const used = sources.filter(([id]) => !this.#answers.at(-1)?.sources.usedIds.has(id))
    const receipt = { used, terms: { withheldUnknown: this.hasAny } }
    if (used.length > 0) tell(this.recipients, { receipt, isAllowed, isReceipt: true })
  }

  /**
   * Tells the enclosing answers that they use this reply. If one of them fails, it purges the reply by `generationKey`.
   */
  tellReply(generationKey: string | undefined, terms: Terms): void {
    for (const { replies, sources } of this.#answers) {
      if (generationKey) replies.add(generationKey)
      sources.add(termsNote(terms))
    }
  }

  /** The ids of the items in the replies that the innermost answer has had. */
  get itemIds(): string[] {
    return this.#answers.at(-1)?.modelCalls.itemIds ?? []
  }

  callBegins(): void {
    this.#calls = this.#answers.at(-1)?.modelCalls ?? new ModelCalls()
    this.#calls.began(CALL_ID)
  }

  /** Reports how the call ended. It does nothing before `callBegins`, or when it is called a second time. */
  callEnds(reply: ModelReply | Refusal): void {
    this.#calls?.fetched(CALL_ID, reply)
    this.#calls = undefined
  }

  /**
   * Keeps the enclosing answers out of the cache, since the app may go on with a fallback text. This holds even for an
   * endpoint whose replies the gate does not judge, such as embeddings.
   */
  callFails(refusal: Refusal): void {
    if (this.#calls) this.callEnds(refusal)
    else for (const { sources } of this.#answers) sources.add(refusalNote('nested_failed'))
  }
}
