import { BodyRecorder, SHORT_BYTES } from '../body/recorder.ts'
import type { Bytes } from '../bytes.ts'
import type { GateState } from '../call/call.ts'
import type { Bypass } from '../lookup/question.ts'
import { copyOf, following } from './copy.ts'

/**
 * A long body is read in one call, with its declared length reserved in advance, only if the budget's use stays within
 * this fraction. Otherwise it is counted chunk by chunk.
 */
const SHARE_AHEAD = 0.25

export interface ReadBody {
  /** What to give to the origin, as the request's own body is used up. It is whole unless there is a `bypass`. */
  body?: Bytes | BodyRecorder | undefined
  bypass?: Bypass
  /** Gives back the memory that the body is counted for. */
  giveBack?: (() => void) | undefined
}

/** The whole body, or a bypass if it breaks off, exceeds the limit or finds no memory. */
export async function readBody(
  request: Request,
  gate: GateState,
  declared = declaredLength(request),
): Promise<ReadBody> {
  const { requestBytes: limit, budget } = gate
  if (declared > limit) return bypassed('request_too_large')
  // The origin needs these bytes, so evicting the claim frees nothing. The budget just stops counting them.
  const claim = { evict() {} }
  const giveBack = (): void => budget.set(claim, 0)
  const counted = (body: Bytes): ReadBody => {
    budget.set(claim, body.length > SHORT_BYTES ? body.length : 0)
    return { body, giveBack }
  }
  // The server holds a body to its declared length, and `arrayBuffer` is far faster than reading a stream.
  // In Firefox a request has no `body`, and that is the one way to read it.
  if (declared <= SHORT_BYTES || budget.has(declared, undefined, SHARE_AHEAD) || !request.body) {
    if (declared > SHORT_BYTES) budget.set(claim, declared)
    try {
      const body = new Uint8Array(await request.arrayBuffer())
      return body.length > limit ? { ...bypassed('request_too_large'), ...counted(body) } : counted(body)
    } catch (error) {
      giveBack()
      const broken = new ReadableStream({ start: (controller) => controller.error(error) })
      return bypassed('aborted', new BodyRecorder(broken.getReader(), limit))
    }
  }
  const recorder = new BodyRecorder(request.body.getReader(), limit, { budget, isRequest: true })
  const end = await recorder.ended
  if (end === 'whole') {
    recorder.giveBack()
    return counted(recorder.bytes)
  }
  recorder.dropCopy()
  return bypassed(end === 'too_large' ? 'request_too_large' : end === 'no_room' ? 'buffer_full' : 'aborted', recorder)
}

/** NaN if it declares none. */
export const declaredLength = ({ headers }: Request): number => Number(headers.get('content-length') ?? Number.NaN)

const bypassed = (reason: Bypass['reason'], body?: BodyRecorder): ReadBody => ({
  bypass: { kind: 'bypass', reason },
  body,
  giveBack: () => body?.giveBack(),
})

export function forOrigin(request: Request, body: ReadBody['body']): Request {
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
