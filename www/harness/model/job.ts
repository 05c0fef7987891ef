import type { FreshAnswer } from '../answer/fresh-answer.ts'
import { passOn } from '../body/pass-on.ts'
import { bodyOf } from '../body/shared-buffer.ts'
import { type Bytes, randomBytes } from '../bytes.ts'
import type { Block } from '../call/block.ts'
import type { Call, GateState, Policy } from '../call/call.ts'
import type { Reader } from '../call/reader.ts'
import { cacheStatusOf, judgeHeaders } from '../http/cache-headers.ts'
import { decodedBody } from '../http/encoding.ts'
import { linesOf } from '../http/fields.ts'
import { rebuilt } from '../http/forward.ts'
import { ENTRY } from '../http/gate-headers.ts'
import { pack, unpack } from '../http/replay.ts'
import { requestIdOf } from '../http/request-id.ts'
import type { Hit, Lookup } from '../lookup/lookup.ts'
import type { Bypass, Question } from '../lookup/question.ts'
import type { Job } from '../pipeline.ts'
import type { Matching } from '../route.ts'
import { SourceAccumulator } from '../sources/accumulator.ts'
import { checkSources } from '../sources/check.ts'
import { refusalNote } from '../sources/notes.ts'
import { type Joined, type Recipient, tell, tellGiven } from '../sources/recipients.ts'
import type { Context, Decision, ModelFetchOptions, WorkerContext } from '../types.ts'
import {
  type Framing,
  type ModelReply,
  type Refusal,
  type Route,
  rules,
  type Source,
  type Wanted,
} from '../wasm/rules.ts'
import { eventByEvent } from './events.ts'
import { OuterAnswers } from './outer.ts'
import { refusal, statusOf } from './refusal.ts'
import { ModelRequest } from './request.ts'

const SEED_BYTES = 16
const OPENING_BRACKET = 0x5b
/** The most of a path that a decision shows. */
const ROUTE_LENGTH = 200

type ModelSettings = ModelFetchOptions & Matching & { reader: Reader; policy: Policy }

/** One call to a model's API, as a job for the pipeline. */
export class ModelJob implements Job<Response, Response> {
  readonly name = 'modelFetch'
  readonly requireReceipt = false
  readonly env: unknown
  readonly client: ModelRequest
  readonly ctx: WorkerContext | undefined
  readonly route: Route
  readonly policy: Policy
  readonly #gate: GateState
  readonly #settings: ModelSettings
  /** The option `sources`, copied when the call was made. A tool may add to the caller's list while the call runs. */
  readonly #given: unknown[]
  #sources: Source[] = []
  #outer = new OuterAnswers()
  /** What the prompt asks of its reply. A reply from the cache was held to that when it was stored. */
  #wanted: Wanted = {}
  #status: number | undefined

  constructor(gate: GateState, settings: ModelSettings, input: RequestInfo | URL, init: RequestInit | undefined) {
    this.env = settings.env
    this.client = new ModelRequest(input, init)
    this.ctx = this.client.ctx
    this.route = settings.route
    this.policy = settings.policy
    this.#gate = gate
    this.#settings = settings
    this.#given = [...(settings.sources ?? [])]
    this.client.signal?.throwIfAborted()
  }

  identify(): Reader {
    return this.#settings.reader
  }

