import { isLoopback } from '#internal'
import { type Env, EnvReader, type Kind } from './env.ts'
import { expressionKind } from './expression.ts'
import * as kinds from './kinds.ts'
import { routes } from './routes/settings.ts'
import { redisUrls, type Urls, urlKinds } from './urls.ts'

const { claim, matching, oneOf, secret, text, whole } = kinds

type EntryPoint = 'worker' | 'serve'

export type Settings = ReturnType<typeof read>

/** `meant` are the names in `env` that must be settings. By default that is all of them. */
export function readSettings(
  env: Env,
  entry: EntryPoint = 'worker',
  meant?: string[],
): { settings: Settings } | { problems: string[] } {
  const reader = new EnvReader(env, meant)
  const settings = read(reader, entry)
  const problems = reader.problems()
  if ((settings.MATCH ?? 'exact') === 'exact' && settings.ROUTES?.some((it) => it.question)) {
    problems.push('ROUTES has a question, which needs MATCH to be wording or similar')
  }
  if (entry === 'worker' && !settings.STORE && (settings.PURGE_TOKEN || settings.ROUTES?.some((it) => it.purge))) {
    problems.push('PURGE_TOKEN, or a route that purges, needs a KV namespace bound as STORE, to reach every isolate')
  }
  return problems.length > 0 ? { problems } : { settings }
}

export function settingNames(entry: EntryPoint): string[] {
  const reader = new EnvReader({})
  read(reader, entry)
  return [...reader.known]
}

function read(env: EnvReader, entry: EntryPoint) {
  const ALLOW_HTTP = env.optional('ALLOW_HTTP', kinds.flag) ?? false
  const urls = urlKinds(ALLOW_HTTP)
  return {
    ALLOW_HTTP,
    ...readModel(env, urls, entry),
    ...readOrigin(env, urls),
    ...readIdentity(env, urls),
    ...readEngine(env, urls),
    ...readCache(env),
    ...readMatching(env, urls),
    ...readStore(env, entry),
    ...readServer(env, entry),
  }
}

/** Reads settings that apply if `applies`, and otherwise says what they need. */
function onlyIf(env: EnvReader, applies: boolean, needs: string) {
  const reader =
    (need: 'required' | 'optional') =>
    <T>(name: string, kind: Kind<T>): T | undefined =>
      applies ? env[need](name, kind) : env.unwanted(name, needs)
  return { required: reader('required'), optional: reader('optional') }
}

/** For the settings of a proxy in front of a service, which mean nothing in front of a model. */
function forOrigin(env: EnvReader, applies = true, needs = '') {
  return env.has('MODEL_URL') ? onlyIf(env, false, 'MODEL_URL to be absent') : onlyIf(env, applies, needs)
}

function readModel(env: EnvReader, urls: Urls, entry: EntryPoint) {
  const forModel = onlyIf(env, env.has('MODEL_URL'), 'MODEL_URL')
  const host = env.peek('HOST', kinds.host)?.toLowerCase() ?? '127.0.0.1'
  const isLocal = entry === 'serve' && isLoopback(host.includes(':') ? `[${host}]` : host)
  const why = 'since whoever can reach the proxy off loopback could otherwise ask as anyone'
  return {
    MODEL_URL: env.optional('MODEL_URL', urls.base),
    APP_TOKEN: isLocal
      ? forModel.optional('APP_TOKEN', secret)
      : forModel.required('APP_TOKEN', { ...secret, expected: `${secret.expected}, ${why}` }),
  }
}

function readOrigin(env: EnvReader, urls: Urls) {
  const { required, optional } = forOrigin(env)
  // `ROUTES` and `IDENTITY_URL` are for a back end that cannot be changed. Such a back end cannot verify a signature,
  // so `ORIGIN_SECRET` is optional with them.
  const mayBeUnchanged = env.has('ROUTES') || env.has('IDENTITY_URL')
  return {
    ORIGIN_URL: required('ORIGIN_URL', urls.base),
    ORIGIN_SECRET: (mayBeUnchanged ? optional : required)('ORIGIN_SECRET', secret),
    ORIGIN_HEADERS: optional('ORIGIN_HEADERS', kinds.headers),
    ROUTES: optional('ROUTES', routes),
    CORS_ORIGINS: optional('CORS_ORIGINS', kinds.webOrigins),
  }
}

