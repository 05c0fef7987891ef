// `checkFresh`: an answer that is not from the cache is held to its sources too.

import type { Block } from '../call/block.ts'
import type { Call } from '../call/call.ts'
import { MayreadError } from '../error.ts'
import { ask } from '../parts/authorizer.ts'
import type { Failure } from '../parts/call-part.ts'
import type { SourceAccumulator } from './accumulator.ts'

/** Puts the sources that have not been checked to the authorizer, and then any that were named meanwhile. */
export async function checkSources(call: Call, sources: SourceAccumulator): Promise<Block | undefined> {
  let block: Block | undefined
  try {
    while (sources.needsCheck && !block) {
      const [reason, ids] = [sources.state.block, [...sources.unchecked]]
      if (reason) block = { reason, error: errorOf(sources) }
      // An answer that has ended ignores the authorizer's reply, so this loop would never finish. Its client has gone.
      else if (!sources.isOpen) throw new MayreadError('aborted', 'the answer ended before its sources were checked')
      else await check(call, sources, ids)
    }
  } catch (error) {
    block = { reason: (error as Failure).code, error }
  }
  // A client that hangs up cuts the body short, and any receipt in it, through no fault of the origin or the
  // authorizer.
  return block && block.reason !== 'source_unreadable' && call.client.signal?.aborted
    ? { ...block, reason: 'aborted' }
    : block
}

async function check(call: Call, sources: SourceAccumulator, ids: string[]): Promise<void> {
  const { unreadable = [] } = sources.advance({ checked: [ids, await ask({ ...call, isPatient: true }, ids)] })
  if (unreadable.length > 0) call.report.write({ unreadableIds: unreadable })
}

export function errorOf({ state: { block }, errors }: SourceAccumulator): unknown {
  if (block === 'source_unreadable') return new MayreadError(block, 'a source of the answer is not readable')
  return (block && errors.get(block)) ?? errors.get('filter_failed') ?? errors.get('invalid_receipt')
}
