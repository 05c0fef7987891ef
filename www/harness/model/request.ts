import { type Bytes, encode } from '../bytes.ts'
import type { Call } from '../call/call.ts'
import { entriesAsJson } from '../http/fields.ts'
import { counted, forOrigin, type Incoming, readBody } from '../http/request.ts'
import { type Bypass, type Matching, type Question, questionOf } from '../lookup/question.ts'
import type { WorkerContext } from '../types.ts'
import { rules } from '../wasm/rules.ts'

/** In `init`, what the proxy knows of a request that it was sent. No user can give it. */
export const PROXIED = Symbol.for('mayread.proxied')

/** `url` is the provider's, where the request's own is the proxy's. */
type Init = RequestInit & { [PROXIED]?: { url: string; ctx: WorkerContext | undefined } }

/** The arguments of one call of `fetch`. They go to the provider as they came, unless a body has to be read from a `Request`. */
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
  #read: Pick<Incoming, 'body' | 'giveBack'> = {}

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
    const { href: url, search, searchParams } = this.url
    const method = (this.#init?.method ?? this.#request?.method ?? 'GET').toUpperCase()
    const query = search && entriesAsJson(searchParams)
    const request = { method, url, hasBody: true, headers: [...this.headers], credential: undefined, query }
    const verdict = rules.judgeRequest(request, matching.route)
    call.report.route = verdict.route
    this.isJudged = !('refusal' in verdict && verdict.refusal.reason === 'other_endpoint')
    if ('refusal' in verdict) return { kind: 'bypass', ...verdict.refusal }
    const body = await this.#body(call)
    if ('kind' in body) return body
    if (body.length > call.gate.requestBytes) return { kind: 'bypass', reason: 'request_too_large' }
    this.body = body
    return questionOf({ url, query, body }, matching, { ...verdict, request })
  }

  send(provider: typeof fetch): Promise<Response> {
    const { body } = this.#read
    return provider(this.#request && body ? forOrigin(this.#request, body) : this.#input, this.#init)
  }

  giveBack(): void {
    this.#read.giveBack?.()
    this.body = new Uint8Array()
  }

  /** The SDKs send a string, which is far quicker to take as it is than through a `Request`. */
  async #body({ gate }: Call): Promise<Bytes | Bypass> {
    const given = this.#init?.body
    if (typeof given === 'string') return encode(given)
    if (given instanceof Uint8Array) return given as Bytes
    if (given || !this.#request) return { kind: 'bypass', reason: 'encoded' }
    const body = await readBody(this.#request, this.#request.headers.get('content-length'), gate)
    this.#read = 'question' in body ? body : counted(body, gate)
    return 'question' in body ? (body.question as Bypass) : body
  }
}