function readIdentity(env: EnvReader, urls: Urls) {
  const { optional } = forOrigin(env)
  const forTokens = forOrigin(env, !env.has('IDENTITY_URL'), 'IDENTITY_URL to be absent, as no token is then verified')
  const forTenants = forOrigin(env, !env.has('TENANT'), 'TENANT to be absent')
  return {
    JWKS_URL: forTokens.required('JWKS_URL', urls.keySet),
    TOKEN_ISSUER: forTokens.required('TOKEN_ISSUER', text),
    TOKEN_AUDIENCE: forTokens.required('TOKEN_AUDIENCE', text),
    TOKEN_AUDIENCE_CLAIM: forTokens.optional('TOKEN_AUDIENCE_CLAIM', oneOf('aud', 'azp', 'client_id')),
    TOKEN_HEADER: forTokens.optional('TOKEN_HEADER', kinds.headerName),
    IDENTITY_URL: optional('IDENTITY_URL', urls.endpoint),
    TENANT_CLAIM: forTenants.required('TENANT_CLAIM', claim),
    TENANT: env.optional('TENANT', text),
    PRINCIPAL_CLAIM: optional('PRINCIPAL_CLAIM', claim),
    GROUPS_CLAIM: optional('GROUPS_CLAIM', claim),
  }
}

