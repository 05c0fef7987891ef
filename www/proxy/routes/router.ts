import type { Gate, HandlerOptions } from 'mayread'
import { isLoopback, problem } from '#internal'
import { logRequest } from '../log.ts'
import { createPublicOrigin } from '../origin.ts'
import type { RequestEnv } from '../request-env.ts'
import type { Settings } from '../settings.ts'
import { gatedRoutes } from './gated.ts'
import { findRoute } from './paths.ts'
import { PURGE_PATH, servePurge } from './purge.ts'
import type { Route } from './settings.ts'

export type Handler = (request: Request, ctx?: unknown) => Promise<Response>

/** Without `ROUTES`, every request is for one route with no options. */
export function createRouter(
  settings: Settings,
  gate: Gate<RequestEnv>,
  identify: HandlerOptions['identify'],
): Handler {
  const gated = gatedRoutes(settings, gate, identify)
  const passOn = createPublicOrigin(settings)
  const withHandlers = <Given extends Partial<Route>>(route: Given) => ({
    ...route,
    handle: gated(route, []),
    // On loopback, leave the host out of the key. A balancer may call each replica on one machine by its own port, and
    // the replicas should still share their entries.
    handleOnLoopback: gated(route, ['host']),
  })
  const routes = settings.ROUTES?.map(withHandlers)
  const everyPath = withHandlers<Partial<Route>>({})
  const hasMethods = routes?.some((it) => it.method)

  function routeOf(method: string, url: URL): typeof everyPath | undefined {
    if (url.pathname === PURGE_PATH || (hasMethods && namesMethod(url))) return undefined
    return routes ? findRoute(routes, method, url.pathname) : everyPath
  }

  return async (request, ctx) => {
    // The origin gets this very path, with its dot segments resolved.
    const url = new URL(request.url)
    const { method, headers } = request
    if (url.pathname === PURGE_PATH && settings.PURGE_TOKEN) return servePurge(gate, settings.PURGE_TOKEN, request)
    const route = routeOf(method, url)
    if (route && !route.public) {
      return (isLoopback(url.hostname) ? route.handleOnLoopback : route.handle)(request, { headers }, ctx)
    }
    return route ? logRequest('public', request, await passOn(request)) : logRequest('no_route', request, problem(404))
  }
}

/** Some frameworks take `_method` for the request's method. PHP reads a dot or a space in a name as `_`. */
function namesMethod({ search }: URL): boolean {
  return (
    search !== '' &&
    [...new URLSearchParams(search.replaceAll(';', '&')).keys()].some((it) => /^\s*[_. ]method\b/i.test(it))
  )
}
