import type { Bytes } from '../bytes.ts'
import type { Asker } from '../call/call.ts'
import type { Reader } from '../call/reader.ts'
import type { Principal } from '../types.ts'
import type { SourceAccumulator } from './accumulator.ts'
import { current } from './async-context.ts'
import type { Listing } from './guards.ts'
import type { ModelCalls } from './model-calls.ts'

/** An answer that is being made, as the calls around it know it. It is the value of its origin's async context. */
export interface OpenAnswer extends Asker {
  sources: SourceAccumulator
  listing: Listing
  modelCalls: ModelCalls
  /** The key of the asker's own record and its question's generation under each secret, if the store was read. */
  key: string | undefined
  generations: Bytes[]
  /** Its model calls take no reply from the cache. */
  needsNewReplies: boolean
  /** The keys of the generations of the model replies that it has been given. */
  replies: Set<string>
  /** The sources of those replies' prompts. */
  promptIds: Set<string>
  /** The answers that it was started in, from the outermost. */
  outer: OpenAnswer[]
}

/**
 * The answer that each `context.principal` was made for. A queue or an event emitter loses the async context, but a
 * call that is given such a principal still belongs to that answer.
 */
const handedOut = new WeakMap<object, OpenAnswer>()

/** The answer whose async context this is, even if it has ended. A shared queue may have carried it here. */
export const currentAnswer = (): OpenAnswer | undefined => current() as OpenAnswer | undefined

/** The answer whose `context.principal` a call was given. */
export const ownerOf = (reader: Pick<Reader, 'given'>): OpenAnswer | undefined => handedOut.get(reader.given)

export const withOuter = (answer: OpenAnswer | undefined): OpenAnswer[] => (answer ? [...answer.outer, answer] : [])

/** The open answers that a call which starts now runs for, from the outermost. */
export function enclosingAnswers(reader?: Pick<Reader, 'given'>): OpenAnswer[] {
  const owner = reader && ownerOf(reader)
  const around = withOuter(currentAnswer())
  // If the principal's answer is not in the async context, a queue has run this call in another answer's context. The
  // principal is then the better guide.
  const chain = owner?.sources.isOpen && !around.includes(owner) ? withOuter(owner) : around
  return chain.filter(({ sources }) => sources.isOpen)
}

/** A copy of the principal for the origin that makes this answer. */
export function handOut(principal: Principal, answer: OpenAnswer): Principal {
  const copy = Object.freeze({ ...principal })
  handedOut.set(copy, answer)
  return copy
}
