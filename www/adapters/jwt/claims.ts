import type { JWTPayload } from 'jose'
import type { Principal } from '../../harness/internal.ts'
import type { Settings } from './settings.ts'

type Paths = Pick<Settings, 'tenant' | 'tenantClaim' | 'principalClaim' | 'groupsClaim'>

/** Frozen, as every request with the same token gets the same object. */
export function principalOf(claims: JWTPayload, settings: Paths): Principal | undefined {
  const tenantId = settings.tenant ?? claimAt(claims, settings.tenantClaim)
  const principalId = claimAt(claims, settings.principalClaim)
  // A number is refused, not converted: JSON rounds large ones, which would merge two ids.
  if (!isName(tenantId) || !isName(principalId)) return undefined
  const groups = groupsOf(claims, settings.groupsClaim)
  const scope = scopeOf(claims)
  const attributes = {
    ...(scope && { scope: Object.freeze(scope) }),
    ...(groups === 'unlisted' && { groupsUnlisted: true }),
  }
  return Object.freeze({
    tenantId,
    principalId,
    ...(Array.isArray(groups) && { groups: Object.freeze(groups) }),
    ...(Object.keys(attributes).length > 0 && { attributes: Object.freeze(attributes) }),
  })
}

/** A route may answer two tokens of one person differently by what each may do. Sorted, as issuers keep no order. */
function scopeOf({ scope, scp }: JWTPayload): string[] | undefined {
  const given = [scope, scp].flat().filter((it) => it !== undefined && it !== null)
  const names = given.flatMap((it) => (typeof it === 'string' ? it.split(' ') : JSON.stringify(it))).filter(isName)
  return given.length > 0 ? [...new Set(names)].sort() : undefined
}

/**
 * The claim at a path. A step `*` takes the only item of a list, or the only name in an object. If there are several,
 * as for someone in two organisations, the result is `undefined`.
 */
function claimAt(claims: JWTPayload, path: readonly string[]): unknown {
  return path.reduce((value: unknown, step) => {
    if (typeof value !== 'object' || value === null) return undefined
    if (step !== '*') return Object.hasOwn(value, step) ? (value as JWTPayload)[step] : undefined
    const [only, ...others] = Array.isArray(value) ? value : Object.keys(value)
    return others.length === 0 ? only : undefined
  }, claims)
}

/**
 * The token's groups. `undefined` if it says nothing of groups, and `unlisted` if it has groups that it does not name.
 * Treating either as `[]` would let people with different groups share answers.
 */
function groupsOf(claims: JWTPayload, path: readonly string[]): string[] | 'unlisted' | undefined {
  const [name = ''] = path
  // Entra ID's two marks for a list that did not fit in the token.
  const overage = Object.hasOwn(claims._claim_names ?? {}, name) || (name === 'groups' && claims.hasgroups)
  if (overage) return 'unlisted'
  const claim = claimAt(claims, path)
  if (claim === undefined || claim === null || claim === '') return undefined
  const groups: unknown[] = [claim].flat()
  return groups.every(isName) ? groups : 'unlisted'
}

function isName(value: unknown): value is string {
  return typeof value === 'string' && value !== ''
}
