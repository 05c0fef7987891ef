import { contextOf } from './answer/context.ts'
import { FreshAnswer } from './answer/fresh-answer.ts'
import type { Block } from './call/block.ts'
import type { Call, GateState } from './call/call.ts'
import type { Reader } from './call/reader.ts'
import { Report, type Reported } from './call/report.ts'
import type { Leader } from './coalesce/leader.ts'
import { coalesce } from './coalesce/wait.ts'
import { isRulesFailure } from './error.ts'
import { tick } from './limits/tick.ts'
import { explain } from './lookup/explain.ts'
import { type Hit, type Lookup, lookUp, type Miss } from './lookup/lookup.ts'
import type { Bypass, Question } from './lookup/question.ts'
import { Listing } from './sources/guards.ts'
import { refusalNote } from './sources/notes.ts'
import { failEnclosingAnswers, type Joined, join, type Recipient, tell } from './sources/recipients.ts'
import type { Awaitable, Context } from './types.ts'
import { type Route, rules } from './wasm/rules.ts'

/** What differs between a request to a handler and a call of a cached function, in the order of its use. */
export interface Job<Made, Result> extends Reported {
  env: unknown
  route: Route
  requireReceipt: boolean
  /** Its function's. A request has none, and is known by its route. */
  name?: string
  identify(report: Report): Awaitable<Reader | Block>
  question(call: Call): Awaitable<Question | Bypass>
  /** Is given the answers that the call runs for, and where to tell them of a failure that the pipeline cannot see. */
  onJoin?(joined: Joined, outer: Recipient[]): void
  /** Gives the function that hands a released answer to the caller, or `undefined` if there is no memory to hold it. */
  replay(hit: Hit, call: Call): (() => Awaitable<Result>) | undefined
  /** Calls the origin. No byte of what it made may leave before `deliver`. */
  make(answer: FreshAnswer, context: Context): Promise<Made>
  /** Passes on what the origin made, and ends the answer when that has ended. */
  deliver(answer: FreshAnswer, made: Made): Promise<Result>
  /** Tells the caller that there is no answer, and lets go of any that was made. */
  refuse(block: Block, answer?: FreshAnswer, made?: Made): Result
  /** Called last, however the request went. */
  finish?(): void
}

/** What `mayread/similar` does after a miss. It is given the one way to an entry, and has no other. */
export type Rephrase = (
  call: Call,
  missed: Miss,
  gate: { lookUp: typeof lookUp; storeKeys: typeof rules.storeKeys },
) => Promise<Hit | Miss>

/** The phases of every request. */
export async function serve<Made, Result>(gate: GateState, job: Job<Made, Result>): Promise<Result> {
  const report = new Report(gate, job)
  const began = { tick: tick(), at: gate.now() }
  let joined: Joined | undefined
  let outer: Recipient[] = []
  let leader: Leader | undefined
  let answer: FreshAnswer | undefined
  let made: Made | undefined
  try {
    // Who asks? And does this request run inside other answers, which then need its sources?
    const reader = await job.identify(report)
    if ('reason' in reader) {
      failEnclosingAnswers()
      return job.refuse(report.block(reader))
    }
    report.write({ tenantId: reader.identity.tenantId, principalId: reader.identity.principalId })
    const call: Call = { gate, reader, env: job.env, client: job.client, report, began }
    joined = join(call)
    outer = joined.answers.map(({ sources }) => sources)
    const question = await job.question(call)
    const listing = new Listing(call, joined.surroundings, job.name ?? report.route, job.name === undefined)
    if (!listing.isForClient) outer.push(listing)
    job.onJoin?.(joined, outer)

    // Is there an entry that this reader may have: now, after an identical request, or for a rephrasing?
    let lookup: Lookup | undefined = question.kind === 'bypass' ? question : await lookUp(call, question)
    if (lookup.kind === 'miss') ({ lookup, leader } = await coalesce(call, lookup))
    if (!lookup) {
      tell(outer, refusalNote('nested_failed'))
      return job.refuse(report.block({ reason: 'aborted' }))
    }
    if (lookup.kind === 'miss' && lookup.question.similar) {
      const rephrase = lookup.question.similar['mayread.similar'] as unknown as Rephrase
      lookup = await rephrase(call, lookup, { lookUp, storeKeys: rules.storeKeys })
    }
    if (lookup.kind === 'miss') explain(call, lookup)
    if (lookup.kind === 'hit' && !gate.shadow) {
      const replay = job.replay(lookup, call)
      if (replay) {
        tell(outer, { receipt: lookup.receipt, isAllowed: true, isReceipt: true })
        report.send()
        return await replay()
      }
      lookup = { kind: 'bypass', reason: 'buffer_full' }
    }
    if (lookup.kind === 'bypass') {
      report.decide('bypass', lookup.reason)
      report.writeRefusal(lookup)
    }

    // If not, the origin answers, and that answer is held to its sources too.
    const fresh = new FreshAnswer(call, {
      lookup,
      leader,
      route: job.route,
      requireReceipt: job.requireReceipt,
      joined,
      listing,
    })
    answer = fresh
    await fresh.begin()
    made = await fresh.enter(() => job.make(fresh, contextOf(fresh)))
    const block = await fresh.check()
    return block ? job.refuse(block, fresh, made) : await job.deliver(fresh, made)
  } catch (error) {
    if (!answer) tell(outer, refusalNote('nested_failed'))
    const block = answer
      ? await answer.fail(error)
      : isRulesFailure(error) && report.block({ reason: error.code, error })
    if (block) return job.refuse(block, answer, made)
    throw error
  } finally {
    // A fresh answer does both when it ends.
    if (!answer) leader?.end()
    if (!answer) joined?.leave()
    job.finish?.()
  }
}
