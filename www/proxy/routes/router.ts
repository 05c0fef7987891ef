import type { Gate, HandlerOptions } from 'mayread'
import { problem } from '#internal'
import { logLine } from '../log.ts'
import type { Forward } from '../origin.ts'
import type { Settings } from '../settings.ts'
import { isLoopback } from '../urls.ts'
import { withPins } from './pins.ts'
import { receiptOf } from './receipt.ts'
import type { Route } from './settings.ts'

export type Handler = (request: Request, ctx?: unknown) => Promise<Response>

/** The gate's `env`. The `probe` engine needs the caller's credentials. */
export interface Caller {
  headers: Headers
}

/** Without `ROUTES`, every request is for one route with no options. */
export function createRouter(
  settings: Settings,
  gate: Gate<Caller>,
  identify: HandlerOptions['identify'],
  forward: Forward,
): Handler {
  function handlerOf({ cache, receipt, requireReceipt, set, tools }: Partial<Route>, ignore: string[]) {
    const origin: Forward = async (request, context) => {
      const pinned = set === undefined ? request : await withPins(request, set)
      return 'status' in pinned ? pinned : forward(pinned, context)
    }
    return gate.handler(origin, {
      identify,
      vary: settings.VARY_HEADERS,
      ignore,
      key: cache === false ? () => null : undefined,
      receipt: receipt && receiptOf(receipt),
      requireReceipt: requireReceipt ?? receipt !== undefined,
      tools,
    })
  }

  const ignore = settings.IGNORE ?? []
  const routes = (settings.ROUTES ?? [{}]).map((route: Partial<Route>) => ({
    ...route,
    handle: handlerOf(route, ignore),
    // Replicas on one machine differ by their port alone, and a balancer may call each by that address.
    handleOnLoopback: handlerOf(route, [...ignore, 'host']),
  }))

  return async (request, ctx) => {
    // The origin gets this very path, with its dot segments resolved. Any other spelling of a route is no route.
    const { hostname, pathname } = new URL(request.url)
    const { method, headers } = request
    const route = routes.find((it) => (it.path ?? pathname) === pathname && (it.method ?? method) === method)
    if (route) return (isLoopback(hostname) ? route.handleOnLoopback : route.handle)(request, { headers }, ctx)
    console.log(logLine({ event: 'no_route', method, route: pathname.slice(0, 200), status: 404 }))
    return problem(404)
  }
}
