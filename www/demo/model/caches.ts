// The two caches that the page compares. Both stand in front of the example worker's pipeline.
import { type Context, createGate, type Decision, type Gate, type GateOptions, MayreadError } from 'mayread'
import type { Person } from '../../worker/sample/people.ts'
import { guardPipeline } from './guarded.ts'
import { runPipeline, type StampedAnswer } from './pipeline.ts'
import { principalOf, TTL_MINUTES, type World } from './world.ts'

export interface Reply {
  /** Absent if the pipeline could not tell what the asker may read. */
  value?: StampedAnswer
  hit: boolean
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
  run: Run
  /** By entry id, the runs that made the entries which were stored before this request. */
  earlierRuns: ReadonlyMap<string, Run>
}

export interface Caches {
  ordinary(person: Person, question: string): Promise<Reply & { madeFor?: Person }>
  /** One call at a time, as a call takes the gate's latest decision for its own. */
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
    }),
    share: world.share,
    ttlSeconds: TTL_MINUTES * 60,
    now: () => world.minutes * 60_000,
    // The page shows an outage in its trace.
    onError() {},
    onDecision: (decision) => void decisions.push(decision),
  })
  const runs = new Map<string, Run>()
  const toolIds: string[] = []
  const guarded = guardPipeline(world, gate, (ids) => toolIds.push(...ids))

  return {
    // A gate of its own, as what `gate.filter` allows a person also guards that person's next answers.
    ordinary: createOrdinaryCache(world, createGate({ ...access, onError() {} })),
    async mayread(person, question) {
      const reply = await guarded(principalOf(person), question).catch(refused)
      const decision = decisions.pop()
      if (!decision) throw new Error('the gate reported no decision')
      const run = { person, question, toolIds: toolIds.splice(0) }
      const earlierRuns = new Map(runs)
      if (decision.stored && decision.entryId) runs.set(decision.entryId, run)
      return { ...reply, decision, run, earlierRuns }
    },
  }
}

/** Its pipeline filters by permission as well as mayread's does. The fault is that a hit never gets there. */
function createOrdinaryCache(world: World, gate: Gate): Caches['ordinary'] {
  const entries = new Map<string, { value: StampedAnswer; madeFor: Person; expiresAt: number }>()
  return async (person, question) => {
    const entry = entries.get(question)
    if (entry && world.minutes < entry.expiresAt) return { value: entry.value, hit: true, madeFor: entry.madeFor }
    const principal = principalOf(person)
    const filter: Context['filter'] = (candidates, options) => gate.filter(principal, candidates, options)
    return runPipeline(world, question, { principal, filter }).then((value) => {
      entries.set(question, { value, madeFor: person, expiresAt: world.minutes + TTL_MINUTES })
      return { value, hit: false }
    }, refused)
  }
}

function refused(error: unknown): Reply {
  if (error instanceof MayreadError && error.code === 'authorizer_failed') return { hit: false }
  throw error
}
