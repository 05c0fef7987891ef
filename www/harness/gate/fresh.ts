import { MayreadError } from '../error.ts'
import { type Occasion, rules } from '../wasm/rules.ts'
import { ask, nonsense } from './ask.ts'
import type { Block } from './block.ts'
import type { Caller } from './call.ts'
import type { Notes } from './notes.ts'
import type { Failure } from './timed.ts'

/** `checkFresh`: puts the sources that have not been checked to the authorizer, and then any named meanwhile. */
export async function checkFresh(
  caller: Caller,
  notes: Notes,
  { begun, ...occasion }: Omit<Occasion, 'checkFresh'>,
): Promise<Block | undefined> {
  try {
    for (; notes.hasUnchecked; begun = true) {
      const ids = rules.dueSources(notes.takeUnchecked(), { ...occasion, checkFresh: caller.gate.checkFresh, begun })
      // A client that hangs up cuts the body short, and any receipt in it, through no fault of the origin.
      if (typeof ids === 'string')
        return { reason: caller.client.signal?.aborted ? 'aborted' : ids, error: notes.errors[ids] }
      const reason = ids.length > 0 ? rules.checkFresh(ids, await ask(caller, ids)) : undefined
      if (reason) return { reason, error: nonsense(reason) ?? unreadable() }
    }
    return undefined
  } catch (error) {
    return { reason: (error as Failure).code, error }
  }
}

const unreadable = (): MayreadError => new MayreadError('source_unreadable', 'a source of the answer is not readable')
