// Compiled, never run. A type that decayed to `any` would leave an expected error unused, which is an error.
import {
  type Context,
  createGate,
  type Decision,
  type GateOptions,
  MayreadError,
  proxyTo,
  type Reason,
  type Store,
} from 'mayread'
import { authzen } from 'mayread/authzen'
import { cacheKey, type Scope } from 'mayread/core'
import { type BearerOptions, bearer } from 'mayread/jwt'

interface Env {
  ENGINE_TOKEN: string
}

const reasons: Reason[] = []
const gate = createGate<Env>({
  authorize: authzen({ url: 'https://engine.example', token: ({ env }) => env.ENGINE_TOKEN }),
  onDecision: (decision: Decision) => reasons.push(decision.reason),
})
const identify = bearer({ jwksUrl: 'https://login.example/keys', issuer: 'i', audience: 'a', tenantClaim: 'org' })

export const remote = gate.handler(proxyTo('https://origin.example'), { identify })
export const local: (request: Request) => Promise<Response> = gate.handler(
  async (_request, { filter }) => {
    const matches = await filter([{ documentId: 'a', score: 1 }], { id: (match) => match.documentId, limit: 5 })
    return Response.json(matches.map(({ score }) => score.toFixed()))
  },
  { identify },
)

const length = gate.wrap('length', (question: string) => question.length)
export const value: number = (await length({ tenantId: 'acme', principalId: 'ann' }, 'q')).value
const words = gate.stream('words', async function* (question: string, { signal }) {
  if (!signal.aborted) yield { text: question }
})
for await (const { text } of (await words({ tenantId: 'acme', principalId: 'ann' }, 'q')).chunks) text.trim()
const counts = gate.stream('counts', async (_: null) => new ReadableStream<number>())
export const numbers: ReadableStream<number> = (await counts({ tenantId: 'acme', principalId: 'ann' }, null)).chunks
export const forModel: typeof fetch = gate.modelFetch(
  { tenantId: 'acme', principalId: 'ann' },
  { sources: new Set(['a']) },
)
export const isOutage = (error: unknown) => error instanceof MayreadError && error.code === 'authorizer_failed'

declare const scope: Scope
// @ts-expect-error: not a reason
reasons.push('unheard_of')
// @ts-expect-error: not a way of sharing
createGate({ authorize: () => [], share: 'everyone' })
// @ts-expect-error: a route needs `identify`
gate.handler(() => new Response(), {})
// @ts-expect-error: a misspelt field
cacheKey({ ...scope, group: [] }, 'q')
// @ts-expect-error: a token needs an audience
bearer({ jwksUrl: 'https://login.example/keys', issuer: 'i', tenantClaim: 'org' })

declare const principal: { tenantId: string; principalId: string }
// @ts-expect-error: a number is no id
gate.filter(principal, [1, 2])
// @ts-expect-error: nor is a bigint
gate.filter(principal, [1n], { limit: 1 })
// @ts-expect-error: nor may `id` give one
gate.filter(principal, [{ id: 1 }], { id: (row) => row.id })
// @ts-expect-error: nor in a context
gate.wrap('numbers', (_: null, { filter }) => filter([1, 2]))
// @ts-expect-error: a misspelt option
gate.filter(principal, ['a'], { limt: 1 })
export const converted: number[] = await gate.filter(principal, [1, 2], { id: (key) => key.toFixed() })
export const generic = <Row>(rows: Row[]): Promise<Row[]> => gate.filter(principal, rows, { id: String })
export const bound: Context['filter'] = (candidates, options) => gate.filter(principal, candidates, options)

// @ts-expect-error: objects need `id`
gate.filter(principal, [{ id: 'a' }])
// What is not JSON is delivered uncached.
gate.wrap('rows', async (_: Set<string>) => ({ rows: [{ createdAt: new Date() }] }))
gate.stream('bytes', (_: string) => new ReadableStream<Uint8Array>())
// @ts-expect-error: a string has no chunks
gate.stream('text', (text: string) => text)
// @ts-expect-error: a store needs a secret
createGate({ authorize: () => [], store })
// @ts-expect-error: a verdict is no id
createGate({ authorize: (_, ids) => ids.map(() => true) })
// @ts-expect-error: a token needs keys
bearer({ issuer: 'i', audience: 'a', tenantClaim: 'org' })
// @ts-expect-error: and a tenant
bearer({ jwksUrl: 'https://login.example/keys', issuer: 'i', audience: 'a' })
// @ts-expect-error: but not two
bearer({ jwksUrl: 'https://login.example/keys', issuer: 'i', audience: 'a', tenant: 'acme', tenantClaim: 'org' })
// @ts-expect-error: the names of tools, not the tools
gate.handler(() => new Response(), { identify, tools: { search: {} } })

// @ts-expect-error: a function has no headers
gate.wrap('headers', (text: string) => text, { keepHeaders: ['x-sources'] })
export const agent = gate.wrap('agent', (text: string) => text, { ignore: ['id'], tools: ['search'] })
export const advised = createGate({ authorize: () => [], onAdvice: (message) => message.trim() }).handler(
  (_, { complete }) => new Response(new ReadableStream({ pull: complete })),
  { identify, keepHeaders: ['x-sources'] },
)

declare const store: Store
declare const settings: GateOptions
declare const tokens: BearerOptions
type Json = string | number | boolean | null | Json[] | { [key: string]: Json }
interface Answer {
  text: string | URL
  score?: number
  more: Record<string, unknown>
  parts: readonly Answer[]
}
export const gates = [
  createGate({ authorize: (_, ids) => ids.map((id) => ({ id, version: 1 })), store, secret: 's' }),
  createGate(settings),
]
export const issuers = [bearer(tokens), bearer({ jwksUrl: 'https://a', issuer: 'i', audience: ['a'], tenant: 'acme' })]
export const recursive = gate.wrap('recursive', (json: Json) => json as unknown as Answer)
export const untyped = gate.wrap('untyped', (text: string) => JSON.parse(text))
export const cached = <Input, Value>(work: (input: Input) => Promise<Value>) =>
  gate.wrap('any', (input: Input) => work(input))

declare class OwnRequest extends Request {
  cookies: Map<string, string>
}
export const own: (request: OwnRequest) => Promise<Response> = gate.handler(
  (request: OwnRequest) => new Response(request.cookies.get('a')),
  { identify: (request) => (request.cookies.has('a') ? principal : null), onHit: (_, { request }) => request.cookies },
)
