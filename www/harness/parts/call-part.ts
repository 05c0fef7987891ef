// A part is a function or a store that the user has given to the gate, such as `authorize`. This file calls a part
// within its deadline. The other files here check what each kind of part gives back.

import type { Caller } from '../call/call.ts'
import { MayreadError } from '../error.ts'
import { outside } from '../sources/async-context.ts'
import type { Awaitable, Io, Part } from '../types.ts'
import { PartIo } from './io.ts'

export const CODES = {
  authorize: 'authorizer_failed',
  catalog: 'catalog_failed',
  revisions: 'revisions_failed',
  embed: 'similar_failed',
  confirm: 'similar_failed',
  index: 'similar_failed',
  store: 'store_failed',
} as const satisfies Partial<Record<Part, string>>

/** The user's functions that have a deadline. */
type TimedPart = keyof typeof CODES

/** The failure of a part. Its code is also the decision's reason. */
export type Failure = MayreadError & { code: (typeof CODES)[TimedPart] }

/** How many times `timeoutMs` a patient caller waits. */
export const PATIENCE = 10

/** Calls a part within its time. It rejects with nothing but a `Failure`. */
export function callPart<T>(caller: Caller, part: TimedPart, work: (io: Io<unknown>) => Awaitable<T>): Promise<T> {
  const { gate, report, client = {} } = caller
  const call = (): Promise<T> => inTime(caller, part, work)
  if (report) return report.part(part, call)
  return gate.observer ? gate.observer.part(part, call, undefined, client) : call()
}

async function inTime<T>(caller: Caller, part: TimedPart, work: (io: Io<unknown>) => Awaitable<T>): Promise<T> {
  const { onError } = caller.gate
  const timeoutMs = caller.gate.timeoutMs * (caller.isPatient ? PATIENCE : 1)
  const name = part === 'store' ? 'the store' : part
  const io = new PartIo(caller)
  let timer: ReturnType<typeof setTimeout> | undefined
  let late: MayreadError | undefined
  try {
    const result = outside(() => work(io))
    if (typeof (result as PromiseLike<T> | undefined)?.then !== 'function') return result
    return await new Promise<T>((resolve, reject) => {
      timer = setTimeout(() => {
        late = new MayreadError(CODES[part], `${name} took longer than ${timeoutMs} ms`)
        reject(late)
      }, timeoutMs)
      Promise.resolve(result).then(resolve, reject)
    })
  } catch (cause) {
    // A part that obeys its signal throws when the client gives up, through no fault of its own.
    if (late || !caller.client?.signal?.aborted) onError(cause, part)
    // A foreign error's message could quote a question or a document, so it stays in `cause`.
    const why = cause instanceof MayreadError ? `: ${cause.message}` : ''
    throw late ?? new MayreadError(CODES[part], `${name} failed${why}`, { cause })
  } finally {
    clearTimeout(timer)
    PartIo.end(io, late)
  }
}
