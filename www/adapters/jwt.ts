import { LRUCache } from 'lru-cache'
import { type Identify, type Principal, problem, unauthorized } from '../harness/internal.ts'
import { principalOf } from './jwt/claims.ts'
import { type BearerOptions, readSettings } from './jwt/settings.ts'
import { createVerifier } from './jwt/verify.ts'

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

/** Identifies a request by the JWT in its `Authorization` header. Throws if an option is wrong, and names it. */
export function bearer(options: BearerOptions): Identify {
  const settings = readSettings(options)
  const verify = createVerifier(settings)
  // It holds results and never a promise: in workerd, one request cannot wait for another's I/O.
  const remembered = new LRUCache<string, Verified>({
    maxSize: MEMORY_BYTES,
    // The header, the claims that were copied out of it, and the objects around them.
    sizeCalculation: (_, header) => 3 * header.length + 256,
  })

  async function identify(header: string): Promise<Principal | Response> {
    const scheme = /^bearer +/i.exec(header)
    if (!scheme) return challenge()
    const from = Date.now()
    const claims = await verify(header.slice(scheme[0].length))
    if (claims === 'keys_unavailable') return problem(503)
    if (claims === 'invalid_token') return challenge('The token is expired, malformed or not for this service')
    const principal = principalOf(claims, settings)
    if (!principal) return challenge('The token does not name a tenant and a principal')
    remembered.set(header, { principal, from, until: Math.min(claims.exp * 1000, from + REMEMBER_MS) })
    return principal
  }

  return (request) => {
    const header = request.headers.get('authorization') ?? ''
    if (header.length > MAX_HEADER_LENGTH) return challenge('The token is too long')
    const known = remembered.get(header)
    const now = Date.now()
    // `from` keeps a clock that is set back from stretching the minute.
    return known && known.from <= now && now < known.until ? known.principal : identify(header)
  }
}

/** RFC 6750, section 3: a request that brought no token is told of no error. */
function challenge(description?: string): Response {
  const error = description ? `, error="invalid_token", error_description="${description}"` : ''
  return unauthorized(error)
}
