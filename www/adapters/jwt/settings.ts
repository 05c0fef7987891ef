import type { JSONWebKeySet } from 'jose'
import { checkOptions, httpUrl, object, optionError, type Rule, required, text, toUrl } from '../../harness/internal.ts'

export interface BearerOptions {
  /** Where the issuer publishes its keys: https, or http on loopback. Give this or `jwks`. */
  jwksUrl?: string | URL | undefined
  /** The issuer's public keys. */
  jwks?: JSONWebKeySet | undefined
  issuer: string
  audience: string
  /** Claim names are literal, not paths: they may hold dots and URLs. */
  tenantClaim: string
  /** Default `sub`. */
  principalClaim?: string | undefined
  /** Default `groups`. */
  groupsClaim?: string | undefined
}

export interface Settings {
  keys: URL | JSONWebKeySet
  issuer: string
  audience: string
  tenantClaim: string
  principalClaim: string
  groupsClaim: string
}

export function readSettings(options: BearerOptions): Settings {
  checkOptions('bearer', options, {
    jwksUrl: keySetUrl,
    jwks: publicKeySet,
    issuer: required(text),
    audience: required(text),
    tenantClaim: required(text),
    principalClaim: text,
    groupsClaim: text,
  })
  const { jwksUrl, jwks, principalClaim = 'sub', groupsClaim = 'groups' } = options
  const keys = jwksUrl ? toUrl(jwksUrl) : jwks
  if (!keys || (jwksUrl && jwks)) throw optionError('bearer', 'exactly one of jwksUrl and jwks is needed')
  // A setting read from a file often ends in a line break, which would refuse every token without a word.
  return {
    keys,
    issuer: options.issuer.trim(),
    audience: options.audience.trim(),
    tenantClaim: options.tenantClaim.trim(),
    principalClaim: principalClaim.trim(),
    groupsClaim: groupsClaim.trim(),
  }
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/

/** Whoever can change the keys on their way can sign in as anyone. */
const keySetUrl: Rule = {
  test(value) {
    if (!httpUrl.test(value)) return false
    const { protocol, hostname } = toUrl(value as string | URL)
    return protocol === 'https:' || LOOPBACK.test(hostname)
  },
  expected: 'an https URL, or an http URL on loopback, with no user name or password',
}

const publicKeySet: Rule = {
  test(value) {
    const keys: unknown = object.test(value) && (value as JSONWebKeySet).keys
    return Array.isArray(keys) && keys.length > 0 && keys.every(isPublicKey)
  },
  expected: 'an object whose keys are one or more public JWKs, with no private or shared key',
}

function isPublicKey(key: Record<string, unknown>): boolean {
  return object.test(key) && text.test(key.kty) && ['d', 'k', 'priv'].every((secret) => key[secret] === undefined)
}
