import { type Bytes, decode, encode } from '../bytes.ts'
import type { Room } from '../load/room.ts'
import type { Hit } from '../wasm/rules.ts'
import { PIECE_BYTES } from './chunks.ts'
import { RECEIPT } from './gate-headers.ts'
import { Loan } from './lend.ts'
import { isResponse, NEVER_CACHE } from './problem.ts'
import { markForwarded } from './response-headers.ts'

const LINE_FEED = 10

/** A stored response: its headers as one line of JSON, then its body. */
export function pack(headers: [string, string][], body: Bytes): Bytes[] {
  return [encode(`${JSON.stringify(headers)}\n`), body]
}

/** `undefined` if the answer is long, and there is no room to hold it until its client has read it. */
export function replay(hit: Hit, isSimilar: boolean, room: Room): Response | undefined {
  const { headers, bytes } = unpack(hit, isSimilar)
  const body = bytes.length <= PIECE_BYTES ? bytes : Loan.of(room, hit.entryId, bytes)?.stream()
  return body && new Response(body, { headers })
}

/** A hit that `onHit` sees first. Whatever is sent still keeps the caches further out from answering. */
export async function replayThrough(
  hit: Hit,
  isSimilar: boolean,
  { body }: Response,
  onHit: (response: Response) => Promise<unknown>,
): Promise<Response> {
  // To save a chat, the hook reads the body, so it gets a copy.
  const stored = unpack(hit, isSimilar)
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
  markForwarded(headers, cacheStatus(isSimilar))
  return new Response(response === shown ? body : response.body, { status: response.status, headers })
}

function unpack({ answer }: Hit, isSimilar: boolean): { headers: Record<string, string>; bytes: Bytes } {
  const end = answer.indexOf(LINE_FEED)
  // In workerd, an object makes a response in half the time that a list of pairs takes.
  const headers: Record<string, string> = Object.fromEntries(JSON.parse(decode(answer.subarray(0, end))))
  headers['cache-control'] = NEVER_CACHE
  headers['cache-status'] = cacheStatus(isSimilar)
  return { headers, bytes: answer.subarray(end + 1) }
}

const cacheStatus = (isSimilar: boolean): string => (isSimilar ? 'mayread; hit; detail=similar' : 'mayread; hit')
