import type { Bytes } from '../bytes.ts'
import type { Call } from '../call/call.ts'
import type { Matching } from '../route.ts'
import { type Keying, type KeyScope, type RawQuestion, type Refusal, rules } from '../wasm/rules.ts'

/** Above this, WebCrypto hashes faster than the wasm module does. The key is the same either way. */
export const HASH_IN_WASM_BYTES = 1024

/** A request or a call that may be cached. */
export interface Question extends Matching {
  kind: 'question'
  /** Its keys, or what to make them from. */
  keying: Keying
  /** The client wants a new answer, for itself. */
  regenerate: boolean
  /** In seconds, the age of the oldest answer that the client will take. */
  maxAge: number | undefined
  /** For a model's reply: the generation of the question of each answer that it is for. */
  outerGenerations: Bytes[]
  /** For a model's reply: the sources of its prompt, for `explain`. */
  sources?: unknown[]
  /** Both as they came. */
  asked: RawQuestion
  body: Bytes
}

export interface Bypass extends Refusal {
  kind: 'bypass'
}

/** The rules have found nothing against a request so far, and need its body, or else that body's form. */
interface Unread {
  kind: 'unread'
}

/** Has the rules judge a request. They make its keys in the same call, unless something has to be awaited for those. */
export function judgeQuestion(
  call: Call,
  { route, similar }: Matching,
  asked: RawQuestion,
  body?: Bytes,
): Question | Bypass | Unread {
  const revisions = revisionsOf(call)
  const isReady =
    body && !similar && typeof revisions !== 'function' && (asked.key ?? body).length <= HASH_IN_WASM_BYTES
  const verdict = rules.judgeQuestion(asked, route, body, isReady ? scopeOf(call, revisions) : undefined)
  call.report.route ||= verdict.route
  if ('refusal' in verdict) return { kind: 'bypass', ...verdict.refusal }
  if (!('keying' in verdict)) return { kind: 'unread' }
  const { keying, regenerate, maxAge } = verdict
  return {
    kind: 'question',
    route,
    similar,
    keying,
    regenerate,
    maxAge,
    outerGenerations: [],
    asked,
    body: body as Bytes,
  }
}

/** The revisions that go into the key. A model's reply has none: any change that matters to it changes its prompt. */
export const revisionsOf = ({ gate, policy }: Call): Call['gate']['revisions'] =>
  policy.level === 'answer' ? gate.revisions : []

export const scopeOf = ({ gate, reader, policy }: Call, revisions: KeyScope['revisions']): KeyScope => ({
  identity: reader.identity,
  revisions,
  share: policy.share,
  digestSecret: gate.onDecision && (gate.secret ?? gate.records.idSecrets()[0]),
})
