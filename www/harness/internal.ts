// All that an adapter may use of the harness beyond its public API. The package does not export this file.
// Nothing here loads the wasm module, so that an adapter does not either.
export { type Bytes, concat, decode, encode } from './bytes.ts'
export { isGate, type Observer, observe } from './decisions/observer.ts'
export { isRulesFailure, MayreadError } from './error.ts'
export { copyOf } from './http/copy.ts'
export { credentialHeaders, RECEIPT, withoutGateHeaders } from './http/gate-headers.ts'
export { type Exchange, type Mount, mount, mountOf } from './http/mount.ts'
export { isResponse, NEVER_CACHE, problem, unauthorized, withCause } from './http/problem.ts'
export { toJson } from './json.ts'
export type { Naming, Needs } from './misuse.ts'
export {
  baseUrl,
  callback,
  checkOptions,
  flag,
  headerName,
  httpUrl,
  integer,
  isLoopback,
  object,
  oneOf,
  optionError,
  type Rule,
  required,
  text,
  toUrl,
} from './options.ts'
export { callPart, type Failure } from './parts/call-part.ts'
export { readRecords, writeRecord } from './parts/store.ts'
export type { Rephrase } from './pipeline.ts'
export { type Watcher, watching } from './sources/watcher.ts'
export type * from './types.ts'
