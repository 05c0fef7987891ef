import { BodyRecorder, SHORT_BYTES } from '../body/recorder.ts'
import { type Bytes, encode } from '../bytes.ts'
import type { Call, GateState } from '../call/call.ts'
import { type Bypass, type Matching, type Question, questionOf } from '../lookup/question.ts'
import type { HandlerOptions, Reason } from '../types.ts'
import { type Refusal, rules } from '../wasm/rules.ts'
import { copyOf, following } from './copy.ts'
import { entriesAsJson, formOf } from './fields.ts'
import { credentialHeaders } from './gate-headers.ts'

export interface RouteSettings extends Matching, Pick<HandlerOptions, 'key' | 'onHit' | 'receipt' | 'requireReceipt'> {
  cacheIf: ((body: Bytes) => boolean) | undefined
}

/** The proxy's option for a test of the body. Unlike `key`, it leaves the key to the rules. */
export const CACHE_IF = Symbol.for('mayread.cacheIf')

/** A request whose body may have been read. */
export interface Incoming {
  question: Question | Bypass
  /** The body to give to the origin, if the request's own is used up. */
  body?: Bytes | BodyRecorder | undefined
  /** Gives back the memory that the body is counted for. */
  giveBack?(): void
}

const NO_BODY: Bytes = new Uint8Array()

export async function readRequest(call: Call, request: Request, settings: RouteSettings): Promise<Incoming> {
  const { method, url, headers } = request
  const declared = headers.get('content-length')
  // workerd gives even a GET a body, if it declares one. Asking a POST for its stream would slow its reading.
  const hasBody = method === 'POST' || (declared !== '0' && Boolean(request.body))
  const query = url.includes('?') ? entriesAsJson(new URL(url).searchParams) : ''
  const requestHead = { method, url, hasBody, headers: [...headers], credential: credentialHeaders.get(request), query }
  const verdict = rules.judgeRequest(requestHead, settings.route)
  call.report.route = verdict.route
  if ('refusal' in verdict) return { question: { kind: 'bypass', ...verdict.refusal } }

  const body = hasBody ? await readBody(request, declared, call.gate) : NO_BODY
  if ('question' in body) return body
  const held = counted(body, call.gate)
  if (settings.cacheIf?.(body) === false) return { ...bypass('key_bypass'), ...held }
  const key = settings.key && (await customKey(call, settings.key, request, body))
  if (typeof key === 'string') return { ...bypass(key), ...held }
  const contentType = headers.get('content-type') ?? ''
  const form = verdict.isForm ? await formOf(body, contentType) : undefined
  const { head, regenerate, maxAge } = verdict
  const question = questionOf({ url, query, contentType, body, form, key }, settings, {
    head,
    regenerate,
    maxAge,
    request: requestHead,
  })
  return { question, ...held }
}

/** The origin needs these bytes, so a claim that is evicted only stops counting them. */
export function counted(body: Bytes, { budget }: GateState): Omit<Incoming, 'question'> {
  const claim = { evict() {} }
  if (body.length > SHORT_BYTES) budget.set(claim, body.length)
  return { body, giveBack: () => budget.set(claim, 0) }
}

const bypass = (reason: Refusal['reason'], body?: BodyRecorder): Incoming => ({
  question: { kind: 'bypass', reason },
  body,
  giveBack: () => body?.giveBack(),
})

/** The whole body, or a bypass if it breaks off, exceeds the limit or finds no memory. */
export async function readBody(request: Request, declared: string | null, gate: GateState): Promise<Bytes | Incoming> {
  const { requestBytes: limit, budget } = gate
  if (Number(declared) > limit) return bypass('request_too_large')
  // The server holds a body to its declared length, and `arrayBuffer` is far faster than reading a stream.
  // In Firefox a request has no `body`, and that is the one way to read it.
  if (Number(declared ?? Number.POSITIVE_INFINITY) > SHORT_BYTES && request.body) {
    const recorder = new BodyRecorder(request.body.getReader(), limit, { budget, isRequest: true })
    const end = await recorder.ended
    if (end === 'whole') {
      recorder.giveBack()
      return recorder.bytes
    }
    recorder.dropCopy()
    return bypass(end === 'too_large' ? 'request_too_large' : end === 'no_room' ? 'buffer_full' : 'aborted', recorder)
  }
  try {
    const body = new Uint8Array(await request.arrayBuffer())
    return body.length > limit ? { ...bypass('request_too_large'), body } : body
  } catch (error) {
    const broken = new ReadableStream({ start: (controller) => controller.error(error) })
    return bypass('aborted', new BodyRecorder(broken.getReader(), limit))
  }
}

export function forOrigin(request: Request, body: Incoming['body']): Request {
  if (body === undefined || request.method === 'GET') return request
  if (body instanceof BodyRecorder) {
    // workerd's `fetch` ends a body that breaks as if it were whole, unless the request is aborted first.
    const broken = following(request.signal)
    return copyOf(request, { body: body.stream(undefined, (error) => broken.abort(error)), signal: broken.signal })
  }
  const headers = new Headers(request.headers)
  // Many Python servers cannot read a chunked body.
  headers.delete('transfer-encoding')
  headers.set('content-length', String(body.length))
  return copyOf(request, { body, headers })
}

/** A key that cannot be made is a bypass, so that the origin answers a malformed body in its own way. */
async function customKey(
  { gate }: Call,
  key: NonNullable<HandlerOptions['key']>,
  request: Request,
  body: Bytes,
): Promise<Bytes | Reason> {
  try {
    const text = await key(request, body)
    if (text === null) return 'key_bypass'
    return typeof text === 'string' ? encode(JSON.stringify(text)) : 'key_failed'
  } catch (error) {
    gate.onError(error, 'key')
    return 'key_failed'
  }
}
