import { type Awaitable, type Io, MayreadError, type Principal, type Rule } from '../../harness/internal.ts'
import type { Entity } from './options.ts'

/** What differs from one policy engine to the next. */
export interface Engine<Env, Named extends Entity = Entity> {
  name: string
  path: string
  batchSize: number
  /** What `subject` and `resource` may give beside `type` and `id`. */
  fields?: Record<string, Rule>
  type: Rule
  /** Whether the engine takes the id as the name of exactly one subject or resource. */
  canRepresent(entity: Entity, role: 'subject' | 'resource'): boolean
  /**
   * Does the work that all batches of one decision share. If it gives several protocols, each resource is asked about
   * under all of them, and one yes allows it.
   */
  prepare(asker: Asker<Env, Named>): Awaitable<Protocol<Named> | Protocol<Named>[]>
}

interface Asker<Env, Named> {
  principal: Principal
  io: Io<Env>
  subject: Named
  context: Record<string, unknown> | undefined
  /** The JSON at a path under the service's base. */
  get(path: string): Promise<unknown>
}

interface Protocol<Named> {
  /** If fewer resources than usual fit in a request. */
  batchSize?: number
  request(resources: Named[]): object
  /** One for each resource, in order. Throws unless the reply is a clear yes or no for each. */
  verdicts(reply: unknown, resources: Named[]): boolean[]
}

/** `problem` goes into the operator's log, so the engine's and the caller's own words stay in `cause`. */
export function cannotTell(engine: string, problem: string, cause?: unknown): MayreadError {
  return new MayreadError('authorizer_failed', `${engine}: ${problem}`, cause === undefined ? {} : { cause })
}

/** For an engine that is given the groups. Without them, it would skip a rule that denies by group. */
export function requireGroups(
  engine: string,
  { groups, attributes }: { groups?: unknown; attributes?: unknown },
): void {
  if (groups === undefined && at(attributes, 'groupsUnlisted')) {
    throw cannotTell(engine, 'the token has groups that it does not list by name')
  }
}

/** A value deep in a reply of any shape. */
export function at(reply: unknown, ...path: string[]): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], reply) ?? undefined
}

/** Runs a function that was given as an option, and holds its result to a rule. */
export async function callOption<T>(engine: string, option: string, rule: Rule, call: () => Awaitable<T>): Promise<T> {
  let value: T
  try {
    value = await call()
  } catch (cause) {
    throw cannotTell(engine, `${option} threw`, cause)
  }
  if (!rule.test(value)) throw cannotTell(engine, `${option} must give ${rule.expected}`)
  return value
}
