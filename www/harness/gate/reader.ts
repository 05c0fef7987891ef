import { isRulesFailure, MayreadError } from '../error.ts'
import { toJson } from '../json.ts'
import type { Principal } from '../types.ts'
import { rules } from '../wasm/rules.ts'
import type { Block } from './block.ts'

export interface Reader {
  principal: Principal
  /** As JSON with sorted keys, or empty. */
  attributes: string
  /** The caller's own object, which is never read again. */
  given: object
  /** Once `fingerprintOf` has made it. */
  fingerprint?: string
}

/** Takes a copy, so that an object which the caller reuses cannot change identity halfway. */
function readerOf(given: Principal): Reader {
  const principal = shallowCopy(given)
  rules.checkPrincipal(principal)
  if (principal.groups) principal.groups = [...principal.groups]
  let attributes = ''
  if (principal.attributes) {
    attributes = toJson(principal.attributes, 'principal.attributes', 'invalid_principal', { sorted: true })
    principal.attributes = JSON.parse(attributes)
  }
  return { principal: Object.freeze(principal), attributes, given }
}

/** `readerOf` for a request, which a malformed principal blocks. */
export function admitReader(given: Principal): Reader | Block {
  try {
    return readerOf(given)
  } catch (error) {
    return { reason: isRulesFailure(error) ? error.code : 'invalid_principal', error }
  }
}

/** An opaque key that two readers have in common if nothing tells them apart. */
export function fingerprintOf(reader: Reader): string {
  reader.fingerprint ??= rules.fingerprint(reader.principal, reader.attributes)
  return reader.fingerprint
}

function shallowCopy(given: Principal): Principal {
  try {
    if (typeof given !== 'object' || given === null || Array.isArray(given)) return given
    // By name, as a spread would lose the getters of a class.
    const { tenantId, principalId, groups, attributes, ...unknown } = given
    const copy: Principal = { tenantId, principalId, ...unknown }
    if (groups !== undefined) copy.groups = groups
    if (attributes !== undefined) copy.attributes = attributes
    return copy
  } catch (cause) {
    throw new MayreadError('invalid_principal', 'principal cannot be read', { cause })
  }
}
