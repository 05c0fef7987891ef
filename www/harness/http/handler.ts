import type { GateState } from '../gate/call.ts'
import { serve } from '../gate/pipeline.ts'
import { isByWording, match, similarOf } from '../gate/question.ts'
import { callback, checkOptions, flag, headerName, optionError, type Rule, required, text } from '../options.ts'
import type { HandlerOptions, Origin } from '../types.ts'
import { rules } from '../wasm/rules.ts'
import { HttpJob } from './job.ts'
import { MOUNT, type Mount } from './mount.ts'

const headerNames: Rule = {
  test: (value) => Array.isArray(value) && value.every(headerName.test),
  expected: 'an array of header names',
}

const fieldNames: Rule = {
  test: (value) =>
    Array.isArray(value) && value.every((it) => text.test(it) && it.isWellFormed() && !it.includes('\0')),
  expected: 'an array of dotted paths, and names of query parameters and headers',
}

const paths: Rule = { test: (value) => fieldNames.test([value].flat()), expected: 'a dotted path, or an array of them' }

const toolNames: Rule = { test: fieldNames.test, expected: 'an array of the names of tools' }

const trimmed = (names: readonly string[] = []): string[] => names.map((name) => name.trim())

export function createHandler(gate: GateState, origin: Origin<unknown>, options: HandlerOptions) {
  checkOptions('handler', { origin }, { origin: required(callback) })
  const mount = createMount(gate, options)
  const { identify } = options
  const handler = (request: Request, env?: unknown, ctx?: unknown): Promise<Response> =>
    mount.serve({ request, env, ctx, identify, origin })
  return Object.assign(handler, { [MOUNT]: mount })
}

export function createMount(gate: GateState, options: HandlerOptions): Mount {
  checkOptions('handler', options, {
    identify: required(callback),
    vary: headerNames,
    key: callback,
    match,
    question: paths,
    ignore: fieldNames,
    tools: toolNames,
    receipt: callback,
    requireReceipt: flag,
    onHit: callback,
  })
  const { key, vary, ignore, tools, receipt, requireReceipt, onHit } = options
  const byWording = isByWording(options.match)
  if (byWording && key) throw optionError('handler', 'match and key exclude each other')
  if (!byWording && options.question) throw optionError('handler', "question needs match to be 'wording' or similar()")
  const question = byWording ? trimmed([options.question ?? []].flat()) : undefined
  const ruled = rules.route(trimmed(vary), key !== undefined, trimmed(ignore), trimmed(tools), question)
  const route = { ...ruled, key, receipt, requireReceipt, onHit, similar: similarOf(options.match) }
  return {
    serve: async (exchange) => serve(gate, new HttpJob(gate, route, exchange)),
    isOuterCacheHeader: rules.isOuterCacheHeader,
  }
}
