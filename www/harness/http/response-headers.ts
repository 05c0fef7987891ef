import { rules } from '../wasm/rules.ts'
import { NEVER_CACHE } from './problem.ts'

export const cacheStatus = ({ bypassed }: { bypassed: boolean }): string =>
  `mayread; fwd=${bypassed ? 'bypass' : 'miss'}`

/** Whether the origin means to send its receipt after the body, where no runtime gives it to the gate. */
export function announcesReceipt(headers: Headers): boolean {
  const trailer = headers.get('trailer')
  return trailer !== null && rules.announcesReceipt(trailer)
}

/** Keeps every cache further out from answering in the gate's place. */
export function markForwarded(headers: Headers, status: string): void {
  for (const name of [...headers.keys()]) if (rules.isOuterCacheHeader(name)) headers.delete(name)
  headers.set('cache-control', NEVER_CACHE)
  headers.append('cache-status', status)
}
