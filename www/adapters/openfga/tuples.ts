import { encode } from '../../harness/internal.ts'
import { at, cannotTell } from '../engine/engine.ts'
import type { Entity } from '../engine/options.ts'

export const NAME = 'openfga'
/** The most contextual tuples in one check. */
export const MAX_TUPLES = 100
const MAX_OBJECT_CODE_POINTS = 256
const MAX_USER_BYTES = 512

export interface Tuple {
  user: string
  relation: string
  object: string
}

export const nameOf = ({ type, id }: Entity): string => `${type}:${id}`

/** `*` means everyone, and `#` would make the id a set of users. OpenFGA allows white space that is not ASCII. */
export function canRepresent(entity: Entity, role: 'subject' | 'resource'): boolean {
  if (entity.id === '*' || /[:# \p{Control}\p{Surrogate}]/u.test(entity.id)) return false
  const name = nameOf(entity)
  return role === 'subject' ? encode(name).length <= MAX_USER_BYTES : [...name].length <= MAX_OBJECT_CODE_POINTS
}

/**
 * Drops the tuples that OpenFGA would refuse: duplicates, and those about an object such as `group:Domain Users`. No
 * stored tuple can name such an object either, so dropping it changes no decision.
 */
export function usable(tuples: readonly Tuple[]): Tuple[] {
  const distinct = new Map(tuples.map((tuple) => [JSON.stringify(tuple), tuple]))
  // Some versions of OpenFGA accept other control characters, so such a tuple is sent. A server that does not accept it
  // replies with an error.
  const canExist = (object: string): boolean =>
    /^[^:]*:(?!\*$)[^:# \t\n\f\r]*$/.test(object) && [...object].length <= MAX_OBJECT_CODE_POINTS
  return [...distinct.values()].filter(({ object }) => canExist(object))
}

/**
 * Gives the id of the model, or throws if it uses `but not`. Too many tuples for one check are split over several, and
 * one yes allows. That is sound only if more tuples can never allow less. With `but not`, a tuple that was left out
 * could be the one that bars the person.
 */
export async function modelWithoutExclusion(
  get: (path: string) => Promise<unknown>,
  store: string,
  id: string | undefined,
): Promise<string> {
  const problem = `more than ${MAX_TUPLES} contextual tuples need`
  const reply = await get(`${store}/authorization-models${id ? `/${id}` : '?page_size=1'}`).catch((cause: unknown) => {
    throw cannotTell(NAME, `${problem} the model, which could not be read`, cause)
  })
  const model = id ? at(reply, 'authorization_model') : at(reply, 'authorization_models', '0')
  const [modelId, types] = [at(model, 'id'), at(model, 'type_definitions')]
  if (typeof modelId !== 'string' || !Array.isArray(types) || /"difference":\{/.test(JSON.stringify(types))) {
    throw cannotTell(NAME, `${problem} a model without "but not"`)
  }
  return modelId
}
