// The two caches that the page compares. Both stand in front of the example worker's pipeline.
import { type Context, createGate, type Decision, type Gate, type GateOptions, MayreadError } from 'mayread'
import type { Person } from '../../worker/sample/people.ts'
import { guardPipeline } from './guarded.ts'
import { Meter, type Work } from './meter.ts'
import { runPipeline, type StampedAnswer } from './pipeline.ts'
import { filterBy, principalOf, TTL_MINUTES, type World } from './world.ts'
import { createWriter, PromptRefused } from './writer.ts'

export interface Reply {
  /** Absent if the request was refused. */
  value?: StampedAnswer
  /** The gate's reason for that. */
  refusal?: string
  hit: boolean
  work: Work
}

/** What the page notes of a request to mayread. A decision holds no question, and does not tell a tool from a search. */
export interface Run {
  person: Person
  question: string
  /** The documents that the tool found. */
  toolIds: string[]
}

export interface GuardedReply extends Reply {
  decision: Decision
  /** Present if the pipeline made a prompt. */
  modelDecision: Decision | undefined
  run: Run
  /** By entry id, the runs that made the answers and the model's replies which were stored before this request. */
  earlierRuns: ReadonlyMap<string, Run>
}

export interface Caches {
  ordinary(person: Person, question: string): Promise<Reply & { madeFor?: Person }>
  /** One call at a time, as a call takes the gate's latest decisions for its own. */
  mayread(person: Person, question: string): Promise<GuardedReply>
}

export function createCaches(world: World): Caches {
  const decisions: Decision[] = []
  const access: Pick<GateOptions, 'authorize' | 'catalog'> = {
    authorize(principal, ids) {
      if (!world.authorizerUp) throw new Error('the authorizer is down')
      return world.grants.readable(principal, ids)
    },
    catalog: (_, ids) => world.library.catalog(ids),
  }
  const gate = createGate({
    ...access,
    revisions: ({ tenantId }) => ({
      policyRevision: `${world.revisions.policyRevision}`,
      promptVersion: `${world.revisions.promptVersion}`,
      corpusRevision: `${world.revisions.corpusRevision}.${world.library.revision(tenantId)}`,
      retrievalProfile: world.indexCopy && `${world.indexCopy.revision}`,
    }),
    share: world.share,
    ttlSeconds: TTL_MINUTES * 60,
    now: () => world.startedAt + world.minutes * 60_000,
    // The page's trace shows an outage, and says why a request missed.
    onError() {},
    onAdvice() {},
    onDecision: (decision) => void decisions.push(decision),
  })
  const runs = new Map<string, Run>()
  const meter = new Meter()
  const guarded = guardPipeline(world, gate, meter)

  return {
    // A gate of its own, as what `gate.filter` allows a person also guards that person's next answers.
    ordinary: createOrdinaryCache(world, createGate({ ...access, onError() {} })),
    async mayread(person, question) {
      const reply = await guarded(principalOf(person), question).catch(refused)
      const reported = decisions.splice(0)
      const decision = reported.findLast(({ level }) => level === 'answer')
      const modelDecision = reported.findLast(({ level }) => level === 'model')
      if (!decision) throw new Error('the gate reported no decision')
      const work = meter.take()
      const run = { person, question, toolIds: work.toolIds }
      const earlierRuns = new Map(runs)
      for (const { stored, entryId } of reported) if (stored && entryId) runs.set(entryId, run)
      return { ...reply, work, decision, modelDecision, run, earlierRuns }
    },
  }
}

/** Its pipeline filters by permission as mayread's does. But a hit never gets there, and nothing checks a prompt. */
function createOrdinaryCache(world: World, gate: Gate): Caches['ordinary'] {
  const entries = new Map<string, { value: StampedAnswer; madeFor: Person; expiresAt: number }>()
  const meter = new Meter()
  const write = createWriter(world, () => meter.model)
  return async (person, question) => {
    const entry = entries.get(question)
    if (entry && world.minutes < entry.expiresAt)
      return { value: entry.value, hit: true, madeFor: entry.madeFor, work: meter.take() }
    const principal = principalOf(person)
    const filter: Context['filter'] = world.indexCopy
      ? filterBy(world.indexCopy.grants, principal)
      : (candidates, options) => gate.filter(principal, candidates, options)
    const reply = await runPipeline(world, question, { principal, filter, write, meter }).then((value) => {
      entries.set(question, { value, madeFor: person, expiresAt: world.minutes + TTL_MINUTES })
      return { value, hit: false }
    }, refused)
    return { ...reply, work: meter.take() }
  }
}

function refused(error: unknown): Omit<Reply, 'work'> {
  const code = error instanceof MayreadError || error instanceof PromptRefused ? error.code : undefined
  if (code === 'authorizer_failed' || code === 'source_unreadable') return { hit: false, refusal: code }
  throw error
}
