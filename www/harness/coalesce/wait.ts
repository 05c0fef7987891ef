// Identical requests at once make one call to the origin. One of them is the `leader.ts`, and the others wait here.

import type { Call } from '../call/call.ts'
import type { Flight } from '../limits/flights.ts'
import { tick } from '../limits/tick.ts'
import { Turns } from '../limits/turns.ts'
import { withGenerations } from '../lookup/generations.ts'
import { type Hit, lookUp, type Miss } from '../lookup/lookup.ts'
import type { StoreRead } from '../lookup/snapshot.ts'
import { withReply } from '../parts/authorizer.ts'
import { enclosingAnswers } from '../sources/open-answers.ts'
import { rules, type Source } from '../wasm/rules.ts'
import { answersOf, type FlightKeys, Leader, type Outcome } from './leader.ts'

/** How many of the waiters that one answer wakes may ask the authorizer at once. */
const WAKING_AT_ONCE = 100

/** Each crowd has turns of its own, so that no tenant's holds up another's. */
const crowds = new WeakMap<Flight<Outcome>, { turns: Turns; isAuthorizerDown: boolean }>()

/** What a request has after coalescing. */
interface Waited {
  /** Absent if the client hung up while it waited. */
  lookup?: Hit | Miss
  /** Present if identical requests may wait for this one's answer. */
  leader?: Leader
  hasWaited?: boolean
  /** Present if it may regroup: which of the leader's ids this reader may read. */
  view?: string | undefined
  /** Whether the request that it waited for has gone. That wait does not count. */
  wasLeft?: boolean
}

/**
 * After a miss: waits for an identical request that is under way, or else becomes the one to wait for.
 *
 * The leader hands a waiter a record, which the waiter looks up as itself. Those who are refused it
 * form one group for each view, with a new leader each, and wait a second time at most. If the leader
 * leaves, one of its waiters leads. If it ends with no answer to hand over, they go to the origin side by side.
 */
export async function coalesce(call: Call, missed: Miss): Promise<Waited> {
  const { gate } = call
  const deadline = Date.now() + gate.waitMs
  let waited: Waited = { lookup: missed }
  for (let waits = 0; ; waits += waited.wasLeft ? 0 : 1) {
    const { lookup, view } = waited
    if (lookup?.kind !== 'miss' || !lookup.read) return waited
    const read = await withGenerations(call, lookup.read)
    // With the middleware on a route twice, the identical request is the one that this one runs for.
    const isNested = enclosingAnswers(call.reader).some(({ key }) => key === read.ownKey)
    if (read.failure || gate.shadow || missed.question.regenerate || isNested)
      return { ...waited, lookup: { ...lookup, read } }

    const { own, shared } = flightKeys(read)
    const group = view === undefined ? [] : shared.map((key) => `${key} ${view}`)
    const awaited = waits === 0 ? [own, ...shared] : waits === 1 && view !== undefined ? [own, ...group] : []
    const flight = awaited.map((key) => answersOf(gate).find(key, read.tick)).find(Boolean)
    if (!flight)
      return {
        ...waited,
        lookup: { ...lookup, read },
        leader: new Leader(call, { own, shared: [...shared, ...group] }),
      }
    waited = { view, hasWaited: true, ...(await waitFor(call, lookup, flight, deadline, waits === 0)) }
  }
}

/** They hold the generations, so that nobody waits for an answer that began before a purge. */
function flightKeys({ ownKey, sharedKey, held: [newest = {}] }: StoreRead): FlightKeys {
  const bound = `${newest.tenantGeneration} ${newest.questionGeneration}`
  return { own: `${ownKey} ${bound} ${newest.principalGeneration}`, shared: sharedKey ? [`${sharedKey} ${bound}`] : [] }
}

async function waitFor(
  call: Call,
  missed: Miss,
  flight: Flight<Outcome>,
  deadline: number,
  mayRegroup: boolean,
): Promise<Waited> {
  const { gate, client, report } = call
  report.write({ coalesced: true })
  const outcome = await flight.wait(deadline, client.signal)
  // What other calls did while this one waited is in the past for its answer.
  call.began.tick = tick()
  if (client.signal?.aborted) return {}
  const wasLeft = (outcome?.hasLeft ?? flight.hasDied) && Date.now() < deadline
  const crowd = crowds.get(flight) ?? { turns: new Turns(WAKING_AT_ONCE, gate.timeoutMs), isAuthorizerDown: false }
  crowds.set(flight, crowd)
  // To take turns at an authorizer that is down would only make each waiter sit through the others' timeouts.
  const endTurn = await crowd.turns.take(() => crowd.isAuthorizerDown || Date.now() >= deadline)
  try {
    if (client.signal?.aborted) return {}
    const lookup = await lookUp(call, missed.question, outcome?.handover)
    if (wasLeft || lookup.kind !== 'miss') return { lookup, wasLeft }
    crowd.isAuthorizerDown = lookup.reason === 'authorizer_failed' || lookup.reason === 'catalog_failed'
    if (!outcome || !mayRegroup || crowd.isAuthorizerDown) return { lookup, view: undefined }
    return { lookup, view: lookup.read?.sharedKey ? await viewOf(call, outcome.ids) : '' }
  } finally {
    endTurn?.()
  }
}

/** The same for two readers who may read the same of these ids. */
async function viewOf(call: Call, ids: string[]): Promise<string | undefined> {
  const candidates = { sources: ids.map((id): Source => [id, undefined]), count: 0, areIds: true, limit: ids.length }
  const selecting = withReply(call, (reply) => rules.filter(candidates, reply))
  return selecting.then(
    ({ allowed }) => allowed.join(),
    () => undefined,
  )
}