const openfgaId = matching(/^[\w-]+$/, 'an id of letters and digits')
const openfgaName = matching(/^[^:#@\s]{1,50}$/u, 'a name from the OpenFGA model, with no ":", "#", "@" or space')
const SPICEDB_NAME = 'a name from the SpiceDB schema, in lower case'

/** What an engine takes as a type and as an action, if not any text. Any other would fail every check. */
const NAMES: Record<string, { type: Kind<string>; action: Kind<string> }> = {
  openfga: { type: openfgaName, action: openfgaName },
  spicedb: {
    type: matching(/^([a-z][a-z\d_]{1,61}[a-z\d]\/)*[a-z][a-z\d_]{1,62}[a-z\d]$/, SPICEDB_NAME),
    action: matching(/^[a-z][a-z\d_]{1,62}[a-z\d]$/, SPICEDB_NAME),
  },
}

function readEngine(env: EnvReader, urls: Urls) {
  const engines = ['cerbos', 'authzen', 'openfga', 'spicedb', 'http'] as const
  // `probe` asks with the caller's credentials, which in front of a model are the provider's key.
  const ENGINE = env.has('MODEL_URL')
    ? env.optional('ENGINE', oneOf(...engines))
    : env.required('ENGINE', oneOf(...engines, 'probe'))
  const hasEngine = env.has('ENGINE') || !env.has('MODEL_URL')
  const forEngine = (applies: boolean, needs: string) => onlyIf(env, hasEngine && applies, hasEngine ? needs : 'ENGINE')
  // With ENGINE missing or wrong, the other settings are still checked.
  const { type, action } = NAMES[ENGINE ?? ''] ?? { type: text, action: text }
  const url = ENGINE === 'probe' ? urls.template : ENGINE === 'http' ? urls.endpoint : urls.base
  // `probe` takes no token or headers of its own, since the proxy's credential could be allowed what the caller is not.
  const forService = forEngine(ENGINE !== 'probe', 'an ENGINE other than probe, which asks as the caller')
  const forPolicies = forEngine(ENGINE !== 'probe' && ENGINE !== 'http', 'an ENGINE other than http and probe')
  const forOpenfga = onlyIf(env, ENGINE === 'openfga', 'ENGINE to be openfga')
  return {
    ENGINE,
    ENGINE_URL: forEngine(true, '').required('ENGINE_URL', url) as string,
    ENGINE_TOKEN: forService[ENGINE === 'spicedb' ? 'required' : 'optional']('ENGINE_TOKEN', kinds.token),
    ENGINE_HEADERS: forService.optional('ENGINE_HEADERS', kinds.headers),
    ENGINE_SUBJECT_TYPE: forPolicies.optional('ENGINE_SUBJECT_TYPE', type),
    ENGINE_RESOURCE_TYPE: forPolicies.optional('ENGINE_RESOURCE_TYPE', type),
    ENGINE_ACTION: forPolicies.optional('ENGINE_ACTION', action),
    ENGINE_IDS: forPolicies.optional('ENGINE_IDS', oneOf('prefixed', 'plain')),
    ENGINE_VERSION: onlyIf(env, ENGINE === 'probe', 'ENGINE to be probe').optional(
      'ENGINE_VERSION',
      expressionKind('hash'),
    ),
    OPENFGA_STORE_ID: forOpenfga.required('OPENFGA_STORE_ID', openfgaId),
    OPENFGA_MODEL_ID: forOpenfga.optional('OPENFGA_MODEL_ID', openfgaId),
  }
}

function readCache(env: EnvReader) {
  const forAnswers = forOrigin(env)
  return {
    SHARE: env.optional(
      'SHARE',
      env.has('MODEL_URL') ? oneOf('principal', 'tenant') : oneOf('principal', 'groups', 'tenant'),
    ),
    MODE: env.optional('MODE', oneOf('enforce', 'shadow')),
    TTL_SECONDS: env.optional('TTL_SECONDS', whole(0, 31_536_000, 'seconds')),
    TIMEOUT_MS: env.optional('TIMEOUT_MS', whole(1, 600_000, 'milliseconds')),
    VARY_HEADERS: forAnswers.optional('VARY_HEADERS', kinds.headerNames),
    ANSWER_BYTES: env.optional('ANSWER_BYTES', whole(0, 2 ** 30, 'bytes')),
    BUFFER_BYTES: env.optional('BUFFER_BYTES', whole(0, 2 ** 40, 'bytes')),
    MEMORY_BYTES: onlyIf(env, !env.has('STORE') && !env.has('REDIS_URL'), 'the store to be memory').optional(
      'MEMORY_BYTES',
      whole(1, 2 ** 40, 'bytes'),
    ),
    POLICY_REVISION: forAnswers.optional('POLICY_REVISION', text),
    CORPUS_REVISION: forAnswers.optional('CORPUS_REVISION', text),
    RETRIEVAL_PROFILE: forAnswers.optional('RETRIEVAL_PROFILE', text),
    PROMPT_VERSION: forAnswers.optional('PROMPT_VERSION', text),
    PURGE_TOKEN: env.optional('PURGE_TOKEN', secret),
  }
}

function readMatching(env: EnvReader, urls: Urls) {
  const MATCH = env.optional('MATCH', oneOf('exact', 'wording', 'similar'))
  const forSimilar = onlyIf(env, MATCH === 'similar', 'MATCH to be similar')
  return {
    MATCH,
    IGNORE: env.optional('IGNORE', kinds.fieldNames),
    EXPLAIN: env.optional('EXPLAIN', kinds.flag),
    EMBED_URL: forSimilar.required('EMBED_URL', urls.endpoint),
    EMBED_MODEL: forSimilar.required('EMBED_MODEL', text),
    EMBED_TOKEN: forSimilar.optional('EMBED_TOKEN', kinds.token),
    EMBED_HEADERS: forSimilar.optional('EMBED_HEADERS', kinds.headers),
    CONFIRM_URL: forSimilar.required('CONFIRM_URL', urls.endpoint),
    CONFIRM_MODEL: forSimilar.required('CONFIRM_MODEL', text),
    CONFIRM_TOKEN: forSimilar.optional('CONFIRM_TOKEN', kinds.token),
    CONFIRM_HEADERS: forSimilar.optional('CONFIRM_HEADERS', kinds.headers),
    SIMILAR_THRESHOLD: forSimilar.optional('SIMILAR_THRESHOLD', kinds.cosine),
  }
}

function readStore(env: EnvReader, entry: EntryPoint) {
  const [store, needs] = entry === 'worker' ? ['STORE', 'a KV namespace bound as STORE'] : ['REDIS_URL', 'REDIS_URL']
  const forStore = onlyIf(env, env.has(store), needs)
  return {
    STORE: entry === 'worker' ? env.optional('STORE', kinds.namespace) : undefined,
    STORE_SECRET: forStore.required('STORE_SECRET', secret),
    OLD_STORE_SECRET: forStore.optional('OLD_STORE_SECRET', secret),
  }
}

function readServer(env: EnvReader, entry: EntryPoint) {
  const forServe = onlyIf(env, entry === 'serve', 'mayread serve')
  const forRedis = onlyIf(env, entry === 'serve' && env.has('REDIS_URL'), 'REDIS_URL')
  const seconds = whole(1, 86_400, 'seconds')
  return {
    REDIS_URL: forServe.optional('REDIS_URL', redisUrls),
    REDIS_PREFIX: forRedis.optional('REDIS_PREFIX', text),
    REDIS_CA_FILE: forRedis.optional('REDIS_CA_FILE', text),
    REDIS_SENTINEL_NAME: forRedis.optional('REDIS_SENTINEL_NAME', text),
    REDIS_SENTINEL_PASSWORD: forRedis.optional('REDIS_SENTINEL_PASSWORD', text),
    ORIGIN_TIMEOUT_SECONDS: forServe.optional('ORIGIN_TIMEOUT_SECONDS', seconds),
    IDLE_SECONDS: forServe.optional('IDLE_SECONDS', seconds),
    STOP_SECONDS: forServe.optional('STOP_SECONDS', seconds),
    TRUSTED_PROXIES: forOrigin(env, entry === 'serve', 'mayread serve').optional('TRUSTED_PROXIES', kinds.ranges),
    HOST: forServe.optional('HOST', kinds.host),
    PORT: forServe.optional('PORT', kinds.port),
    ADMIN_PORT: forServe.optional('ADMIN_PORT', kinds.port),
  }
}
