import { type ResponseVerdict, rules } from '../wasm/rules.ts'
import { linesOf } from './fields.ts'
import { NEVER_CACHE } from './problem.ts'

export const cacheStatusOf = ({ isBypassed }: { isBypassed: boolean }): string =>
  `mayread; fwd=${isBypassed ? 'bypass' : 'miss'}`

/** Has the rules judge headers by themselves, as if they came with a 200 on a route with no options. */
export const judgeHeaders = (headers: Headers): ResponseVerdict =>
  rules.judgeResponse({ status: 200, headers: linesOf(headers) }, {})

/** Keeps every cache further out from answering in the gate's place. */
export function markForwarded(headers: Headers, outerCacheHeaders: string[], status: string): void {
  for (const name of outerCacheHeaders) headers.delete(name)
  headers.set('cache-control', NEVER_CACHE)
  headers.append('cache-status', status)
}
