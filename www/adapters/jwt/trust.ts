import type { JWK, JWTPayload } from 'jose'
import { ANY_TENANT, type Settings } from './settings.ts'

/** Whether a token that one of `keys` has signed is from the issuer, and for this service. */
export function isTrusted(claims: JWTPayload, keys: JWK[], settings: Settings): boolean {
  const audiences = [claims[settings.audienceClaim]].flat()
  return settings.audience.some((audience) => audiences.includes(audience)) && isFromIssuer(claims, keys, settings)
}

function isFromIssuer({ iss, tid }: JWTPayload, keys: (JWK & { issuer?: unknown })[], { issuer }: Settings): boolean {
  if (!issuer.includes(ANY_TENANT)) return iss === issuer
  if (typeof tid !== 'string' || !/^[\w-]+$/.test(tid)) return false
  // Entra ID's key set also has keys that may sign for one tenant alone, which their `issuer` names.
  const maySign = keys.every((key) =>
    String(key.issuer ?? ANY_TENANT)
      .split('/')
      .some((it) => it === ANY_TENANT || it === tid),
  )
  return maySign && iss === issuer.replace(ANY_TENANT, tid)
}