  async question(call: Call, { answers }: Joined): Promise<Question | Bypass> {
    this.#outer = new OuterAnswers(answers)
    const question = await this.client.question(call, this.#settings)
    if (question.kind === 'bypass') return question

    return this.#outer.restrict({
      ...question,
      sources: this.#given,
      regenerate: question.regenerate || this.#settings.refresh === true,
    })
  }

  onJoin(_joined: Joined, recipients: Recipient[]): void {
    this.#outer.recipients = recipients
  }

  async check(call: Call): Promise<Block | undefined> {
    if (this.#given.length === 0) return undefined
    const sources = new SourceAccumulator({ checkFresh: true }, () => {})
    tellGiven([sources], { used: this.#given })
    this.#sources = sources.receipt.used
    const block = await checkSources(call, sources)
    if (!block || this.#gate.shadow) this.#outer.tellSources(this.#sources, !block)
    return block
  }

  replay(hit: Hit): (() => Response) | undefined {
    const { headers, bytes } = unpack(hit)
    const answer = rules.renewIds(bytes, randomBytes(SEED_BYTES))
    const body = answer && bodyOf({ entryId: hit.entryId, answer }, this.#gate.budget)
    if (!body) return undefined
    this.#status = 200
    if (!this.#outer.hasAny) return () => new Response(body, { headers })

    const { framing } = judgeHeaders(new Headers(headers))
    const onEnd = (read: Bytes): void => {
      const reply = this.#judge(framing, read, read.length < answer.length)
      // A hit on the outer answer will save the tokens that this reply once took.
      this.#outer.callEnds('reason' in reply ? reply : { ...reply, usage: { ...hit.cost } })
    }
    this.#outer.tellReply(hit.generationKey, hit.receipt.terms ?? {})
    this.#outer.callBegins()
    // Without events, Gemini streams an array.
    const isEvents = framing === 'events'
    if (!isEvents && answer[0] !== OPENING_BRACKET) {
      onEnd(answer)
      return () => new Response(body, { headers })
    }
    if (body instanceof ReadableStream) body.cancel()
    return () => new Response(eventByEvent(answer, isEvents, this.client.signal, onEnd), { headers })
  }

  async make(answer: FreshAnswer, _context: Context, lookup: Lookup): Promise<Response> {
    const generationKey = lookup.kind === 'miss' ? lookup.read?.keys.questionGeneration : undefined
    if (this.client.isJudged) {
      this.#outer.tellReply(generationKey, { private: this.policy.share === 'principal' })
      this.#outer.callBegins()
    }
    const { wanted, hasEarlierItem } = rules.readSentPrompt(this.client.body, this.#outer.itemIds)
    this.#wanted = wanted
    // The provider's earlier turns bring sources that no receipt lists.
    if (lookup.kind === 'bypass' && (lookup.reason === 'server_history' || hasEarlierItem))
      this.#outer.callFails({ ...lookup, reason: 'server_history' })
    try {
      return await answer.call.report.part('origin', async () => this.client.send(this.#settings.fetch ?? fetch))
    } catch (error) {
      this.#outer.callFails({ reason: 'origin_failed' })
      throw error
    }
  }

  async deliver(answer: FreshAnswer, response: Response): Promise<Response> {
    this.#status = response.status
    const headers = new Headers(response.headers)
    // node-fetch gives a stream of Node's.
    const isReadable = this.client.isJudged && typeof response.body?.getReader === 'function'
    const body = isReadable && response.status === 200 && (await decodedBody(response, headers))
    if (!body) {
      const reason = response.status === 200 ? 'encoded' : 'status'
      if (this.client.isJudged || !response.ok) this.#outer.callFails({ reason })
      await answer.end(reason)
      return response
    }
    const { framing, storable } = rules.judgeResponse(
      { status: response.status, headers: linesOf(headers) },
      this.route,
    )
    if (!this.#gate.shadow) headers.append('cache-status', cacheStatusOf(answer))
    const entryId = !this.#gate.shadow && answer.entryId
    if (entryId) headers.set(ENTRY, entryId)

    let stored: Bytes | undefined
    const passed = passOn(answer, {
      chunks: body.getReader(),
      sourcesDue: 'by_its_end',
      afterHangUp: 'store',
      hasBackground: this.ctx !== undefined,
      onJudged: this.#outer.hasAny ? (flaw) => flaw && this.#outer.callEnds(flaw) : undefined,
      onBreak: (error) => this.client.signal?.aborted || this.#gate.onError(error, 'origin'),
      judge: (copy, hungUp) => {
        const reply = storable ? this.#judge(framing, copy, hungUp) : ({ reason: 'encoded' } as const)
        this.#outer.callEnds(reply)
        if ('reason' in reply) return reply
        answer.usage = reply.usage
        stored = reply.stored
        return reply.refusal ?? {}
      },
      pack() {
        const pieces = pack(storable?.ownHeaders ?? [], stored as Bytes)
        return { own: pieces, shared: pieces }
      },
    })
    return rebuilt({ response, headers }, passed)
  }

  refuse({ reason }: Block, _answer?: FreshAnswer, made?: Response): Response {
    made?.body?.cancel().catch(() => {})
    tell(this.#outer.recipients, refusalNote('nested_failed'))
    this.client.signal?.throwIfAborted()
    return refusal(reason)
  }

  finish(): void {
    this.client.giveBack()
  }

  describe({ outcome, reason }: Decision): Partial<Decision> {
    const status = this.#status ?? (outcome === 'blocked' ? statusOf(reason) : undefined)
    const requestId = requestIdOf(this.client.headers)
    return {
      route: this.client.url.pathname.slice(0, ROUTE_LENGTH),
      sourceIds: [...new Set(this.#sources.map(([id]) => id))],
      ...(status && { status }),
      ...(requestId && { requestId }),
    }
  }

  #judge(framing: Framing, body: Bytes, hungUp: boolean): ModelReply | Refusal {
    try {
      const call = { path: this.client.url.pathname, framing, wanted: this.#wanted, hungUp }
      return rules.judgeReply(call, body, this.route)
    } catch {
      return { reason: 'rules_failed' }
    }
  }
}
