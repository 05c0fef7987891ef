import { type Bytes, encode } from '../bytes.ts'
import type { Call } from '../call/call.ts'
import { headOf } from '../http/fields.ts'
import { forOrigin, type ReadBody, readBody } from '../http/request-body.ts'
import { type Bypass, judgeQuestion, type Question } from '../lookup/question.ts'
import type { Matching } from '../route.ts'
import type { WorkerContext } from '../types.ts'

/** In `init`, what the proxy knows of a request that it was sent. No user can give it. */
export const PROXIED = Symbol.for('mayread.proxied')

/** `url` is the provider's URL. The request's own URL is that of the proxy. */
type Init = RequestInit & { [PROXIED]?: { url: string; ctx: WorkerContext | undefined } }

/**
 * The arguments of one call of `fetch`. They go to the provider as they came, unless a body has to be read from a
 * `Request`.
 */
export class ModelRequest {
  readonly url: URL
  readonly headers: Headers
  readonly signal: AbortSignal | undefined
  readonly ctx: WorkerContext | undefined
  /** Whether it goes to an endpoint whose replies the gate can judge. */
  isJudged = false
  /** Empty unless it has been read. */
  body: Bytes = new Uint8Array()
  readonly #input: RequestInfo | URL
  readonly #init: RequestInit | undefined
  readonly #request: Request | undefined
  #read: ReadBody = {}

  constructor(input: RequestInfo | URL, init: Init | undefined) {
    const request = typeof input === 'object' && 'url' in input ? input : undefined
    this.url = new URL(init?.[PROXIED]?.url ?? request?.url ?? String(input), globalThis.location?.href)
    this.headers = new Headers(init?.headers ?? request?.headers)
    this.signal = init?.signal ?? request?.signal
    this.ctx = init?.[PROXIED]?.ctx
    this.#input = input
    this.#init = init
    this.#request = request
  }

  async question(call: Call, matching: Matching): Promise<Question | Bypass> {
    const method = (this.#init?.method ?? this.#request?.method ?? 'GET').toUpperCase()
    const asked = { request: headOf({ method, url: this.url.href, headers: this.headers }, true) }
    const given = this.#init?.body
    // The SDKs send a string, which is far quicker to take as it is than through a `Request`.
    let body = typeof given === 'string' ? encode(given) : given instanceof Uint8Array ? (given as Bytes) : undefined
    const isTooLong = (body?.length ?? 0) > call.gate.requestBytes
    let question = judgeQuestion(call, matching, asked, isTooLong ? undefined : body)
    if (question.kind === 'unread' && !given && this.#request) {
      const read = await readBody(this.#request, call.gate)
      this.#read = read
      body = read.bypass ? undefined : (read.body as Bytes)
      question = read.bypass ?? judgeQuestion(call, matching, asked, body)
    }
    this.isJudged = question.kind !== 'bypass' || question.reason !== 'other_endpoint'
    if (body && !isTooLong && this.isJudged) this.body = body
    return question.kind === 'unread'
      ? { kind: 'bypass', reason: isTooLong ? 'request_too_large' : 'encoded' }
      : question
  }

  send(provider: typeof fetch): Promise<Response> {
    const { body } = this.#read
    return provider(this.#request && body ? forOrigin(this.#request, body) : this.#input, this.#init)
  }

  giveBack(): void {
    this.#read.giveBack?.()
    this.body = new Uint8Array()
  }
}
