import { createGate, type Gate, type Store } from 'mayread'

import { DIALECT, printErrors, sha256Hex } from '#internal'
import { withCors } from './cors.ts'
import { createAuthorizer } from './engines/index.ts'
import { createIdentify } from './identity.ts'
import { announce, log } from './log.ts'
import { createModelRouter } from './model/router.ts'
import type { RequestEnv } from './request-env.ts'
import { createRouter, type Handler } from './routes/router.ts'
import type { Settings } from './settings.ts'

/** The proxy that both entries run. Each brings its own kind of store. */
export function createProxy(settings: Settings, store: Store | undefined): { handle: Handler; gate: Gate<RequestEnv> } {
  const gate = createGate<RequestEnv>({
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
    explain: settings.EXPLAIN,
    limits: {
      answerBytes: settings.ANSWER_BYTES,
      bufferBytes: settings.BUFFER_BYTES,
      memoryBytes: settings.MEMORY_BYTES,
    },
    store,
    secret: store && [settings.STORE_SECRET, settings.OLD_STORE_SECRET].filter((it) => it !== undefined),
    onDecision: (decision) => log('decision', decision),
    onError: printErrors((part, code) => announce('error', { part, code })),
    onAdvice: (message) => announce('advice', { message }),
    ...{ [DIALECT]: 'proxy' },
  })
  if (settings.MODEL_URL) return { handle: createModelRouter(settings, gate), gate }
  const route = createRouter(settings, gate, createIdentify(settings))
  return { handle: withCors(settings.CORS_ORIGINS ?? [], route), gate }
}

/**
 * A hash of the settings that change what an entry means, which goes into every answer's key. Entries outlive a deploy,
 * but another origin gives other answers, and another issuer's `ann` is another person.
 */
function profileOf(settings: Settings): string {
  const { RETRIEVAL_PROFILE, ORIGIN_URL, TOKEN_ISSUER, TENANT_CLAIM, PRINCIPAL_CLAIM, GROUPS_CLAIM } = settings
  const always = [RETRIEVAL_PROFILE, ORIGIN_URL, TOKEN_ISSUER, TENANT_CLAIM, PRINCIPAL_CLAIM, GROUPS_CLAIM]
  // These count only if one is set, so that an upgrade alone ends no entry.
  const ifSet = [settings.IDENTITY_URL, settings.ORIGIN_HEADERS, settings.ROUTES]
  return sha256Hex(JSON.stringify(ifSet.some(Boolean) ? [...always, ...ifSet] : always))
}
