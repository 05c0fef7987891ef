import type { Env, Handler } from './env.ts'
import { createProxy } from './proxy.ts'

let current: { env: Env; handle: Handler } | undefined

export default {
  fetch(request: Request, env: Env, ctx: unknown): Promise<Response> {
    // A deploy that changes settings alone may keep the isolate, which must not go on with the old ones.
    if (!current || !same(current.env, env)) current = { env: { ...env }, handle: createProxy(env) }
    return current.handle(request, env, ctx)
  },
}

function same(old: Env, env: Env): boolean {
  const names = Object.keys(env)
  return names.length === Object.keys(old).length && names.every((name) => env[name] === old[name])
}
