import { type Identify, MayreadError } from 'mayread'
import { bearer } from 'mayread/jwt'
import { HttpError } from './http.ts'
import { type Model, STAND_IN } from './model.ts'

export type Env = Record<string, unknown>

/** The setting behind each option of `bearer`. */
const TOKEN_SETTINGS = {
  jwksUrl: 'JWKS_URL',
  issuer: 'TOKEN_ISSUER',
  audience: 'TOKEN_AUDIENCE',
  tenantClaim: 'TENANT_CLAIM',
} as const

export function readIdentify(env: Env): Identify {
  const missing = Object.values(TOKEN_SETTINGS).filter((name) => !setting(env, name))
  if (missing.length > 0) throw misconfigured(`${missing.join(', ')} must be set`)
  try {
    return bearer({
      jwksUrl: setting(env, TOKEN_SETTINGS.jwksUrl),
      issuer: setting(env, TOKEN_SETTINGS.issuer),
      audience: setting(env, TOKEN_SETTINGS.audience),
      tenantClaim: setting(env, TOKEN_SETTINGS.tenantClaim),
    })
  } catch (error) {
    if (!(error instanceof MayreadError)) throw error
    const rename = (message: string, [option, name]: [string, string]): string =>
      message.replace(`bearer: ${option}`, name)
    throw misconfigured(Object.entries(TOKEN_SETTINGS).reduce(rename, error.message))
  }
}

/** The model that writes answers. */
export function readModel(env: Env): Model {
  const base = setting(env, 'OPENAI_BASE_URL')
  if (!base) return STAND_IN
  const url = URL.parse(base)
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw misconfigured('OPENAI_BASE_URL must be an http or https URL with no user name or password')
  }
  url.pathname = url.pathname.replace(/\/*$/, '/chat/completions')
  const apiKey = setting(env, 'OPENAI_API_KEY')
  if (/[^!-~]/.test(apiKey)) throw misconfigured('OPENAI_API_KEY must be printable ASCII with no spaces')
  return { url, name: setting(env, 'OPENAI_MODEL') || undefined, apiKey: apiKey || undefined }
}

/** Empty if it is not set. A value that was piped in often ends in a line break. */
function setting(env: Env, name: string): string {
  const value = env[name] ?? ''
  if (typeof value !== 'string') throw misconfigured(`${name} must be a string`)
  return value.trim()
}

/** It names a setting, and never shows a value. */
function misconfigured(problem: string): HttpError {
  return new HttpError(500, `The worker is not set up: ${problem}.`)
}
