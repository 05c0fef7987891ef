import type { FreshAnswer } from '../answer/fresh-answer.ts'
import type { Block } from '../call/block.ts'
import type { Call, GateState } from '../call/call.ts'
import { type Reader, readerOf } from '../call/reader.ts'
import type { Report } from '../decisions/report.ts'
import type { Hit } from '../lookup/lookup.ts'
import type { Bypass, Question } from '../lookup/question.ts'
import { optionError } from '../options.ts'
import type { Job } from '../pipeline.ts'
import type { Awaitable, Context, Decision, Part, Principal, WorkerContext } from '../types.ts'
import { type Route, rules } from '../wasm/rules.ts'
import { cacheStatusOf } from './cache-headers.ts'
import { decodedBody } from './encoding.ts'
import { linesOf } from './fields.ts'
import { forward } from './forward.ts'
import { withoutGateHeaders } from './gate-headers.ts'
import type { Exchange } from './mount.ts'
import { isInOnePiece } from './one-piece.ts'
import type { OriginResponse } from './origin.ts'
import { causeOf, isResponse, refusal, statusOf } from './problem.ts'
import { takeReceipt } from './receipt/take.ts'
import { replay, replayThrough } from './replay.ts'
import { type Incoming, type RouteSettings, readRequest } from './request.ts'
import { forOrigin } from './request-body.ts'
import { requestIdOf } from './request-id.ts'

/** The most of a path that a decision shows. */
const ROUTE_LENGTH = 200

/**
 * An HTTP request as a job for the pipeline. `request.ts` reads it, and `replay.ts` sends a hit. On a miss, `receipt/`
 * takes the origin's receipt, and `forward.ts` passes its response on.
 */
export class HttpJob implements Job<OriginResponse, Response> {
  readonly env: unknown
  readonly client: Request
  readonly ctx: WorkerContext | undefined
  readonly route: Route
  readonly requireReceipt: boolean
  readonly #gate: GateState
  readonly #settings: RouteSettings
  readonly #exchange: Exchange
  #request: Request
  #incoming: Incoming | undefined
  /** Of a response that `identify` or the origin made, once it is certain to be sent. */
  #status: number | undefined

  constructor(gate: GateState, settings: RouteSettings, exchange: Exchange) {
    const { request, env, ctx } = exchange
    this.env = env
    this.client = request
    this.ctx = isWorkerContext(ctx) ? ctx : undefined
    this.requireReceipt = settings.requireReceipt ?? false
    this.#gate = gate
    this.route = settings.route
    this.#settings = settings
    this.#exchange = exchange
    this.#request = request
  }

  async identify(report: Report): Promise<Reader | Block> {
    const { identify, env } = this.#exchange
    let identity: Principal | Response | null
    try {
      this.#request = withoutGateHeaders(this.#request)
      identity = await report.part('identify', () => identify(this.#request, { env }))
      if (isResponse(identity)) {
        this.#status = identity.status
        return { reason: 'identify_refused', response: this.#reportCause(identity, 'identify', report) }
      }
    } catch (error) {
      this.#gate.onError(error, 'identify')
      return { reason: 'identify_failed', error }
    }
    if (identity === null || identity === undefined) return { reason: 'unidentified' }
    const reader = readerOf(identity)
    if ('reason' in reader) this.#gate.onError(reader.error, 'identify')
    if ('reason' in reader || !this.#request.bodyUsed) return reader
    const error = optionError('handler', 'the body has been read; read it from request.clone()')
    return { reason: 'identify_failed', error }
  }

  async question(call: Call): Promise<Question | Bypass> {
    this.#incoming = await readRequest(call, this.#request, this.#settings)
    return this.#incoming.question
  }

  replay(hit: Hit, { reader: { principal } }: Call): (() => Awaitable<Response>) | undefined {
    const { onHit } = this.#settings
    const response = replay(hit, this.#gate.budget)
    if (!response || !onHit) return response && (() => response)
    const io = { request: forOrigin(this.#request, this.#incoming?.body), principal, env: this.env }
    return () =>
      replayThrough(hit, response, async (shown) => onHit(shown, io)).catch((error: unknown) => {
        this.#gate.onError(error, 'onHit')
        throw error
      })
  }

  async make(answer: FreshAnswer, context: Context): Promise<OriginResponse> {
    const { origin } = this.#exchange
    const request = forOrigin(this.#request, this.#incoming?.body)
    const response = await answer.call.report.part('origin', async () => origin(request, { ...context, ctx: this.ctx }))
    const headers = new Headers(response.headers)
    const wasInOnePiece = await isInOnePiece(response, this.#gate.answerBytes)
    const body = (await decodedBody(response, headers))?.getReader() ?? null
    const verdict = rules.judgeResponse({ status: response.status, headers: linesOf(headers) }, this.route)
    this.#reportCause(response, 'origin', answer.call.report)
    const isGet = request.method === 'GET'
    const made = {
      response,
      headers,
      body,
      verdict,
      isInOnePiece: wasInOnePiece,
      isGet,
      namesSourcesLate: false,
    }
    await takeReceipt(answer, made, this.#settings)
    return made
  }

  deliver(answer: FreshAnswer, made: OriginResponse): Promise<Response> {
    this.#status = made.response.status
    return forward(answer, made, this.route, this.ctx !== undefined)
  }

  refuse(block: Block, answer?: FreshAnswer, made?: OriginResponse): Response {
    made?.body?.cancel().catch(() => {})
    return block.response ?? refusal(block.reason, answer && cacheStatusOf(answer))
  }

  /** An answer may stream for minutes, and needs the request's body no more. */
  finish(): void {
    this.#incoming?.giveBack?.()
    this.#incoming = undefined
  }

  describe({ outcome, reason, shadow }: Decision): Pick<Decision, 'route' | 'status' | 'requestId'> {
    const route = new URL(this.client.url).pathname.slice(0, ROUTE_LENGTH)
    const own = outcome === 'blocked' ? statusOf(reason) : outcome === 'hit' && !shadow ? 200 : undefined
    const status = this.#status ?? own
    const requestId = requestIdOf(this.client.headers)
    return { route, ...(status && { status }), ...(requestId && { requestId }) }
  }

  /** A part may give a response in place of throwing, and say why on it. */
  #reportCause(response: Response, part: Part, report: Report): Response {
    const cause = causeOf(response)
    if (cause && !this.client.signal.aborted) {
      this.#gate.onError(cause.error, part)
      report.write({ detail: cause.detail })
    }
    return response
  }
}

function isWorkerContext(ctx: unknown): ctx is WorkerContext {
  return typeof (ctx as WorkerContext | undefined)?.waitUntil === 'function'
}
