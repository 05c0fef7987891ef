export { createGate } from './create.ts'
export { type ErrorCode, MayreadError } from './error.ts'
export { proxyTo } from './http/proxy-to.ts'
export type {
  Authorizer,
  Catalog,
  Context,
  Decision,
  FunctionContext,
  Gate,
  GateOptions,
  HandlerContext,
  HandlerOptions,
  Identify,
  ModelFetchOptions,
  Part,
  Principal,
  Reason,
  Revisions,
  Similar,
  Store,
} from './types.ts'
