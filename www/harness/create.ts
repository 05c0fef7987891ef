import type { GateState } from './gate/call.ts'
import { recentMisses } from './gate/explain.ts'
import { filterByGate } from './gate/filter.ts'
import { Flights } from './gate/flights.ts'
import { purge } from './gate/generations.ts'
import { OBSERVE, type Observer } from './gate/observer.ts'
import { readSettings } from './gate/settings.ts'
import { wrap } from './gate/wrap.ts'
import { createHandler, createMount } from './http/handler.ts'
import { MOUNT } from './http/mount.ts'
import type { Naming, Needs } from './misuse.ts'
import type { Gate, GateOptions } from './types.ts'

/** How long, in units of `timeoutMs`, a request waits for an identical one that is silent, and in all. */
const WAIT_IN_SILENCE = 10
const WAIT_IN_ALL = 30

/** Makes a gate. Throws a `MayreadError` that names the option if one is wrong. */
export function createGate<Env = unknown, Given extends keyof GateOptions = never>(
  options: GateOptions<Env> & Naming<Given> & Needs<Given, 'store', 'secret', 'a store needs a secret'>,
): Gate<Env> {
  // The gate passes `env` along and never reads it, so inside it has no type.
  const settings = readSettings(options as GateOptions)
  const { timeoutMs } = settings
  const gate: GateState = {
    ...settings,
    answers: new Flights(WAIT_IN_SILENCE * timeoutMs, WAIT_IN_ALL * timeoutMs),
    mints: new Flights(timeoutMs, timeoutMs),
    authorizerKeepsVersions: false,
    recent: settings.explain ? recentMisses() : undefined,
  }
  return {
    handler: createHandler.bind(undefined, gate),
    wrap: wrap.bind(undefined, gate),
    filter: filterByGate.bind(undefined, gate),
    purge: purge.bind(undefined, gate),
    [MOUNT]: createMount.bind(undefined, gate),
    [OBSERVE](observer: Observer) {
      gate.observer = observer
    },
  } as Gate<Env>
}
