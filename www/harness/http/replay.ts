import { bodyOf } from '../body/shared-buffer.ts'
import { type Bytes, decode, encode } from '../bytes.ts'
import type { MemoryBudget } from '../limits/memory-budget.ts'
import type { Hit } from '../lookup/lookup.ts'
import { judgeHeaders, markForwarded } from './cache-headers.ts'
import { ENTRY, RECEIPT } from './gate-headers.ts'
import { isResponse, NEVER_CACHE } from './problem.ts'

const LINE_FEED = 10

/** A stored response: its headers as one line of JSON, then its body. */
export function pack(headers: [string, string][], body: Bytes): Bytes[] {
  return [encode(`${JSON.stringify(headers)}\n`), body]
}

/** `undefined` if the answer is long, and there is no room to hold it until its client has read it. */
export function replay(hit: Hit, budget: MemoryBudget): Response | undefined {
  const { headers, bytes } = unpack(hit)
  const body = bodyOf({ entryId: hit.entryId, answer: bytes }, budget)
  return body && new Response(body, { headers })
}

/** A hit that `onHit` sees first. Whatever is sent still keeps the caches further out from answering. */
export async function replayThrough(
  hit: Hit,
  { body }: Response,
  onHit: (response: Response) => Promise<unknown>,
): Promise<Response> {
  // To save a chat, the hook reads the body, so it gets a copy.
  const stored = unpack(hit)
  const shown = new Response(stored.bytes, { headers: stored.headers })
  let response: Response | undefined
  try {
    const given = await onHit(shown)
    response = isResponse(given) ? given : shown
  } finally {
    if (response !== shown) body?.cancel().catch(() => {})
  }
  const headers = new Headers(response.headers)
  for (const name of [RECEIPT, 'cache-status']) headers.delete(name)
  headers.set(ENTRY, hit.entryId)
  markForwarded(headers, judgeHeaders(headers).outerCacheHeaders, cacheStatus(hit.isSimilar))
  return new Response(response === shown ? body : response.body, { status: response.status, headers })
}

export function unpack({ answer, entryId, isSimilar }: Hit): { headers: Record<string, string>; bytes: Bytes } {
  const end = answer.indexOf(LINE_FEED)
  // In workerd, an object makes a response in half the time that a list of pairs takes.
  const headers: Record<string, string> = Object.fromEntries(JSON.parse(decode(answer.subarray(0, end))))
  headers['cache-control'] = NEVER_CACHE
  headers['cache-status'] = cacheStatus(isSimilar)
  headers[ENTRY] = entryId
  return { headers, bytes: answer.subarray(end + 1) }
}

const cacheStatus = (isSimilar?: boolean): string => (isSimilar ? 'mayread; hit; detail=similar' : 'mayread; hit')
