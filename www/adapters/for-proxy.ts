// What the proxy and the report use beyond the public API. The proxy ships as source, and imports this as `#internal`,
// which no user can.
import { rules } from '../harness/wasm/rules.ts'

export { BodyRecorder } from '../harness/body/recorder.ts'
export { DIALECT } from '../harness/decisions/advisor.ts'
export { printErrors } from '../harness/decisions/print-errors.ts'
export { causeOf, originProblem, withCause } from '../harness/http/problem.ts'
export { CACHE_IF } from '../harness/http/request.ts'
export {
  copyOf,
  isLoopback,
  NEVER_CACHE,
  problem,
  RECEIPT,
  unauthorized,
} from '../harness/internal.ts'
export { BUDGET, type MemoryBudget } from '../harness/limits/memory-budget.ts'
export { modelError } from '../harness/model/refusal.ts'
export { PROXIED } from '../harness/model/request.ts'
export { PATIENCE } from '../harness/parts/call-part.ts'
export { inParallel } from './engine/batches.ts'
export { cannotTell, requireGroups } from './engine/engine.ts'
export { parseReply, send } from './engine/send.ts'
export { principalOf } from './jwt/claims.ts'

export const { advise, pinFields, sha256Hex } = rules
