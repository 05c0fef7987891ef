import { RUNTIME } from '../runtime.ts'

// A value that follows work across `await`, timers and callbacks, where the runtime has `AsyncLocalStorage`.

interface Storage {
  run<T>(value: unknown, work: () => T): T
  getStore(): unknown
}

interface AsyncHooks {
  AsyncLocalStorage?: new () => Storage
}

interface Globals extends AsyncHooks {
  process?: { versions?: { node?: string }; getBuiltinModule?(name: string): AsyncHooks | undefined }
}

/** `null` if the runtime has none. */
let storage: Storage | null | undefined

/** Call it before `within`. It is put off until then, as `AsyncLocalStorage` slows every promise on older runtimes. */
export async function startTracking(): Promise<void> {
  if (storage !== undefined) return
  const Found = (await asyncHooks('node:async_hooks'))?.AsyncLocalStorage
  if (storage === undefined) storage = Found ? new Found() : null
}

/**
 * `false` only once the runtime is known to lack `AsyncLocalStorage`. Before the first answer begins it is `true`,
 * because no call can be inside an answer yet.
 */
export const isTracked = (): boolean => storage !== null

export const current = (): unknown => storage?.getStore()

export const within = <T>(value: unknown, work: () => T): T => (storage ? storage.run(value, work) : work())

/** For the user's parts and listeners: what they call does not run for the answer that is being made. */
export const outside = <T>(work: () => T): T => (current() === undefined ? work() : within(undefined, work))

/** The name is a parameter, so that a bundler for the browser does not look for that module. */
async function asyncHooks(name: string): Promise<AsyncHooks | undefined> {
  const globals = globalThis as Globals
  if (globals.AsyncLocalStorage) return globals
  const builtin = globals.process?.getBuiltinModule?.(name)
  // A browser would log the attempt to import it as an error.
  if (builtin || !(RUNTIME || globals.process?.versions?.node)) return builtin
  // The one way on Node before 20.16, and in workerd with `nodejs_als` alone.
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name).catch(() => undefined)
}
