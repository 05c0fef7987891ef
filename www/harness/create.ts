import type { GateState } from './call/call.ts'
import { OBSERVE, type Observer } from './decisions/observer.ts'
import { stream } from './functions/stream.ts'
import { wrap } from './functions/wrap.ts'
import { createHandler, createMount } from './http/handler.ts'
import { MOUNT } from './http/mount.ts'
import { Breaker } from './limits/breaker.ts'
import { BUDGET, MemoryBudget } from './limits/memory-budget.ts'
import { purge } from './lookup/generations.ts'
import type { Naming, Needs } from './misuse.ts'
import { modelFetch } from './model/fetch.ts'
import { readSettings } from './settings.ts'
import { filterByGate } from './sources/filter.ts'
import type { Gate, GateOptions } from './types.ts'

/** Makes a gate. Throws a `MayreadError` that names the option if one is wrong. */
export function createGate<Env = unknown, Given extends keyof GateOptions = never>(
  options: GateOptions<Env> & Naming<Given> & Needs<Given, 'store', 'secret', 'a store needs a secret'>,
): Gate<Env> {
  // The gate passes `env` along and never reads it, so inside it has no type.
  const settings = readSettings(options as GateOptions)
  const { timeoutMs } = settings
  const gate: GateState = {
    ...settings,
    breakers: options.store && { read: new Breaker(timeoutMs), write: new Breaker(timeoutMs) },
    budget: new MemoryBudget(settings.bufferBytes),
    authorizerKeepsVersions: false,
  }
  return {
    handler: createHandler.bind(undefined, gate),
    wrap: wrap.bind(undefined, gate),
    stream: stream.bind(undefined, gate),
    modelFetch: modelFetch.bind(undefined, gate),
    filter: filterByGate.bind(undefined, gate),
    purge: purge.bind(undefined, gate),
    [BUDGET]: gate.budget,
    [MOUNT]: createMount.bind(undefined, gate),
    [OBSERVE](observer: Observer) {
      gate.observer = observer
    },
  } as Gate<Env>
}
