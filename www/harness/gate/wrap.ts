import { decode, encode } from '../bytes.ts'
import { MayreadError } from '../error.ts'
import { toJson } from '../json.ts'
import { anything, callback, checkOptions, type Rule, required, text } from '../options.ts'
import type { Awaitable, Context, Match, Principal } from '../types.ts'
import { rules } from '../wasm/rules.ts'
import type { GateState } from './call.ts'
import { serve } from './pipeline.ts'
import { isByWording, match, questionOf, similarOf } from './question.ts'
import { admitReader } from './reader.ts'

type Compute = (input: unknown, context: Context) => Awaitable<unknown>
type Options = { signal?: AbortSignal | undefined; env?: unknown }
type Result = { value: unknown; hit: boolean }

const abortSignal: Rule = { test: (value) => value instanceof AbortSignal, expected: 'an AbortSignal' }

/** Input and value pass through JSON, so each caller, and `compute`, has a copy of its own. */
export function wrap(gate: GateState, name: string, compute: Compute, matching: { match?: Match | undefined } = {}) {
  checkOptions('wrap', { name, compute }, { name: required(text), compute: required(callback) })
  checkOptions('wrap', matching, { match })
  const byWording = isByWording(matching.match)
  const route = { ...rules.route([], false, [], [], byWording ? [] : undefined), similar: similarOf(matching.match) }
  // JSON escapes the unpaired surrogates that UTF-8 would merge.
  const head = JSON.stringify([byWording ? 'wrap wording' : 'wrap', name])
  const others = (): [string, string][] => [['name', head]]

  return async (principal: Principal, input: unknown, options: Options = {}): Promise<Result> => {
    checkOptions(name, options, { signal: abortSignal, env: anything })
    const { signal, env } = options
    const json = toJson(input, 'input', 'invalid_json')
    const answering = serve<string, Result>(gate, {
      env,
      client: { signal },
      mostlyApart: false,
      requireReceipt: false,
      route: () => head,
      describe: () => ({ route: name }),
      identify: () => admitReader(principal),
      question() {
        const body = encode(json)
        if (body.length > gate.requestBytes) return { kind: 'bypass', reason: 'request_too_large' }
        return questionOf(head, { asked: { url: '', contentType: '', body }, route, others }, false)
      },
      replay: (hit) => () => ({ value: JSON.parse(decode(hit.answer)), hit: true }),
      async make({ call }, context) {
        signal?.throwIfAborted()
        return toJson(
          await call.report.part('origin', async () => compute(JSON.parse(json), context)),
          'value',
          'invalid_json',
        )
      },
      async deliver(draft, value) {
        const bytes = encode(value)
        const fits = bytes.length <= gate.answerBytes
        if (fits) draft.recipients.tellTerms(rules.judgeValue(bytes))
        await draft.end(fits ? [bytes] : 'answer_too_large')
        return { value: JSON.parse(value), hit: false }
      },
      refuse({ error }) {
        throw error
      },
    })
    return signal ? untilAborted(signal, answering) : answering
  }
}

function untilAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new MayreadError('aborted', 'the call was aborted', { cause: signal.reason }))
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}
