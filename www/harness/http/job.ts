import type { Bytes } from '../bytes.ts'
import type { Block } from '../gate/block.ts'
import type { Call, GateState } from '../gate/call.ts'
import type { Draft } from '../gate/draft.ts'
import type { Bypass, Question } from '../gate/lookup.ts'
import type { Job } from '../gate/pipeline.ts'
import { admitReader, type Reader } from '../gate/reader.ts'
import { optionError } from '../options.ts'
import type { Context, Part, Principal, WorkerContext } from '../types.ts'
import { forward, type Made } from './forward.ts'
import { withoutGateHeaders } from './gate-headers.ts'
import type { Exchange } from './mount.ts'
import { causeOf, isResponse, refusal } from './problem.ts'
import { replay, replayThrough } from './replay.ts'
import { forOrigin, type Incoming, type RouteSettings, readRequest } from './request.ts'
import { cacheStatus, takeReceipt } from './response-headers.ts'

/** An HTTP request as a job for the pipeline. */
export class HttpJob implements Job<Made, Response> {
  readonly env: unknown
  readonly client: Request
  readonly ctx: WorkerContext | undefined
  readonly mostlyApart = true
  readonly #gate: GateState
  readonly #route: RouteSettings
  readonly #exchange: Exchange
  #request: Request
  #incoming: Incoming | undefined

  constructor(gate: GateState, route: RouteSettings, exchange: Exchange) {
    const { request, env, ctx } = exchange
    this.env = env
    this.client = request
    this.ctx = isWorkerContext(ctx) ? ctx : undefined
    this.#gate = gate
    this.#route = route
    this.#exchange = exchange
    this.#request = request
  }

  async identify(): Promise<Reader | Block> {
    const { identify, env } = this.#exchange
    let identity: Principal | Response | null
    try {
      this.#request = withoutGateHeaders(this.#request)
      identity = await identify(this.#request, { env })
      if (isResponse(identity)) return { reason: 'identify_refused', response: this.#heed(identity, 'identify') }
    } catch (error) {
      this.#gate.onError(error, 'identify')
      return { reason: 'identify_failed', error }
    }
    if (identity === null || identity === undefined) return { reason: 'unidentified' }
    const reader = admitReader(identity)
    if ('reason' in reader || !this.#request.bodyUsed) return reader
    const error = optionError('handler', 'the body has been read; read it from request.clone()')
    return { reason: 'identify_failed', error }
  }

  async question(call: Call): Promise<Question | Bypass> {
    this.#incoming = await readRequest(call, this.#request, this.#route)
    return this.#incoming.question
  }

  replay(answer: Bytes, { reader: { principal } }: Call): Response | Promise<Response> {
    const { onHit } = this.#route
    if (!onHit) return replay(answer)
    const io = { request: forOrigin(this.#request, this.#incoming?.body), principal, env: this.env }
    return replayThrough(answer, async (response) => onHit(response, io)).catch((error: unknown) => {
      this.#gate.onError(error, 'onHit')
      throw error
    })
  }

  async make({ recipients }: Draft, context: Context): Promise<Made> {
    const { origin } = this.#exchange
    const response = await origin(forOrigin(this.#request, this.#incoming?.body), { ...context, ctx: this.ctx })
    const headers = new Headers(response.headers)
    takeReceipt(headers, recipients)
    return { response: this.#heed(response, 'origin'), headers }
  }

  deliver(draft: Draft, made: Made): Promise<Response> {
    return forward(draft, made, this.#route, this.ctx !== undefined)
  }

  refuse(block: Block, draft?: Draft, made?: Made): Response {
    made?.response.body?.cancel().catch(() => {})
    return block.response ?? refusal(block.reason, draft && cacheStatus(draft))
  }

  #heed(response: Response, part: Part): Response {
    const error = causeOf(response)
    if (error && !this.client.signal.aborted) this.#gate.onError(error, part)
    return response
  }
}

function isWorkerContext(ctx: unknown): ctx is WorkerContext {
  return typeof (ctx as WorkerContext | undefined)?.waitUntil === 'function'
}
