import type { JWTPayload } from 'jose'
import type { Principal } from '../../harness/internal.ts'
import type { Settings } from './settings.ts'

/** Frozen, as every request with the same token gets the same object. */
export function principalOf(claims: JWTPayload, settings: Settings): Principal | undefined {
  const tenantId = claims[settings.tenantClaim]
  const principalId = claims[settings.principalClaim]
  // A number is refused, not converted: JSON rounds large ones, which would merge two ids.
  if (!isName(tenantId) || !isName(principalId)) return undefined
  const groups = groupsOf(claims, settings.groupsClaim)
  return Object.freeze({ tenantId, principalId, ...(groups && { groups: Object.freeze(groups) }) })
}

/** `undefined` is unknown. Taken as `[]`, it would put people with different groups in one shared view. */
function groupsOf(claims: JWTPayload, name: string): string[] | undefined {
  // Entra ID's two marks for a list that did not fit in the token.
  const overage = Object.hasOwn(claims._claim_names ?? {}, name) || (name === 'groups' && claims.hasgroups)
  if (overage) return undefined
  const groups: unknown[] = [claims[name]].flat()
  return groups.every(isName) ? groups : undefined
}

function isName(value: unknown): value is string {
  return typeof value === 'string' && value !== ''
}
