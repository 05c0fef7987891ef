// `gate.modelFetch`. Each call of the `fetch` that it gives is a job for the pipeline, in `job.ts`. `request.ts` reads
// the call's arguments, and `outer.ts` reports the call to the answers that enclose it.
import type { GateState, Policy } from '../call/call.ts'
import { readerOf } from '../call/reader.ts'
import { anything, callback, checkOptions, flag, oneOf, type Rule } from '../options.ts'
import { serve } from '../pipeline.ts'
import { CACHE_OPTIONS, matchingOf } from '../route.ts'
import { REPLY_TTL_SECONDS, ttl } from '../settings.ts'
import type { ModelFetchOptions, Principal } from '../types.ts'
import { ModelJob } from './job.ts'

const sources: Rule = {
  test: (value) => Array.isArray(value) || value instanceof Set,
  expected: 'an array or a Set of ids',
}

export function modelFetch(gate: GateState, principal: Principal, options: ModelFetchOptions = {}): typeof fetch {
  checkOptions('modelFetch', options, {
    sources,
    share: oneOf('tenant', 'principal'),
    ttlSeconds: ttl,
    refresh: flag,
    ...CACHE_OPTIONS,
    fetch: callback,
    env: anything,
  })
  const reader = readerOf(principal)
  if ('reason' in reader) throw reader.error
  const { share = 'tenant', ttlSeconds = REPLY_TTL_SECONDS } = options
  const policy: Policy = { level: 'model', share, ttlSeconds: gate.ttlSeconds === 0 ? 0 : ttlSeconds }
  const settings = { ...options, ...matchingOf('modelFetch', options, { level: 'model' }), reader, policy }
  return async (input, init) => serve(gate, new ModelJob(gate, settings, input, init))
}
