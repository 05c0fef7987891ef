// Every call to the store but a purge goes through here, so that it has a time limit and spares a store that is failing.
import type { Bytes } from '../bytes.ts'
import type { BySecret, Named } from '../store/records.ts'
import type { Awaitable } from '../types.ts'
import { type Limits, timed } from './timed.ts'

export const readRecords = <Name extends string>(
  call: Limits,
  keys: Named<Name, string>,
): BySecret<Name> | Promise<BySecret<Name>> => spared(call, 'read', () => call.gate.records.read(keys))

export const writeRecord = (call: Limits, key: string, record: Bytes, seconds: number): void | Promise<void> =>
  spared(call, 'write', () => call.gate.records.write(key, record, seconds))

/** If the store is being left alone, finds out whether it is back, so that the next reads go to it. */
export const probeStore = (call: Limits, key: string): Promise<void> | undefined =>
  call.gate.breakers?.read.probe(() => timed(call, 'store_failed', () => call.gate.records.read({ key })))

export function spared<T>(call: Limits, way: 'read' | 'write', work: () => Awaitable<T>): T | Promise<T> {
  const inTime = (): T | Promise<T> => timed(call, 'store_failed', work)
  return call.gate.breakers ? call.gate.breakers[way].run(inTime) : inTime()
}
