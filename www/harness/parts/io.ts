import type { Caller } from '../call/call.ts'
import type { Io } from '../types.ts'

/** The `{ signal, env }` of one call to a part. A signal is slow to make, and so is made on first use. */
export class PartIo implements Io<unknown> {
  declare readonly signal: AbortSignal
  readonly env: unknown
  /** Until the call ends. */
  #client: Caller['client'] | undefined
  #controller: AbortController | undefined
  #unfollow: (() => void) | undefined

  // `signal` is an own property, so that `{ ...io }` copies it. All instances share this getter, because a new closure
  // for each call would keep its whole request alive until a full garbage collection.
  static readonly #SIGNAL = {
    enumerable: true,
    get(this: PartIo): AbortSignal {
      return this.#control().signal
    },
  }

  constructor({ env, client }: Pick<Caller, 'env' | 'client'>) {
    this.env = env
    this.#client = client
    Object.defineProperty(this, 'signal', PartIo.#SIGNAL)
  }

  /** Stops following the request's signal, and aborts if there is an error. */
  static end(io: PartIo, error?: Error): void {
    io.#client = undefined
    io.#unfollow?.()
    if (error) io.#control().abort(error)
  }

  #control(): AbortController {
    if (this.#controller) return this.#controller
    const controller = new AbortController()
    const outer = this.#client?.signal
    const cancel = (): void => controller.abort(outer?.reason)
    if (outer?.aborted) cancel()
    else outer?.addEventListener('abort', cancel)
    this.#unfollow = () => outer?.removeEventListener('abort', cancel)
    this.#controller = controller
    return controller
  }
}
