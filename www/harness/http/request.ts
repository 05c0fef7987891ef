import { SHORT_BYTES } from '../body/recorder.ts'
import { type Bytes, encode } from '../bytes.ts'
import type { Call } from '../call/call.ts'
import { type Bypass, judgeQuestion, type Question } from '../lookup/question.ts'
import type { Matching } from '../route.ts'
import type { HandlerOptions, Reason } from '../types.ts'
import { formOf, headOf } from './fields.ts'
import { credentialHeaders } from './gate-headers.ts'
import { declaredLength, type ReadBody, readBody } from './request-body.ts'

export interface RouteSettings extends Matching, Pick<HandlerOptions, 'key' | 'onHit' | 'receipt' | 'requireReceipt'> {
  cacheIf: ((body: Bytes) => boolean) | undefined
}

/** The proxy's option for a test of the body. Unlike `key`, it leaves the key to the rules. */
export const CACHE_IF = Symbol.for('mayread.cacheIf')

/** A request whose body may have been read. */
export interface Incoming extends ReadBody {
  question: Question | Bypass
}

const NO_BODY: Bytes = new Uint8Array()

export async function readRequest(call: Call, request: Request, settings: RouteSettings): Promise<Incoming> {
  const [{ method }, declared] = [request, declaredLength(request)]
  // workerd gives even a GET a body, if it declares one. Asking a POST for its stream would slow its reading.
  const hasBody = method === 'POST' || (declared !== 0 && Boolean(request.body))
  const asked = { request: headOf(request, hasBody, credentialHeaders.get(request)) }
  // Judge the method, URL and headers first. If those already mean a bypass, the body is passed on unread, and `key`
  // and `cacheIf` never see it. A short request with neither function is judged once, with its body, to save a call to
  // the rules.
  const isShort = !hasBody || (method === 'POST' && declared <= Math.min(SHORT_BYTES, call.gate.requestBytes))
  const early = !isShort || settings.key || settings.cacheIf ? judgeQuestion(call, settings, asked) : undefined
  if (early?.kind === 'bypass') return { question: early }

  const read: ReadBody = hasBody ? await readBody(request, call.gate, declared) : {}
  const result = (question: Question | Bypass): Incoming => ({ body: read.body, giveBack: read.giveBack, question })
  if (read.bypass) return result(read.bypass)
  const body = (read.body ?? NO_BODY) as Bytes
  if (settings.cacheIf?.(body) === false) return result({ kind: 'bypass', reason: 'key_bypass' })
  const key = settings.key && (await customKey(call, settings.key, request, body))
  if (typeof key === 'string') return result({ kind: 'bypass', reason: key })

  const question = judgeQuestion(call, settings, key ? { ...asked, key } : asked, body)
  if (question.kind !== 'unread') return result(question)
  const form = await formOf(body, request.headers.get('content-type') ?? '')
  return result(judgeQuestion(call, settings, { ...asked, form }, body) as Question | Bypass)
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
