import { isRulesFailure, MayreadError } from '../error.ts'
import { toJson } from '../json.ts'
import type { Principal } from '../types.ts'
import * as copy from '../wasm/copy.ts'
import { type Identity, rules } from '../wasm/rules.ts'
import type { Block } from './block.ts'

/** Who asks. */
export interface Reader {
  /** A frozen copy, so that an object which the caller reuses cannot change identity halfway. */
  principal: Principal
  /** The same, as the rules take it. */
  identity: Identity

  /** The caller's own object. Its fields are never read again: it only serves to recognise a `context.principal`. */
  given: object
}

const PRINCIPAL: copy.Shape<Principal> = {
  tenantId: copy.text,
  principalId: copy.text,
  groups: copy.optionalTexts,
  attributes(value) {
    if (value === undefined || copy.isObject(value)) return value
    throw new MayreadError('invalid_principal', 'principal.attributes must be an object')
  },
}

/** A malformed principal blocks its request. */
export function readerOf(given: Principal): Reader | Block {
  try {
    const principal = copy.object(given, PRINCIPAL, 'invalid_principal', 'principal')
    const { tenantId, principalId, groups } = principal
    const identity = { tenantId, principalId, groups: groups && [...groups], attributes: '' }
    rules.checkPrincipal(tenantId, principalId, identity.groups)
    if (principal.attributes) {
      identity.attributes = toJson(principal.attributes, 'principal.attributes', 'invalid_principal', { sorted: true })
      principal.attributes = JSON.parse(identity.attributes)
    }
    return { principal: Object.freeze(principal), identity, given }
  } catch (error) {
    return { reason: isRulesFailure(error) ? error.code : 'invalid_principal', error }
  }
}

/**
 * Whether two readers are the same in every respect. If the rules fail, the readers are taken to differ, and the worst
 * result is that an answer is not stored.
 */
export function isSameReader(one: Reader, other: Reader): boolean {
  try {
    return rules.isSameReader(one.identity, other.identity)
  } catch {
    return false
  }
}
