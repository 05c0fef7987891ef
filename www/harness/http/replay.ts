import { type Bytes, decode, encode } from '../bytes.ts'
import { RECEIPT } from './gate-headers.ts'
import { isResponse, NEVER_CACHE } from './problem.ts'
import { markForwarded } from './response-headers.ts'

const LINE_FEED = 10

const cacheStatus = (isSimilar: boolean): string => (isSimilar ? 'mayread; hit; detail=similar' : 'mayread; hit')

/** A stored response: its headers as one line of JSON, then its body. */
export function pack(headers: [string, string][], body: Bytes): Bytes[] {
  return [encode(`${JSON.stringify(headers)}\n`), body]
}

export function replay(answer: Bytes, isSimilar: boolean): Response {
  const end = answer.indexOf(LINE_FEED)
  // In workerd, an object makes a response in half the time that a list of pairs takes.
  const headers: Record<string, string> = Object.fromEntries(JSON.parse(decode(answer.subarray(0, end))))
  headers['cache-control'] = NEVER_CACHE
  headers['cache-status'] = cacheStatus(isSimilar)
  return new Response(answer.subarray(end + 1), { headers })
}

/** A hit that `onHit` sees first. Whatever is sent still keeps the caches further out from answering. */
export async function replayThrough(
  answer: Bytes,
  isSimilar: boolean,
  onHit: (response: Response) => Promise<unknown>,
): Promise<Response> {
  const shown = replay(answer, isSimilar)
  const given = await onHit(shown)
  const response = isResponse(given) ? given : shown
  const headers = new Headers(response.headers)
  for (const name of [RECEIPT, 'cache-status']) headers.delete(name)
  markForwarded(headers, cacheStatus(isSimilar))
  // To save a chat, the hook reads the body.
  const body = response === shown ? replay(answer, isSimilar).body : response.body
  return new Response(body, { status: response.status, headers })
}
