import {
  type CryptoKey,
  createLocalJWKSet,
  createRemoteJWKSet,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
} from 'jose'
import type { Settings } from './settings.ts'
import { isTrusted } from './trust.ts'

type Claims = JWTPayload & { exp: number }

export type Verdict = Claims | 'invalid_token' | KeysUnavailable

/** Asymmetric alone: with HS256, a public key could be passed off as the shared secret. */
const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA', 'Ed25519']

/** A token that fits no known key fetches the set again, but not within the cooldown: anyone can make one up. */
const REMOTE = { timeoutDuration: 5_000, cooldownDuration: 5_000, cacheMaxAge: 600_000 }

export function createVerifier(settings: Settings): (token: string) => Promise<Verdict> {
  const { keys } = settings
  // In workerd, jose gives each request a fetch of its own and shares the keys that came of it.
  const keySet = keys instanceof URL ? createRemoteJWKSet(keys, REMOTE) : createLocalJWKSet(keys)
  const checks = { algorithms: ALGORITHMS, requiredClaims: ['exp'] }

  const findKey: JWTVerifyGetKey = (header, token) =>
    keySet(header, token).catch((error: unknown) => {
      const answered = error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys
      throw answered ? error : new KeysUnavailable(error)
    })

  async function verify(token: string, key: CryptoKey | JWTVerifyGetKey): Promise<Verdict | 'wrong_key'> {
    try {
      const { payload, protectedHeader } = await jwtVerify<Claims>(token, key, checks)
      // Of several keys that fit, it is not known which one signed, so the token must be good for each.
      const signers = keySet.jwks()?.keys.filter(({ kid }) => !protectedHeader.kid || kid === protectedHeader.kid) ?? []
      return isTrusted(payload, signers, settings) ? payload : 'invalid_token'
    } catch (error) {
      if (error instanceof KeysUnavailable) return error
      if (error instanceof errors.JWSSignatureVerificationFailed) return 'wrong_key'
      if (!(error instanceof errors.JWKSMultipleMatchingKeys)) return 'invalid_token'
      // During a rotation, a token without a key id fits the old key and the new.
      let refusal: 'wrong_key' | 'invalid_token' = 'wrong_key'
      for await (const candidate of error) {
        const verdict = await verify(token, candidate)
        if (typeof verdict !== 'string') return verdict
        if (verdict === 'invalid_token') refusal = verdict
      }
      return refusal
    }
  }

  return async (token) => {
    let verdict = await verify(token, findKey)
    // jose fetches again for an unknown key id alone, but an issuer may use no ids, or give a new key the old one.
    if (verdict === 'wrong_key' && 'reload' in keySet && !keySet.coolingDown) {
      verdict = await keySet.reload().then(
        () => verify(token, findKey),
        (error: unknown) => new KeysUnavailable(error),
      )
    }
    return verdict === 'wrong_key' ? 'invalid_token' : verdict
  }
}

/**
 * The issuer's keys could not be fetched. This gives a 503, since the token may be good and a 401 would make the client
 * sign the user out.
 */
export class KeysUnavailable extends Error {
  constructor(cause: unknown) {
    super('bearer: the key set could not be fetched or read', { cause })
  }
}
