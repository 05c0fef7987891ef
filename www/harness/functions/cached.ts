// What `wrap.ts` and `stream.ts` have in common: their options, their key, and a call as a job for the pipeline.
import { encode } from '../bytes.ts'
import { type GateState, perGate } from '../call/call.ts'
import { readerOf } from '../call/reader.ts'
import { MayreadError } from '../error.ts'
import { jsonOrRefusal } from '../json.ts'
import { type Bypass, judgeQuestion, type Question } from '../lookup/question.ts'
import { anything, callback, checkOptions, type Rule, required, text } from '../options.ts'
import { type Job, serve } from '../pipeline.ts'
import { CACHE_OPTIONS, matchingOf } from '../route.ts'
import { refusalNote } from '../sources/notes.ts'
import { beginCall, failEnclosingAnswers, tell } from '../sources/recipients.ts'
import type { CacheOptions, CallOptions, Context, FunctionContext, Principal } from '../types.ts'

/** A function of the user's, as it was given to the gate. */
export interface Definition {
  kind: 'wrap' | 'stream'
  name: string
  compute(input: unknown, context: FunctionContext): unknown
  options: CacheOptions | undefined
}

/** One call of that function. */
interface Invocation {
  /** The caller's. */
  signal: AbortSignal | undefined
  /** Calls `compute`, with a copy of the input that is its own. */
  compute(context: Context, signal: AbortSignal): unknown
  /**
   * Keeps the call open in the enclosing answers while its result is still being read. Gives the function that closes
   * the call, which is told whether the caller read to the end.
   */
  keepOpen(): (isReadToEnd: boolean) => void
}

/** The methods of a job that differ between `wrap` and `stream`. */
type Answering<Made, Result> = Pick<Job<Made, Result>, 'replay' | 'make' | 'deliver'>

/**
 * Which function first took each name. A key holds only the name, so a second function with that name bypasses the
 * cache. It would otherwise be given the first function's answers.
 */
const ownersOf = perGate(() => new Map<string, WeakSet<object>>())

const abortSignal: Rule = { test: (value) => value instanceof AbortSignal, expected: 'an AbortSignal' }

export function cachedFunction<Made, Result>(
  gate: GateState,
  { kind, name, compute, options = {} }: Definition,
  answering: (invocation: Invocation) => Answering<Made, Result>,
): (principal: Principal, input: unknown, options?: CallOptions) => Promise<Result> {
  checkOptions(kind, { name, compute }, { name: required(text), compute: required(callback) })
  checkOptions(kind, options, CACHE_OPTIONS)
  const matching = matchingOf(kind, options)
  const quoted = JSON.stringify(name)
  const fullName = `${kind} ${quoted}`

  const owner = ownersOf(gate).get(fullName) ?? new WeakSet([compute])
  ownersOf(gate).set(fullName, owner)

  return async (principal, input, given = {}) => {
    // An enclosing answer may catch this call's error and go on without the result. `fail` keeps such an incomplete
    // answer out of the cache.
    let fail = (): void => failEnclosingAnswers(principal)
    let keepOpen = (): (() => void) => () => {}
    try {
      checkOptions(name, given, { signal: abortSignal, env: anything })
      const { signal, env } = given
      const json = jsonOrRefusal(input, 'input')
      const serving = serve<Made, Result>(gate, {
        env,
        client: { signal },
        name: fullName,
        route: matching.route,
        requireReceipt: false,
        describe: () => ({ route: name }),
        identify: () => readerOf(principal),
        question(call) {
          call.report.route = `${owner.has(compute) ? 'the' : 'a second'} function ${quoted}`
          if (!owner.has(compute)) return { kind: 'bypass', reason: 'duplicate_name' }
          if (typeof json !== 'string') return { kind: 'bypass', ...json }
          const body = encode(json)
          if (body.length > gate.requestBytes) return { kind: 'bypass', reason: 'request_too_large' }
          return judgeQuestion(call, matching, { name: fullName }, body) as Question | Bypass
        },
        onJoin({ answers }, outer) {
          fail = () => tell(outer, refusalNote('nested_failed'))
          keepOpen = () => beginCall(answers)
        },
        refuse({ error }) {
          throw error
        },
        ...answering({
          signal,
          compute: (context, signal) =>
            compute(typeof json === 'string' ? JSON.parse(json) : input, { ...context, signal }),
          keepOpen() {
            const leave = keepOpen()
            return (isReadToEnd) => {
              if (!isReadToEnd) fail()
              leave()
            }
          },
        }),
      })
      return await (signal ? untilAborted(signal, serving) : serving)
    } catch (error) {
      fail()
      throw error
    }
  }
}

export const abortedBy = (signal: AbortSignal): MayreadError =>
  new MayreadError('aborted', 'the call was aborted', { cause: signal.reason })

function untilAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(abortedBy(signal))
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}
