import type { Call } from './call.ts'
import { Lead } from './lead.ts'
import { type Lookup, lookUp, type Miss } from './lookup.ts'
import { enclosingScopes } from './scopes.ts'

/**
 * After a miss: waits for an identical request that is under way, or else becomes the one to wait for.
 *
 * A waiter gets no answer from the leader, but a record, and looks it up as itself. It waits
 * once at most, so after a leader's failure the waiters go to the origin side by side.
 */
export async function coalesce(call: Call, missed: Miss): Promise<Lookup> {
  const { answers, shadow } = call.gate
  if (shadow || missed.question.regenerate || !missed.reading) return missed

  let lookup: Lookup = missed
  const { keys, answersTick } = missed.reading
  // With the middleware on a route twice, the identical request is the one that this one runs for.
  if (enclosingScopes(call.reader).some(({ key }) => key === keys.own)) return missed
  const leader = answers.find(keys.own, answersTick) ?? (keys.shared && answers.find(keys.shared, answersTick))
  if (leader) {
    call.report.write({ coalesced: true })
    lookup = await lookUp(call, missed.question, await leader.wait())
  }
  return lookup.kind === 'miss' && lookup.reading ? { ...lookup, lead: new Lead(call, lookup.reading.keys) } : lookup
}
