// Every call to the store but a purge goes through here, so that it has a time limit and spares a store that is
// failing.
import type { Bytes } from '../bytes.ts'
import type { Caller } from '../call/call.ts'
import type { BySecret, Named } from '../store/records.ts'
import type { Awaitable } from '../types.ts'
import { callPart } from './call-part.ts'

export const readRecords = <Name extends string>(caller: Caller, keys: Named<Name, string>): Promise<BySecret<Name>> =>
  withBreaker(caller, 'read', () => caller.gate.records.read(keys))

export const writeRecord = (caller: Caller, key: string, record: Bytes, seconds: number): Promise<void> =>
  withBreaker(caller, 'write', () => caller.gate.records.write(key, record, seconds))

export function withBreaker<T>(caller: Caller, way: 'read' | 'write', work: () => Awaitable<T>): Promise<T> {
  const call = (): Promise<T> => callPart(caller, 'store', work)
  return caller.gate.breakers ? caller.gate.breakers[way].run(call) : call()
}
