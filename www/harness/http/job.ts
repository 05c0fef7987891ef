import type { Bytes } from '../bytes.ts'
import type { Block } from '../gate/block.ts'
import type { Call } from '../gate/call.ts'
import type { Draft } from '../gate/draft.ts'
import type { Bypass, Question } from '../gate/lookup.ts'
import type { Job } from '../gate/pipeline.ts'
import { admitReader, type Reader } from '../gate/reader.ts'
import { optionError } from '../options.ts'
import type { Context, Principal, WorkerContext } from '../types.ts'
import { forward, type Made } from './forward.ts'
import { withoutGateHeaders } from './gate-headers.ts'
import type { Exchange } from './mount.ts'
import { refusal } from './problem.ts'
import { replay } from './replay.ts'
import { forOrigin, type Incoming, type RouteSettings, readRequest } from './request.ts'
import { cacheStatus, takeReceipt } from './response-headers.ts'

/** An HTTP request as a job for the pipeline. */
export class HttpJob implements Job<Made, Response> {
  readonly env: unknown
  readonly client: Request
  readonly ctx: WorkerContext | undefined
  readonly mostlyApart = true
  readonly #route: RouteSettings
  readonly #exchange: Exchange
  readonly #request: Request
  #incoming: Incoming | undefined

  constructor(route: RouteSettings, exchange: Exchange) {
    const { request, env, ctx } = exchange
    this.env = env
    this.client = request
    this.ctx = isWorkerContext(ctx) ? ctx : undefined
    this.#route = route
    this.#exchange = exchange
    this.#request = withoutGateHeaders(request)
  }

  async identify(): Promise<Reader | Block> {
    const { identify, env } = this.#exchange
    let identity: Principal | Response | null
    try {
      identity = await identify(this.#request, { env })
      if (isResponse(identity)) return { reason: 'identify_refused', response: identity }
    } catch (error) {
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

  replay(answer: Bytes): Response {
    return replay(answer)
  }

  async make({ recipients }: Draft, context: Context): Promise<Made> {
    const { origin } = this.#exchange
    const response = await origin(forOrigin(this.#request, this.#incoming?.body), { ...context, ctx: this.ctx })
    const headers = new Headers(response.headers)
    takeReceipt(headers, recipients)
    return { response, headers }
  }

  deliver(draft: Draft, made: Made): Promise<Response> {
    return forward(draft, made, this.#route, this.ctx !== undefined)
  }

  refuse(block: Block, draft?: Draft, made?: Made): Response {
    made?.response.body?.cancel().catch(() => {})
    return block.response ?? refusal(block.reason, draft && cacheStatus(draft))
  }
}

/** Not `instanceof`: some Node servers replace the global class with one of their own. */
function isResponse(value: unknown): value is Response {
  try {
    return Object.prototype.toString.call(value) === '[object Response]'
  } catch {
    // A proxy that cannot be read is a malformed principal.
    return false
  }
}

function isWorkerContext(ctx: unknown): ctx is WorkerContext {
  return typeof (ctx as WorkerContext | undefined)?.waitUntil === 'function'
}
