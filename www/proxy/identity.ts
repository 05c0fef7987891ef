import { type Identify, MayreadError, type Principal } from 'mayread'
import { bearer } from 'mayread/jwt'
import { NEVER_CACHE, PATIENCE, principalOf, problem, unauthorized, withCause } from '#internal'
import { forwardedHeaders, REROUTING } from './origin.ts'
import type { Settings } from './settings.ts'

/** These are about the connection, the body or the form of the reply, and the call to `IDENTITY_URL` has its own. */
const NOT_FOR_IDENTITY =
  /^(host|keep-alive|te|trailer|upgrade|expect|http2-settings|transfer-encoding|range|accept-encoding|(content|if|proxy)-.*)$/

/** The headers of a refusal that go to the client with its status and body. */
const OF_REFUSALS = /^(content-type|retry-after|www-authenticate|(x-)?rate-?limit.*)$/

export function createIdentify(settings: Settings): Identify {
  if (settings.IDENTITY_URL) return identifyAt(settings.IDENTITY_URL, settings)
  const options = {
    jwksUrl: settings.JWKS_URL,
    allowHttp: settings.ALLOW_HTTP,
    header: settings.TOKEN_HEADER,
    issuer: settings.TOKEN_ISSUER as string,
    audience: settings.TOKEN_AUDIENCE as string,
    audienceClaim: settings.TOKEN_AUDIENCE_CLAIM,
    principalClaim: settings.PRINCIPAL_CLAIM,
    groupsClaim: settings.GROUPS_CLAIM,
  }
  const { TENANT: tenant, TENANT_CLAIM: tenantClaim = [] } = settings
  return tenant === undefined ? bearer({ ...options, tenantClaim }) : bearer({ ...options, tenant })
}

/**
 * Asks the back end who a caller is, and whether they may make this request. No reply is remembered, so a sign-out
 * holds from the next request.
 */
function identifyAt(url: string, settings: Settings): Identify {
  const paths = {
    tenant: settings.TENANT,
    tenantClaim: [settings.TENANT_CLAIM ?? []].flat(),
    principalClaim: [settings.PRINCIPAL_CLAIM ?? 'sub'].flat(),
    groupsClaim: [settings.GROUPS_CLAIM ?? 'groups'].flat(),
  }
  const waitMs = PATIENCE * (settings.TIMEOUT_MS ?? 1000)
  async function identify(request: Request): Promise<Principal | Response> {
    const { pathname, search } = new URL(request.url)
    const given = [...forwardedHeaders(request, settings)]
    const headers = new Headers(given.filter(([name]) => !NOT_FOR_IDENTITY.test(name) && !REROUTING.test(name)))
    headers.set('accept', 'application/json')
    headers.set('x-forwarded-method', request.method)
    headers.set('x-forwarded-uri', pathname + search)
    const signal = AbortSignal.timeout(waitMs)
    const reply = await fetch(url, { headers, redirect: 'manual', cache: 'no-store', signal })
    const text = await reply.text()
    if ([402, 403, 429].includes(reply.status)) {
      const kept = [...reply.headers].filter(([name]) => OF_REFUSALS.test(name))
      return new Response(text, { status: reply.status, headers: [...kept, ['cache-control', NEVER_CACHE]] })
    }
    // A redirect is how many servers send a stranger to their sign-in page.
    if ([401, 301, 302, 303, 307, 308].includes(reply.status)) return unauthorized()
    if (reply.status !== 200) return problem(503)
    // Serial keys are common as ids. A larger number has been rounded, and stays refused.
    const claims = JSON.parse(text, (_, value) => (Number.isSafeInteger(value) ? String(value) : value))
    const detail = "IDENTITY_URL's reply lacks the person or the tenant. Check PRINCIPAL_CLAIM and TENANT_CLAIM"
    return principalOf(claims, paths) ?? withCause(unauthorized(), { error: new Error(detail), detail })
  }
  return (request) =>
    identify(request).catch((cause: unknown) => {
      throw new MayreadError('invalid_principal', `IDENTITY_URL gave no whole reply in JSON within ${waitMs} ms`, {
        cause,
      })
    })
}
