import {
  type Authorizer,
  type Awaitable,
  callback,
  checkOptions,
  encode,
  type Io,
  type Principal,
  type Rule,
  required,
  text,
} from '../harness/internal.ts'
import { createAuthorizer } from './engine/authorizer.ts'
import { at, cannotTell, type Engine, given } from './engine/engine.ts'
import { ENGINE_RULES, type EngineOptions, type Entity, matching } from './engine/options.ts'

const NAME = 'openfga'
const MAX_OBJECT_CODE_POINTS = 256
const MAX_USER_BYTES = 512

interface Tuple {
  user: string
  relation: string
  object: string
}

export interface OpenfgaOptions<Env = unknown> extends EngineOptions<Env> {
  storeId: string
  /** Default: the store's latest. */
  authorizationModelId?: string | undefined
  /** Default `viewer`. */
  relation?: string | undefined
  /** Tuples that hold for this decision alone, such as the groups in a token. `user` is the subject as `type:id`. */
  contextualTuples?: ((user: string, principal: Principal, io: Io<Env>) => Awaitable<readonly Tuple[]>) | undefined
}

/** Asks OpenFGA's batch check. Throws if an option is wrong, and names it. */
export function openfga<Env = unknown>(options: OpenfgaOptions<Env>): Authorizer<Env> {
  checkOptions(NAME, options, {
    ...ENGINE_RULES,
    storeId: required(identifier),
    authorizationModelId: identifier,
    relation: matching(/^[^:#@\s]{1,50}$/u, 'up to 50 characters with no ":", "#", "@" or white space'),
    contextualTuples: callback,
  })
  const { contextualTuples } = options
  const relation = options.relation?.trim() ?? 'viewer'
  const model = options.authorizationModelId?.trim()
  const engine: Engine<Env> = {
    name: NAME,
    path: `/stores/${options.storeId.trim()}/batch-check`,
    batchSize: 50,
    type: matching(/^[^:#@\s]{1,254}$/u, 'a name with no ":", "#", "@" or white space'),
    holds,
    async prepare({ principal, io, subject, context }) {
      const user = nameOf(subject)
      const extra = contextualTuples && {
        tuple_keys: await given(NAME, 'contextualTuples', tuples, () => contextualTuples(user, principal, io)),
      }
      return {
        request: (resources) => ({
          checks: resources.map((resource, position) => ({
            tuple_key: { user, relation, object: nameOf(resource) },
            contextual_tuples: extra,
            context,
            correlation_id: String(position),
          })),
          authorization_model_id: model,
          consistency: 'HIGHER_CONSISTENCY',
        }),
        verdicts,
      }
    },
  }
  return createAuthorizer(engine, options)
}

const identifier = matching(/^[\w-]+$/, 'an id of letters and digits')

const tuples: Rule = {
  test: (value) =>
    Array.isArray(value) && value.every((it) => ['user', 'relation', 'object'].every((key) => text.test(at(it, key)))),
  expected: 'an array of { user, relation, object }',
}

const nameOf = ({ type, id }: Entity): string => `${type}:${id}`

/** `*` means everyone, and `#` would make the id a set of users. */
function holds(entity: Entity, role: 'subject' | 'resource'): boolean {
  if (entity.id === '*' || /[:#\s\p{Control}]/u.test(entity.id)) return false
  const name = nameOf(entity)
  return role === 'subject' ? encode(name).length <= MAX_USER_BYTES : [...name].length <= MAX_OBJECT_CODE_POINTS
}

function verdicts(reply: unknown, resources: Entity[]): boolean[] {
  const result = at(reply, 'result')
  if (Object.keys(result ?? {}).length !== resources.length || Array.isArray(result)) {
    throw cannotTell(NAME, 'the reply does not have one result for each check')
  }
  return resources.map((_, position) => {
    const error = at(result, String(position), 'error')
    if (error !== undefined)
      throw cannotTell(NAME, 'a check failed; compare the types and relation with the model', error)
    const allowed = at(result, String(position), 'allowed')
    if (typeof allowed !== 'boolean') throw cannotTell(NAME, 'a check has no result of true or false')
    return allowed
  })
}
