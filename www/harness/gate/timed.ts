import { MayreadError } from '../error.ts'
import type { Awaitable, Io, Part } from '../types.ts'
import { outside } from './async-context.ts'
import type { Call, Caller } from './call.ts'
import { PartIo } from './io.ts'

const PARTS = {
  authorizer_failed: 'authorize',
  catalog_failed: 'catalog',
  revisions_failed: 'revisions',
  similar_failed: 'embed',
  store_failed: 'store',
} as const

/** The failure of a part that the gate calls. Its code is also the decision's reason. */
export type Failure = MayreadError & { code: keyof typeof PARTS }

export type Limits = Omit<Caller, 'reader'> & Partial<Pick<Call, 'report'>>

/**
 * Calls a part within `timeoutMs`. It never throws, and rejects with nothing but a `Failure`.
 * A part that answers at once costs no timer and no promise.
 */
export function timed<T>(
  caller: Limits,
  code: Failure['code'],
  work: (io: Io<unknown>) => Awaitable<T>,
  part: Part = PARTS[code],
): T | Promise<T> {
  const { observer } = caller.gate
  if (!observer) return inTime(caller, code, work, part)
  const call = (): T | Promise<T> => inTime(caller, code, work, part)
  return caller.report ? caller.report.part(part, call) : observer.part(part, call, undefined, caller.client)
}

function inTime<T>(
  caller: Limits,
  code: Failure['code'],
  work: (io: Io<unknown>) => Awaitable<T>,
  part: Part,
): T | Promise<T> {
  const io = new PartIo(caller)
  let result: Awaitable<T>
  try {
    result = outside(() => work(io))
    if (!isThenable(result)) {
      PartIo.end(io)
      return result
    }
  } catch (cause) {
    result = Promise.reject(cause)
  }
  return new Promise<T>((resolve, reject) => {
    let late: MayreadError | undefined
    const timer = setTimeout(() => {
      late = new MayreadError(code, `${nameOf(part)} took longer than ${caller.gate.timeoutMs} ms`)
      caller.gate.onError(late, part)
      reject(late)
      PartIo.end(io, late)
    }, caller.gate.timeoutMs)
    const settle =
      <V>(then: (value: V) => void) =>
      (value: V): void => {
        clearTimeout(timer)
        PartIo.end(io)
        then(value)
      }
    Promise.resolve(result).then(
      settle(resolve),
      settle((cause) => {
        // A part that obeys its signal throws when the gate or the client gives up, through no fault of its own.
        if (!late && !caller.client.signal?.aborted) caller.gate.onError(cause, part)
        reject(failure(code, part, cause))
      }),
    )
  })
}

/** Goes on with the result of `timed`, at once if it is there. */
export function andThen<T, U>(value: T | Promise<T>, next: (value: T) => U | Promise<U>): U | Promise<U> {
  return value instanceof Promise ? value.then(next) : next(value)
}

const nameOf = (part: Part): string => (part === 'store' ? 'the store' : part)

/** A foreign error's message could quote a question or a document, so it stays in `cause`. */
function failure(code: Failure['code'], part: Part, cause: unknown): MayreadError {
  const why = cause instanceof MayreadError ? `: ${cause.message}` : ''
  return new MayreadError(code, `${nameOf(part)} failed${why}`, { cause })
}

function isThenable<T>(value: Awaitable<T>): value is PromiseLike<T> {
  return typeof (value as PromiseLike<T> | undefined)?.then === 'function'
}
