import { type Authorizer, checkOptions, object, text } from '../harness/internal.ts'
import { createAuthorizer } from './engine/authorizer.ts'
import { at, cannotTell, type Engine, requireGroups } from './engine/engine.ts'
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
    canRepresent: () => true,
    prepare({ principal: { tenantId, principalId, groups, attributes }, subject, context }) {
      const properties = { tenantId, principalId, groups, attributes, ...subject.properties }
      requireGroups(NAME, { groups: properties.groups, attributes })
      // Cerbos silently drops every context field whose name does not begin with `cerbos.`. A rule that denies on such
      // a field would then never apply.
      if (Object.keys(properties).some(isOfCerbos) && !Object.keys(context ?? {}).every(isOfCerbos)) {
        throw cannotTell(NAME, "Cerbos does not read context; give those values as the subject's properties")
      }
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

const isOfCerbos = (name: string): boolean => name.startsWith('cerbos.')

/** Replies are positional, so one of another length says nothing about any resource. */
function verdicts(reply: unknown, resources: Entity[]): boolean[] {
  const evaluations = at(reply, 'evaluations')
  if (!Array.isArray(evaluations) || evaluations.length !== resources.length) {
    throw cannotTell(NAME, 'the reply does not have one evaluation for each resource')
  }
  return evaluations.map((evaluation) => {
    const [decision, error] = [at(evaluation, 'decision'), at(evaluation, 'context', 'error')]
    // An evaluation that failed also says `false`, and must not pass for a denial. A 403 or a 404 is a real denial.
    const isDenial = decision === false && ['403', '404'].includes(String(at(error, 'status')))
    if (error !== undefined && !isDenial) throw cannotTell(NAME, 'an evaluation failed', error)
    if (typeof decision !== 'boolean') throw cannotTell(NAME, 'a decision is neither true nor false')
    return decision
  })
}
