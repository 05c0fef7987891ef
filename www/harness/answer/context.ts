import { filterFor } from '../sources/filter.ts'
import { refusalNote, termsNote } from '../sources/notes.ts'
import { currentAnswer, handOut, withOuter } from '../sources/open-answers.ts'
import { beginCall, type Recipient, tell, tellGiven } from '../sources/recipients.ts'
import type { Context } from '../types.ts'
import type { FreshAnswer } from './fresh-answer.ts'

/** What an origin writes its receipt with. */
export function contextOf(answer: FreshAnswer): Context {
  const { call, sources, recipients, open } = answer

  /**
   * Who gets a note that is written through this context. A cached function that runs inside this answer may use the
   * outer `filter` or `used` through a closure. Those sources then belong on the inner answer's receipt too.
   */
  function withInner(): Recipient[] {
    const inner = withOuter(currentAnswer()).filter((it) => it.outer.includes(open) && it.sources.isOpen)
    return [...recipients, ...inner.flatMap(({ sources, listing }) => [sources, listing])]
  }

  /**
   * Writes a note, and never throws. The origin may call this from a stream's callback, where nobody would catch an
   * error and the source would go unchecked. So a failure sets `hasLostNote`, which blocks the answer.
   */
  function note(write: (to: Recipient[]) => void): void {
    try {
      write(withInner())
    } catch {
      sources.hasLostNote = true
    }
  }

  return {
    principal: handOut(call.reader.principal, open),
    env: call.env,
    filter: async (candidates, options) =>
      filterFor(call, withInner(), candidates, options).finally(beginCall(withOuter(open))),
    used: (used) => note((to) => tellGiven(to, { used })),
    keepPrivate: () => note((to) => tell(to, termsNote({ private: true }))),
    noStore: () => note((to) => tell(to, refusalNote('no_store'))),
    complete() {
      answer.isComplete = true
    },
  }
}
