// When identical requests arrive together, only one of them calls the origin. That request is the leader, in
// `leader.ts`. The others wait here.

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

/**
 * A crowd is the waiters of one leader. Each crowd has its own queue for the authorizer, so that one tenant's crowd
 * cannot hold up another's.
 */
const crowds = new WeakMap<Flight<Outcome>, { turns: Turns; isAuthorizerDown: boolean }>()

/** What a request has after coalescing. */
interface Waited {
  /** Absent if the client hung up while it waited. */
  lookup?: Hit | Miss
  /** Present if identical requests may wait for this one's answer. */
  leader?: Leader
  hasWaited?: boolean
  /** Which of the leader's ids this reader may read. Present if the request may wait again, with readers like it. */
  view?: string | undefined
  /** Whether the leader hung up or died. Such a wait does not count towards the limit of two waits. */
  wasLeft?: boolean
}

/**
 * After a miss: waits for an identical request that is under way, or else becomes the leader that others wait for.
 *
 * Suppose Ann leads, and Ben and Cy wait. Each is handed Ann's record, and runs the usual lookup on it under their own
 * identity. If both are refused it and may read the same of its documents, one of them leads and the other waits again.
 * Nobody waits more than twice. If a leader hangs up, one of its waiters takes over. If it ends with no answer to hand
 * over, the waiters all call the origin themselves.
 */
export async function coalesce(call: Call, missed: Miss): Promise<Waited> {
  const { gate } = call
  const deadline = Date.now() + gate.waitMs
  let waited: Waited = { lookup: missed }
  for (let waits = 0; ; waits += waited.wasLeft ? 0 : 1) {
    const { lookup, view } = waited
    if (lookup?.kind !== 'miss' || !lookup.read) return waited
    const read = await withGenerations(call, lookup.read)
    // If the middleware is on a route twice, the identical request is the one around this one. Waiting for it would be
    // a deadlock.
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

/** The keys include the generations, so that no request waits for an answer that began before a purge. */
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
  // This request's answer only begins now. Calls that ran during the wait do not count as running alongside it.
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

/** Names the subset of `ids` that this reader may read. Two readers with the same subset get the same string. */
async function viewOf(call: Call, ids: string[]): Promise<string | undefined> {
  const candidates = { sources: ids.map((id): Source => [id, undefined]), count: 0, areIds: true, limit: ids.length }
  const selecting = withReply(call, (reply) => rules.filter(candidates, reply))
  return selecting.then(
    ({ allowed }) => allowed.join(),
    () => undefined,
  )
}
