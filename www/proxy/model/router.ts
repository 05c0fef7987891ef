// The proxy in front of a model: `gate.modelFetch`, for an app in any language.
import { type Gate, MayreadError } from 'mayread'
import { isLoopback, modelError, PROXIED } from '#internal'
import { announce, logRequest } from '../log.ts'
import type { RequestEnv } from '../request-env.ts'
import { PURGE_PATH, servePurge } from '../routes/purge.ts'
import type { Handler } from '../routes/router.ts'
import type { Settings } from '../settings.ts'
import { createSimilar } from '../similar.ts'
import { isToken } from '../token.ts'
import { askerOf } from './asker.ts'
import { headersForProvider, providerAt } from './provider.ts'

/** Stands for the header where the app has one tenant and need not say who asks. */
const ANYONE = '{"principalId":"anyone"}'

export function createModelRouter(settings: Settings, gate: Gate<RequestEnv>): Handler {
  const { APP_TOKEN, PURGE_TOKEN, TENANT, SHARE } = settings
  const provider = providerAt(settings.MODEL_URL as string)
  const options = {
    share: SHARE as 'tenant' | 'principal' | undefined,
    ttlSeconds: settings.TTL_SECONDS,
    match: settings.MATCH === 'similar' ? createSimilar(settings) : settings.MATCH,
    ignore: settings.IGNORE,
    fetch: (request: unknown) => provider.send(request as Request),
  }
  const unnamed = TENANT !== undefined && SHARE !== 'principal' ? ANYONE : undefined
  let hasAdvised = false

  async function passOn(request: Request): Promise<Response> {
    const remedy = SHARE === 'principal' ? 'SHARE=principal needs it.' : 'If the app has one tenant, set TENANT.'
    const message = `mayread: calls without the header Mayread-Asker are neither checked nor cached. Send it. ${remedy}`
    if (!hasAdvised) announce('advice', { message })
    hasAdvised = true
    return logRequest('no_asker', request, await provider.send(request))
  }

  return async (request, ctx) => {
    const url = new URL(request.url)
    const { headers } = request
    const refuse = (status: number, type: string, detail: string): Response =>
      logRequest('refused', request, modelError(status, type, detail), { detail })

    if (url.pathname === PURGE_PATH) {
      return PURGE_TOKEN ? servePurge(gate, PURGE_TOKEN, request) : refuse(404, 'not_found', 'PURGE_TOKEN is not set')
    }
    // With no `APP_TOKEN`, the URL's host must be a loopback one. Any other host name means that the request came
    // through a tunnel or from a web page.
    if (APP_TOKEN ? !isToken(headers.get('mayread-token'), APP_TOKEN) : !isLoopback(url.hostname)) {
      return refuse(401, 'unidentified', "the header Mayread-Token must hold the proxy's APP_TOKEN")
    }
    const header = headers.get('mayread-asker') ?? unnamed
    if (header === undefined) return passOn(request)
    const asker = askerOf(header, TENANT)
    if ('problem' in asker) return refuse(400, 'invalid_principal', `Mayread-Asker ${asker.problem}`)
    const { principal, sources } = asker
    if (sources.length > 0 && !settings.ENGINE && settings.MODE !== 'shadow') {
      return refuse(400, 'no_engine', 'Mayread-Asker names sources, and the proxy has no ENGINE to check them')
    }

    let send: typeof fetch
    try {
      send = gate.modelFetch(principal, { ...options, sources, env: { headers } })
    } catch (error) {
      if (!(error instanceof MayreadError && error.code === 'invalid_principal')) throw error
      return refuse(400, error.code, `in Mayread-Asker, ${error.message}`)
    }
    const init = { headers: headersForProvider(request), [PROXIED]: { url: provider.urlOf(url), ctx } } as RequestInit
    // Like any `fetch`, it rejects once the client has hung up. nginx has this status for a reply that nobody reads.
    return send(request, init).catch((error: unknown) =>
      request.signal.aborted ? new Response(null, { status: 499 }) : Promise.reject(error),
    )
  }
}
