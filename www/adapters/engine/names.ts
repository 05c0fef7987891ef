import { type Io, object, type Principal, type Rule } from '../../harness/internal.ts'
import { callOption, cannotTell, type Engine } from './engine.ts'
import type { EngineOptions, Entity } from './options.ts'

// Ids are never rewritten to fit an engine: the rewritten id could be another document's.

/** In JSON it becomes U+FFFD on the other side, which would merge two ids. */
const LONE_SURROGATE = /\p{Surrogate}/u

interface Names<Env, Named> {
  /** Rejects for a principal that the engine cannot represent. */
  subject(principal: Principal, io: Io<Env>): Promise<Named>
  /** `undefined` for a document that the engine cannot represent, and so cannot have granted. */
  resource(id: string, principal: Principal, io: Io<Env>): Promise<Named | undefined>
}

export function createNames<Env, Named extends Entity>(
  engine: Engine<Env, Named>,
  { subject, resource }: EngineOptions<Env, Named>,
): Names<Env, Named> {
  const string: Rule = { test: (value) => typeof value === 'string', expected: 'a string' }
  const fields = new Map(Object.entries({ type: engine.type, id: string, ...engine.fields }))
  // An `id` that is there but undefined is a mistake, and must not become the default.
  const mapping: Rule = {
    test: (value) => object.test(value) && Object.entries(value as object).every(([k, v]) => fields.get(k)?.test(v)),
    expected: `an object with any of: ${[...fields].map(([name, rule]) => `${name} (${rule.expected})`).join(', ')}`,
  }
  const mappingOrNull: Rule = { ...mapping, test: (value) => value === null || mapping.test(value) }

  function complete(mapped: Partial<Named> | undefined, type: string, { tenantId }: Principal, id: string): Named {
    // Otherwise the tenant `a/b` with the id `c`, and the tenant `a` with the id `b/c`, would both be named `a/b/c`.
    if (mapped?.id === undefined && tenantId.includes('/')) {
      throw cannotTell(engine.name, 'a tenant id with "/" needs subject and resource to give ids of their own')
    }
    return { ...mapped, type: mapped?.type?.trim() ?? type, id: mapped?.id ?? `${tenantId}/${id}` } as Named
  }

  const canRepresent = (entity: Entity, role: 'subject' | 'resource'): boolean =>
    entity.id !== '' && !LONE_SURROGATE.test(entity.id) && engine.canRepresent(entity, role)

  return {
    async subject(principal, io) {
      const mapped = subject && (await callOption(engine.name, 'subject', mapping, () => subject(principal, io)))
      const entity = complete(mapped, 'user', principal, principal.principalId)
      if (canRepresent(entity, 'subject')) return entity
      throw cannotTell(engine.name, "the engine cannot represent the subject's id; map it with the subject option")
    },
    async resource(id, principal, io) {
      const mapped =
        resource && (await callOption(engine.name, 'resource', mappingOrNull, () => resource(id, principal, io)))
      if (mapped === null) return undefined
      const entity = complete(mapped, 'document', principal, id)
      return canRepresent(entity, 'resource') ? entity : undefined
    },
  }
}
