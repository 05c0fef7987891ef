import { createGate } from 'mayread'
import { queryDigest } from 'mayread/core'
import { bearer } from 'mayread/jwt'
import { kvStore } from 'mayread/kv'
import { withCors } from './cors.ts'
import { createAuthorizer } from './engine.ts'
import type { Env, Handler } from './env.ts'
import { logLine } from './log.ts'
import { createOrigin } from './origin.ts'
import { readSettings, type Settings } from './settings.ts'

/** The proxy for these settings or, if any is missing or wrong, a handler that says so and serves nothing. */
export function createProxy(env: Env): Handler {
  const read = readSettings(env)
  if ('problems' in read) return async () => notSetUp(read.problems)
  const { settings } = read

  const gate = createGate({
    authorize: createAuthorizer(settings),
    revisions: {
      policyRevision: settings.POLICY_REVISION,
      corpusRevision: settings.CORPUS_REVISION,
      promptVersion: settings.PROMPT_VERSION,
      retrievalProfile: profileOf(settings),
    },
    ttlSeconds: settings.TTL_SECONDS,
    timeoutMs: settings.TIMEOUT_MS,
    share: settings.SHARE,
    mode: settings.MODE,
    store: settings.STORE && kvStore(settings.STORE),
    secret: settings.STORE && [settings.STORE_SECRET, settings.OLD_STORE_SECRET].filter((it) => it !== undefined),
    onDecision: (decision) => console.log(logLine({ event: 'decision', ...decision })),
  })
  const identify = bearer({
    jwksUrl: settings.JWKS_URL,
    issuer: settings.TOKEN_ISSUER,
    audience: settings.TOKEN_AUDIENCE,
    tenantClaim: settings.TENANT_CLAIM,
    principalClaim: settings.PRINCIPAL_CLAIM,
    groupsClaim: settings.GROUPS_CLAIM,
  })
  const origin = createOrigin(settings.ORIGIN_URL, settings.ORIGIN_SECRET)
  return withCors(settings.CORS_ORIGINS ?? [], gate.handler(origin, { identify, vary: settings.VARY_HEADERS }))
}

/** Entries in KV outlive a deploy. Another origin gives other answers, and another issuer's `ann` is another person. */
function profileOf(settings: Settings): string {
  const { RETRIEVAL_PROFILE, ORIGIN_URL, TOKEN_ISSUER, TENANT_CLAIM, PRINCIPAL_CLAIM, GROUPS_CLAIM } = settings
  return queryDigest(
    JSON.stringify([RETRIEVAL_PROFILE, ORIGIN_URL, TOKEN_ISSUER, TENANT_CLAIM, PRINCIPAL_CLAIM, GROUPS_CLAIM]),
  )
}

function notSetUp(problems: string[]): Response {
  console.error(logLine({ event: 'not_set_up', problems }))
  const status = 500
  return Response.json(
    { type: 'about:blank', title: 'Internal Server Error', status, detail: 'The proxy is not set up.', problems },
    { status, headers: { 'content-type': 'application/problem+json', 'cache-control': 'private, no-store' } },
  )
}
