import type { Awaitable, Gate, HandlerOptions, Origin, Principal } from '../types.ts'

/** One request, and the user's functions for it. An adapter binds those to its framework's context. */
export interface Exchange {
  request: Request
  env: unknown
  /** Used if it has `waitUntil`. */
  ctx: unknown
  identify(request: Request, io: { env: unknown }): Awaitable<Principal | Response | null>
  origin: Origin<unknown>
}

/** A gate with one handler's options. */
export interface Mount {
  serve(exchange: Exchange): Promise<Response>
  /** Whether a header, in lower case, tells a CDN to cache whatever `Cache-Control` says. */
  isOuterCacheHeader(name: string): boolean
}

/** A `Symbol.for`, so that an adapter also finds it on a gate that another copy of the package made. */
export const MOUNT = Symbol.for('mayread.mount')

/** `gate.handler` for an adapter: checks the options once, and takes `identify` and the origin with each request. */
export function mount<Env>(gate: Gate<Env>, options: Omit<HandlerOptions<Env>, 'identify'>): Mount {
  return (gate as Gate<Env> & { [MOUNT](given: typeof options): Mount })[MOUNT](options)
}

/** `undefined` for a function that `gate.handler` did not make. */
export const mountOf = (handler: object): Mount | undefined => (handler as { [MOUNT]?: Mount })[MOUNT]
