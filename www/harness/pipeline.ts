import { contextOf } from './answer/context.ts'
import { FreshAnswer } from './answer/fresh-answer.ts'
import type { Block } from './call/block.ts'
import type { Call, GateState, Policy } from './call/call.ts'
import type { Reader } from './call/reader.ts'
import type { Leader } from './coalesce/leader.ts'
import { coalesce } from './coalesce/wait.ts'
import { explain } from './decisions/explain.ts'
import { Report, type Reported } from './decisions/report.ts'
import { isRulesFailure } from './error.ts'
import { tick } from './limits/tick.ts'
import { type Hit, type Lookup, lookUp, type Miss } from './lookup/lookup.ts'
import { type Bypass, type Question, scopeOf } from './lookup/question.ts'
import { Listing } from './sources/guards.ts'
import { refusalNote } from './sources/notes.ts'
import { failEnclosingAnswers, type Joined, join, type Recipient, tell } from './sources/recipients.ts'
import type { Awaitable, Context } from './types.ts'
import { type Route, rules } from './wasm/rules.ts'

/**
 * What differs between a request to a handler, a call of a cached function and a model call. The methods are in the
 * order in which `serve` uses them.
 */
export interface Job<Made, Result> extends Reported {
  env: unknown
  route: Route
  /** Absent for an answer, which is kept as its gate says. */
  policy?: Policy
  requireReceipt: boolean
  /** The name of the cached function, or `modelFetch`. An HTTP request has none, and is known by its route. */
  name?: string
  identify(report: Report): Awaitable<Reader | Block>
  question(call: Call, joined: Joined): Awaitable<Question | Bypass>
  /** Is given the answers that the call runs for, and where to tell them of a failure that the pipeline cannot see. */
  onJoin?(joined: Joined, outer: Recipient[]): void
  /**
   * Only a model call has this. Its sources are known in advance, so they are checked before any hit or provider call.
   */
  check?(call: Call): Promise<Block | undefined>
  /** Gives the function that hands a released answer to the caller, or `undefined` if there is no memory to hold it. */
  replay(hit: Hit, call: Call): (() => Awaitable<Result>) | undefined
  /** Calls the origin. No byte of what it made may leave before `deliver`. */
  make(answer: FreshAnswer, context: Context, lookup: Lookup): Promise<Made>
  /** Passes on what the origin made, and ends the answer when that has ended. */
  deliver(answer: FreshAnswer, made: Made): Promise<Result>
  /** Tells the caller that there is no answer, and lets go of any that was made. */
  refuse(block: Block, answer?: FreshAnswer, made?: Made): Result
  /** Called last, however the request went. */
  finish?(): void
}

/**
 * What `mayread/similar` does after a miss. It reaches entries only through the `lookUp` that it is given, so the
 * release rule applies to them as usual.
 */
export type Rephrase = (
  call: Call,
  missed: Miss,
  gate: { lookUp: typeof lookUp; scopeOf: typeof scopeOf; storeKeys: typeof rules.storeKeys },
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
  const refuse = (block: Block): Result => {
    tell(outer, refusalNote('nested_failed'))
    leader?.end('aborted')
    return job.refuse(report.block(block))
  }
  try {
    // Who asks? And does this request run inside other answers, which then need its sources?
    const reader = await job.identify(report)
    if ('reason' in reader) {
      failEnclosingAnswers()
      return job.refuse(report.block(reader))
    }
    const { policy = { level: 'answer', ttlSeconds: gate.ttlSeconds, share: gate.share } } = job
    const { tenantId, principalId } = reader.identity
    const settings = { share: policy.share, ttlSeconds: policy.ttlSeconds, explain: gate.explain }
    report.write({ level: policy.level, tenantId, principalId, settings })
    const call: Call = { gate, reader, env: job.env, client: job.client, report, began, policy }
    joined = join(call)
    outer = joined.answers.map(({ sources }) => sources)
    const question = await job.question(call, joined)
    const listing = new Listing(call, joined.surroundings, job.name ?? report.route, job.name === undefined)
    call.wantsReceipt = !listing.isForClient || gate.shadow || Boolean(gate.onDecision ?? gate.observer)
    job.onJoin?.(joined, [...outer, listing])
    // A model call reports to the enclosing answers by itself, in `model/outer.ts`. They do not inherit its refusals,
    // because a reply may go unstored for a reason that does not affect them.
    outer = policy.level === 'model' ? [] : [...outer, listing]

    // Is there an entry that this reader may have: now, after an identical request, or for a rephrasing?
    let block = job.check && (await job.check(call))
    let lookup: Lookup =
      question.kind === 'bypass' ? question : block ? { kind: 'bypass', ...block } : await lookUp(call, question)
    if (lookup.kind === 'miss') {
      const waited = await coalesce(call, lookup)
      leader = waited.leader
      if (!waited.lookup) return refuse({ reason: 'aborted' })
      lookup = waited.lookup
      if (waited.hasWaited && job.check) block = await job.check(call)
    }
    if (block && !gate.shadow) return refuse(block)
    if (lookup.kind === 'miss' && lookup.question.similar) {
      const rephrase = lookup.question.similar['mayread.similar'] as unknown as Rephrase
      lookup = await rephrase(call, lookup, { lookUp, scopeOf, storeKeys: rules.storeKeys })
    }
    if (lookup.kind === 'miss') explain(call, lookup)
    if (lookup.kind === 'hit' && !gate.shadow) {
      const replay = job.replay(lookup, call)
      if (replay) {
        if (!listing.isForClient) tell(outer, { receipt: lookup.receipt, isAllowed: true, isReceipt: true })
        report.send()
        return await replay()
      }
      lookup = { kind: 'bypass', reason: 'buffer_full' }
    }
    // In shadow mode, an enclosing answer that would have hit has already counted this call's saving.
    if (joined.answers.some(({ sources }) => sources.state.isShadowed)) report.dropSaving()
    if (block) {
      report.decide('blocked', block.reason, block.error)
    } else if (lookup.kind === 'bypass') {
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
      outer,
    })
    const missed = lookup
    answer = fresh
    await fresh.begin()
    made = await fresh.enter(() => job.make(fresh, contextOf(fresh), missed))
    block = await fresh.check()
    return block ? job.refuse(block, fresh, made) : await job.deliver(fresh, made)
  } catch (error) {
    if (!answer) tell(outer, refusalNote('nested_failed'))
    const block = answer
      ? await answer.fail(error)
      : isRulesFailure(error) && report.block({ reason: error.code, error })
    if (block) return job.refuse(block, answer, made)
    throw error
  } finally {
    // Once there is a fresh answer, its `end` releases the waiters and leaves the enclosing answers.
    if (!answer) leader?.end()
    if (!answer) joined?.leave()
    job.finish?.()
  }
}
