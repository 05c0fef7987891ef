import type { Gate, HandlerContext, HandlerOptions } from 'mayread'
import { BUDGET, CACHE_IF, type MemoryBudget } from '#internal'
import { createOrigin } from '../origin.ts'
import type { RequestEnv } from '../request-env.ts'
import type { Settings } from '../settings.ts'
import { createSimilar } from '../similar.ts'
import { testOf } from './cache-if.ts'
import { withPins } from './pins.ts'
import { withPurge } from './purge.ts'
import { receiptOf } from './receipt.ts'
import type { Route } from './settings.ts'

type Gated = ReturnType<Gate<RequestEnv>['handler']>

/** Gives the function that makes the gate's handler for a route. */
export function gatedRoutes(
  settings: Settings,
  gate: Gate<RequestEnv>,
  identify: HandlerOptions['identify'],
): (route: Partial<Route>, alsoIgnored: string[]) => Gated {
  const { IDENTITY_URL, SHARE = 'principal', VARY_HEADERS = [], IGNORE = [] } = settings
  const forward = createOrigin(settings)
  const match = settings.MATCH === 'similar' ? createSimilar(settings) : settings.MATCH
  // Two API keys of one person may have different rights, which the reply of `IDENTITY_URL` does not show. So
  // `Authorization` goes into the key, as cookies and other headers already do.
  const vary = IDENTITY_URL && SHARE === 'principal' ? [...VARY_HEADERS, 'authorization'] : VARY_HEADERS
  const budget: MemoryBudget = Reflect.get(gate, BUDGET)

  return (route, alsoIgnored) => {
    const { receipt, requireReceipt, set, question, tools, endsOnClose, keepHeaders, cacheIf, purge } = route
    const cache = purge ? false : route.cache
    const origin = async (request: Request, context: HandlerContext<RequestEnv>): Promise<Response> => {
      // A stream that breaks, or that states a failure, is still not stored.
      if (endsOnClose) context.complete()
      // A request may bypass the cache before `key` is asked, and the gate would then advise on how to make it hit.
      if (cache === false) context.noStore()
      const pinned = set === undefined ? request : await withPins(request, set, budget)
      if ('status' in pinned) return pinned
      return purge ? withPurge(gate, context, pinned, (it) => forward(it, context)) : forward(pinned, context)
    }
    return gate.handler(origin, {
      identify,
      vary,
      ignore: [...IGNORE, ...alsoIgnored],
      ...(cache === false ? { key: () => null } : { match, question }),
      ...(cacheIf && { [CACHE_IF]: testOf(cacheIf) }),
      receipt: receipt && receiptOf(receipt),
      requireReceipt: requireReceipt ?? receipt !== undefined,
      tools,
      keepHeaders,
    })
  }
}
