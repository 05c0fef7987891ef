import { type Authorizer, checkOptions, object, text } from '../harness/internal.ts'
import { createAuthorizer } from './engine/authorizer.ts'
import { at, cannotTell, type Engine } from './engine/engine.ts'
import { ENGINE_RULES, type EngineOptions, type Entity } from './engine/options.ts'

const NAME = 'authzen'

interface Described extends Entity {
  /** A subject's are laid over `tenantId`, `principalId`, `groups` and `attributes`. */
  properties?: Record<string, unknown>
}

export interface AuthzenOptions<Env = unknown> extends EngineOptions<Env, Described> {
  /** Default `read`. */
  action?: string | undefined
}

/** Asks a policy engine that serves the AuthZEN evaluations API. Throws if an option is wrong, and names it. */
export function authzen<Env = unknown>(options: AuthzenOptions<Env>): Authorizer<Env> {
  checkOptions(NAME, options, { ...ENGINE_RULES, action: text })
  const action = { name: options.action?.trim() ?? 'read' }
  const engine: Engine<Env, Described> = {
    name: NAME,
    path: '/access/v1/evaluations',
    batchSize: 50,
    fields: { properties: object },
    type: text,
    holds: () => true,
    prepare({ principal: { tenantId, principalId, groups, attributes }, subject, context }) {
      const properties = { tenantId, principalId, groups, attributes, ...subject.properties }
      return {
        request: (resources) => ({
          subject: { ...subject, properties },
          action,
          context,
          evaluations: resources.map((resource) => ({ resource })),
        }),
        verdicts,
      }
    },
  }
  return createAuthorizer(engine, options)
}

/** Replies are positional, so one of another length says nothing about any resource. */
function verdicts(reply: unknown, resources: Entity[]): boolean[] {
  const evaluations = at(reply, 'evaluations')
  if (!Array.isArray(evaluations) || evaluations.length !== resources.length) {
    throw cannotTell(NAME, 'the reply does not have one evaluation for each resource')
  }
  return evaluations.map((evaluation) => {
    // An evaluation that failed says `false` too.
    const error = at(evaluation, 'context', 'error')
    if (error !== undefined) throw cannotTell(NAME, 'an evaluation failed', error)
    const decision = at(evaluation, 'decision')
    if (typeof decision !== 'boolean') throw cannotTell(NAME, 'a decision is neither true nor false')
    return decision
  })
}
