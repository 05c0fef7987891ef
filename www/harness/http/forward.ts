import type { FreshAnswer } from '../answer/fresh-answer.ts'
import { passOn } from '../body/pass-on.ts'
import { termsNote } from '../sources/notes.ts'
import { tell } from '../sources/recipients.ts'
import type { Route } from '../wasm/rules.ts'
import { cacheStatusOf, markForwarded } from './cache-headers.ts'
import { ENTRY } from './gate-headers.ts'
import { forwardedBodies } from './one-piece.ts'
import type { OriginResponse } from './origin.ts'
import { pack } from './replay.ts'

/** Passes the origin's response on, while a copy goes to the store if it may be kept. */
export async function forward(
  answer: FreshAnswer,
  origin: OriginResponse,
  route: Route,
  hasBackground: boolean,
): Promise<Response> {
  const { call, sources } = answer
  const { verdict, body } = origin
  const { ownHeaders = [], sharedHeaders = [], terms = {} } = verdict.storable ?? {}
  if (!call.gate.shadow) markForwarded(origin.headers, verdict.outerCacheHeaders, cacheStatusOf(answer))
  const settled = sources.state.notStored ?? (call.client.signal?.aborted ? 'aborted' : undefined)
  const refusal = settled ? { reason: settled } : verdict.refusal
  if (refusal) answer.doNotStore(refusal)
  else tell(answer.recipients, termsNote(terms))
  // A framework such as Hono turns what a route throws into this status.
  if (origin.response.status === 500) await answer.discardReplies()
  if (body === null) {
    await answer.end(refusal?.reason ?? answer.doNotStore({ reason: 'empty_answer' }))
    return rebuilt(origin, null)
  }

  const entryId = !call.gate.shadow && answer.entryId
  if (entryId) origin.headers.set(ENTRY, entryId)

  // Decide how long identical requests wait for a source. A tool, or a receipt in the body, may name sources at any
  // time. A GET must name them at once, because it may be a subscription that never sends a chunk.
  const isLate = origin.namesSourcesLate || route.tools?.length
  // Clients often hang up on the last event, and a receipt line may still follow that event. `proxyTo` keeps its
  // connection open, so the gate can wait for the line. With any other origin, the answer is dropped.
  const ifReceiptFollows = forwardedBodies.has(origin.response.body ?? {}) ? 'linger' : 'drop'
  const passed = passOn(answer, {
    chunks: body,
    sourcesDue: isLate ? 'by_its_end' : origin.isGet ? 'at_once' : 'with_its_text',
    afterHangUp: verdict.follows ? ifReceiptFollows : 'store',
    hasBackground,
    onBreak(error) {
      if (!call.client.signal?.aborted) call.gate.onError(error, 'origin')
      return answer.discardReplies()
    },
    judge(copy, hungUp) {
      const evidence = { isInOnePiece: origin.isInOnePiece, isDeclared: answer.isComplete, hungUp }
      return refusal ?? answer.judge(verdict.framing, copy, evidence)
    },
    pack: (copy) => ({ own: pack(ownHeaders, copy), shared: pack(sharedHeaders, copy) }),
  })
  return rebuilt(origin, passed)
}

export function rebuilt(
  { response, headers }: Pick<OriginResponse, 'response' | 'headers'>,
  body: ReadableStream<Uint8Array> | null,
): Response {
  const { status, statusText, webSocket } = response as Response & { webSocket?: unknown }
  if (!webSocket && !headers.has('content-encoding')) return new Response(body, { status, statusText, headers })
  // On Workers, a copy keeps an upgraded connection, and whether its body is encoded already.
  const copy = new Response(body, response)
  for (const name of [...copy.headers.keys()]) copy.headers.delete(name)
  for (const [name, value] of headers) copy.headers.append(name, value)
  return copy
}
