import type { GateState } from '../call/call.ts'
import { callback, checkOptions, flag, headerName, type Rule, required } from '../options.ts'
import { serve } from '../pipeline.ts'
import { CACHE_OPTIONS, matchingOf } from '../route.ts'
import type { HandlerOptions, Origin } from '../types.ts'
import { judgeHeaders } from './cache-headers.ts'
import { HttpJob } from './job.ts'
import { MOUNT, type Mount } from './mount.ts'
import { CACHE_IF, type RouteSettings } from './request.ts'

const headerNames: Rule = {
  test: (value) => Array.isArray(value) && value.every(headerName.test),
  expected: 'an array of header names',
}

export function createHandler(gate: GateState, origin: Origin<unknown>, options: HandlerOptions) {
  checkOptions('handler', { origin }, { origin: required(callback) })
  const mount = createMount(gate, options)
  const { identify } = options
  const handler = (request: Request, env?: unknown, ctx?: unknown): Promise<Response> =>
    mount.serve({ request, env, ctx, identify, origin })
  return Object.assign(handler, { [MOUNT]: mount })
}

export function createMount(gate: GateState, options: HandlerOptions): Mount {
  checkOptions('handler', options, {
    identify: required(callback),
    vary: headerNames,
    key: callback,
    ...CACHE_OPTIONS,
    keepHeaders: headerNames,
    receipt: callback,
    requireReceipt: flag,
    onHit: callback,
  })
  const { key, vary = [], keepHeaders = [], receipt, requireReceipt, onHit } = options
  const matching = matchingOf('handler', options, {
    vary: [...vary],
    keepHeaders: [...keepHeaders],
    customKey: key !== undefined,
  })
  const cacheIf = (options as { [CACHE_IF]?: RouteSettings['cacheIf'] })[CACHE_IF]
  const settings = { ...matching, cacheIf, key, receipt, requireReceipt, onHit }
  return {
    serve: async (exchange) => serve(gate, new HttpJob(gate, settings, exchange)),
    isOuterCacheHeader: (name) => judgeHeaders(new Headers({ [name]: '' })).outerCacheHeaders.length > 0,
  }
}
