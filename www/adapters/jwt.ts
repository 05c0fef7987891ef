import { LRUCache } from 'lru-cache'
import {
  credentialHeaders,
  type Identify,
  type Naming,
  type Needs,
  type Principal,
  problem,
  unauthorized,
  withCause,
} from '../harness/internal.ts'
import { principalOf } from './jwt/claims.ts'
import { type BearerOptions, type OneTenantOptions, readSettings } from './jwt/settings.ts'
import { createVerifier, KeysUnavailable } from './jwt/verify.ts'

export type { BearerOptions }

/** Room for a token with the 200 groups that Entra ID lists at most. */
const MAX_HEADER_LENGTH = 16_384
const REMEMBER_MS = 60_000
const MEMORY_BYTES = 8 * 2 ** 20

interface Verified {
  principal: Principal
  from: number
  until: number
}

/** Identifies a request by the JWT in one of its headers. Throws if an option is wrong, and names it. */
export function bearer<Given extends keyof OneTenantOptions = never>(
  options: ((BearerOptions & { tenant?: undefined }) | OneTenantOptions) &
    Naming<Given> &
    Needs<Given, 'issuer', 'jwksUrl' | 'jwks', 'jwksUrl or jwks is needed'>,
): Identify {
  const settings = readSettings(options)
  const verify = createVerifier(settings)
  // It holds results and never a promise: in workerd, one request cannot wait for another's I/O.
  const remembered = new LRUCache<string, Verified>({
    maxSize: MEMORY_BYTES,
    // The header, the claims that were copied out of it, and the objects around them.
    sizeCalculation: (_, header) => 3 * header.length + 256,
  })

  async function identify(header: string): Promise<Principal | Response> {
    const scheme = (settings.header ? /^(bearer +|(?=.))/i : /^bearer +/i).exec(header)
    if (!scheme) return challenge()
    const from = Date.now()
    const claims = await verify(header.slice(scheme[0].length))
    if (claims instanceof KeysUnavailable) return withCause(problem(503), { error: claims, detail: claims.message })
    if (claims === 'invalid_token') return challenge('The token is expired, malformed or not for this service')
    const principal = principalOf(claims, settings)
    if (!principal) return challenge('The token does not name a tenant and a principal')
    remembered.set(header, { principal, from, until: Math.min(claims.exp * 1000, from + REMEMBER_MS) })
    return principal
  }

  return (request) => {
    if (settings.header) credentialHeaders.set(request, settings.header.toLowerCase())
    const header = request.headers.get(settings.header ?? 'authorization') ?? ''
    if (header.length > MAX_HEADER_LENGTH) return challenge('The token is too long')
    const known = remembered.get(header)
    const now = Date.now()
    // Checking `from` keeps a clock that is set back from extending how long a token is remembered.
    return known && known.from <= now && now < known.until ? known.principal : identify(header)
  }
}

/** RFC 6750, section 3: a request that brought no token is told of no error. */
function challenge(description?: string): Response {
  const error = description ? `, error="invalid_token", error_description="${description}"` : ''
  return unauthorized(error)
}
