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

/** OpenFGA refuses a tuple that occurs twice. It can hold no tuple about a group such as `Domain Users`, so none is lost. */
export function usable(tuples: readonly Tuple[]): Tuple[] {
  const distinct = new Map(tuples.map((tuple) => [JSON.stringify(tuple), tuple]))
  // Some versions take other control characters. Such a tuple is sent, so that a server which does not says so.
  const canExist = (object: string): boolean =>
    /^[^:]*:(?!\*$)[^:# \t\n\f\r]*$/.test(object) && [...object].length <= MAX_OBJECT_CODE_POINTS
  return [...distinct.values()].filter(({ object }) => canExist(object))
}

/**
 * The id of a model in which more tuples can only allow more. Then a yes for some of a person's
 * tuples holds for all of them. With `but not`, a tuple that was left out could be the one that bars them.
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
