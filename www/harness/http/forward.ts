import type { Bytes } from '../bytes.ts'
import type { Draft } from '../gate/draft.ts'
import type { Reason, WorkerContext } from '../types.ts'
import { type Head, type Route, rules } from '../wasm/rules.ts'
import { decodedBody } from './encoding.ts'
import { splitBody } from './records.ts'
import { pack } from './replay.ts'
import { cacheStatus, markForwarded } from './response-headers.ts'
import { type Ending, Tap } from './tap.ts'

/** The origin's response, and a copy of its headers without the receipt. */
export interface Made {
  response: Response
  headers: Headers
}

const NOT_WHOLE: Record<Exclude<Ending, 'whole'>, Reason> = {
  too_large: 'answer_too_large',
  broken: 'unfinished',
  cancelled: 'aborted',
}

/** Passes the origin's answer on, while a copy goes to the store. */
export async function forward(
  draft: Draft,
  { response, headers }: Made,
  route: Route,
  ctx: WorkerContext | undefined,
): Promise<Response> {
  let body = await decodedBody(response, headers)
  const head = draft.settled() ?? rules.judgeHead(response.status, headers, route)
  if (typeof head === 'string' || body === null) await draft.end(typeof head === 'string' ? head : 'empty_answer')
  else body = copyToStore(draft, head, body, ctx)
  if (!draft.call.gate.shadow) markForwarded(headers, cacheStatus(draft))
  return rebuilt(response, body, headers)
}

function rebuilt(response: Response, body: ReadableStream<Uint8Array> | null, headers: Headers): Response {
  const { status, statusText, webSocket } = response as Response & { webSocket?: unknown }
  if (!webSocket && !headers.has('content-encoding')) return new Response(body, { status, statusText, headers })
  // On Workers, a copy keeps an upgraded connection, and whether its body is encoded already.
  const copy = new Response(body, response)
  for (const name of [...copy.headers.keys()]) copy.headers.delete(name)
  for (const [name, value] of headers) copy.headers.append(name, value)
  return copy
}

function copyToStore(
  draft: Draft,
  head: Head,
  body: ReadableStream<Uint8Array>,
  ctx: WorkerContext | undefined,
): ReadableStream<Uint8Array> {
  const { call, notes, lead } = draft
  notes.addTerms(head.terms)
  lead?.expectSources(() => notes.sum().used.length > 0)
  const tap = new Tap(body, call.gate.answerBytes, () => lead?.beat())
  const { signal } = call.client
  const cancel = (): void => tap.cancel(signal?.reason)
  signal?.addEventListener('abort', cancel)
  const stored = tap.ended.then((ending) => {
    signal?.removeEventListener('abort', cancel)
    return draft.end(ending === 'whole' ? judge(draft, head, tap.bytes) : NOT_WHOLE[ending])
  })
  // Without `waitUntil`, the open response is all that keeps a host from freezing the process.
  return tap.stream(ctx ? undefined : stored)
}

function judge({ notes }: Draft, head: Head, body: Bytes): Bytes[] | Reason {
  const framing = rules.framingOf(head.framing, body)
  const records = splitBody(framing, body)
  const terms = rules.judgeBody({ framing, length: body.length, tail: body.subarray(-4), records })
  if (typeof terms === 'string') return terms
  notes.addTerms(terms)
  return pack(head.headers, body)
}
