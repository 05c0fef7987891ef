import { MayreadError } from '../error.ts'
import { rules } from '../wasm/rules.ts'
import { ask, nonsense } from './ask.ts'
import type { Block } from './block.ts'
import type { Caller } from './call.ts'
import type { Notes } from './notes.ts'
import type { Failure } from './timed.ts'

/** `checkFresh`: puts the sources that have been named since the last check to the authorizer. */
export async function checkFresh(caller: Caller, notes: Notes, comparing: boolean): Promise<Block | undefined> {
  try {
    const ids = rules.dueSources(notes.takeUnchecked(), { checkFresh: caller.gate.checkFresh, comparing })
    if (typeof ids === 'string') return { reason: ids, error: notes.errors[ids] }
    const reason = ids.length > 0 ? rules.checkFresh(ids, await ask(caller, ids)) : undefined
    return reason && { reason, error: nonsense(reason) ?? unreadable() }
  } catch (error) {
    return { reason: (error as Failure).code, error }
  }
}

const unreadable = (): MayreadError => new MayreadError('source_unreadable', 'a source of the answer is not readable')
