import type { JSONWebKeySet } from 'jose'
import {
  checkOptions,
  flag,
  headerName,
  httpUrl,
  isLoopback,
  object,
  oneOf,
  optionError,
  type Rule,
  required,
  text,
  toUrl,
} from '../../harness/internal.ts'

/** In an issuer, it stands for the token's `tid`, as in the metadata of multi-tenant Entra ID. */
export const ANY_TENANT = '{tenantid}'

/** A name is literal, and may hold dots or a URL. A list is a path, such as `['o', 'id']`. */
type Claim = string | readonly string[]

export interface BearerOptions {
  /** Where the issuer publishes its keys: https, or http on loopback. Give this or `jwks`. */
  jwksUrl?: string | URL | undefined
  /** The issuer's public keys. */
  jwks?: JSONWebKeySet | undefined
  /** Lets `jwksUrl` be http off loopback, for a private network. */
  allowHttp?: boolean | undefined
  /** The header that holds the bare token, in place of `Authorization: Bearer`. */
  header?: string | undefined
  issuer: string
  /** The token must name one of these. */
  audience: string | readonly string[]
  /** Default `aud`. */
  audienceClaim?: 'aud' | 'azp' | 'client_id' | undefined
  tenantClaim: Claim
  /** Default `sub`. */
  principalClaim?: Claim | undefined
  /** Default `groups`. */
  groupsClaim?: Claim | undefined
}

/** For an issuer whose users all belong to one tenant. */
export interface OneTenantOptions extends Omit<BearerOptions, 'tenantClaim'> {
  tenant: string
  tenantClaim?: undefined
}

export interface Settings {
  keys: URL | JSONWebKeySet
  header: string | undefined
  issuer: string
  audience: string[]
  audienceClaim: string
  tenant: string | undefined
  tenantClaim: string[]
  principalClaim: string[]
  groupsClaim: string[]
}

export function readSettings(options: BearerOptions | OneTenantOptions): Settings {
  checkOptions('bearer', options, {
    jwksUrl: options?.allowHttp === true ? httpUrl : keySetUrl,
    jwks: publicKeySet,
    allowHttp: flag,
    header: headerName,
    issuer: required(text),
    audience: required(texts),
    audienceClaim: oneOf('aud', 'azp', 'client_id'),
    tenant: text,
    tenantClaim: texts,
    principalClaim: texts,
    groupsClaim: texts,
  })
  const { jwksUrl, jwks, tenantClaim, principalClaim = 'sub', groupsClaim = 'groups' } = options
  const { tenant } = options as Partial<OneTenantOptions>
  const keys = jwksUrl ? toUrl(jwksUrl) : jwks
  if (!keys || (jwksUrl && jwks)) throw optionError('bearer', 'exactly one of jwksUrl and jwks is needed')
  if (!tenant === !tenantClaim) throw optionError('bearer', 'exactly one of tenantClaim and tenant is needed')
  const issuer = options.issuer.trim().replace(/\{tenantid\}/i, ANY_TENANT)
  // Anyone can make a tenant of Entra ID, and have it put any value into another claim.
  if (issuer.includes(ANY_TENANT) && String(listOf(tenantClaim)) !== 'tid') {
    throw optionError('bearer', `tenantClaim must be 'tid' for an issuer with ${ANY_TENANT}`)
  }
  return {
    keys,
    header: options.header?.trim(),
    issuer,
    audience: listOf(options.audience),
    audienceClaim: options.audienceClaim ?? 'aud',
    tenant: tenant?.trim(),
    tenantClaim: listOf(tenantClaim),
    principalClaim: listOf(principalClaim),
    groupsClaim: listOf(groupsClaim),
  }
}

/** A setting read from a file often ends in a line break, which would refuse every token without a word. */
const listOf = (value: Claim = []): string[] => [value].flat().map((it) => it.trim())

const texts: Rule = {
  test: (value) => (Array.isArray(value) ? value.length > 0 && value.every(text.test) : text.test(value)),
  expected: `${text.expected}, or a list of such`,
}

/** The keys must come over https, because whoever can change them in transit can sign in as anyone. */
const keySetUrl: Rule = {
  test(value) {
    if (!httpUrl.test(value)) return false
    const { protocol, hostname } = toUrl(value as string | URL)
    return protocol === 'https:' || isLoopback(hostname)
  },
  expected: 'an https URL, or an http URL on loopback or with allowHttp, with no user name or password',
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
