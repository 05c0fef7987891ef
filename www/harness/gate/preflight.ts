import { ask } from './ask.ts'
import type { Block } from './block.ts'
import type { Call } from './call.ts'
import type { Lookup } from './lookup.ts'
import type { Failure } from './timed.ts'

/**
 * While the authorizer keeps failing: tries it once more, as this reader, before a model is paid for an answer
 * that could not be checked. So the first request after the outage is served, and nobody's own failures refuse another.
 */
export async function preflight(call: Call, lookup: Lookup): Promise<Block | undefined> {
  const { outage, shadow } = call.gate
  const id = outage.isOn && !shadow ? outage.probeFor(routeOf(call)) : undefined
  if (id === undefined) return undefined
  try {
    // This request's lookup may have tried it just now.
    if (lookup.kind === 'miss' && lookup.failure) throw lookup.failure
    await ask(call, [id])
    return undefined
  } catch (error) {
    outage.noteFailure(routeOf(call))
    return { reason: (error as Failure).code, error }
  }
}

/** A client chooses the path, so its length is bounded. */
export const routeOf = ({ reader, route }: Call): string => `${reader.principal.tenantId}\0${route().slice(0, 200)}`
