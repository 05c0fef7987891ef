// A generation is a random value in the store. Each entry records the generation of its tenant, of its question and, if
// it is private, of its principal, and is valid only while those are unchanged. A purge replaces one of them. The same
// generation is never written twice, not even to extend its life, because that write could undo a purge.
import { type Bytes, randomBytes } from '../bytes.ts'
import { type Call, type GateState, perGate } from '../call/call.ts'
import { MayreadError } from '../error.ts'
import { Flights } from '../limits/flights.ts'
import { callPart } from '../parts/call-part.ts'
import { withBreaker } from '../parts/store.ts'
import { MAX_TTL_SECONDS, REPLY_TTL_SECONDS } from '../settings.ts'
import * as copy from '../wasm/copy.ts'
import { type Level, rules } from '../wasm/rules.ts'
import type { StoreRead } from './snapshot.ts'

/**
 * How many TTLs a generation lives. When it expires, its entries end early. At ten TTLs, an entry loses a twentieth of
 * its life on average.
 */
const LIFETIME_IN_TTLS = 10
const NAMES = ['tenantGeneration', 'principalGeneration', 'questionGeneration'] as const

/** Generations that are being written. */
const mintsOf = perGate(() => new Flights<Bytes>())

export async function purge(gate: GateState, given: unknown): Promise<void> {
  const { text, optionalText } = copy
  const shape = { tenantId: text, principalId: optionalText, entryId: optionalText, only: optionalText }
  const target = copy.object(given, shape, 'invalid_principal', 'purge')
  // An answer that was not stored has `entryId: undefined`, which must not pass for a purge of its whole tenant.
  if ('entryId' in (given as object)) target.entryId ??= ''
  const [key, replyKey] = rules.purgeKeys(target, gate.records.idSecrets()) as [string, string?]
  // The new generation also keeps older model replies out of this question's next answers. So it is kept for the
  // longest TTL that a reply can have.
  if (target.entryId !== undefined) return replace(gate, key, newGeneration(true), MAX_TTL_SECONDS)
  // The replies go first, or a new answer could be made from an old one in between.
  if (replyKey) await replace(gate, replyKey, newGeneration(), lifetime(0, 'model'))
  await replace(gate, key, newGeneration(), lifetime(gate.ttlSeconds))
}

export function purgeQuestion(gate: GateState, key: string, level: Level = 'answer'): Promise<void> {
  return replace(gate, key, newGeneration(true), lifetime(gate.ttlSeconds, level))
}

/** Writes the new generation. It goes around the breaker, so a purge is tried even while the store keeps failing. */
async function replace(gate: GateState, key: string, generation: Bytes, seconds: number): Promise<void> {
  await callPart({ gate, isPatient: true }, 'store', () => gate.records.purge(key, generation, seconds))
}

/**
 * Puts the generations in place before the origin is called, so that a purge from then on ends the answer.
 * If the store fails, the answer is neither stored nor handed to another request.
 */
export async function withGenerations(call: Call, read: StoreRead): Promise<StoreRead> {
  if (read.failure) return read
  const [newest = {}] = read.held
  const isLacking = rules.lackingGenerations(newest)
  const ensure = async (name: (typeof NAMES)[number], position: number): Promise<void> => {
    if (isLacking[position]) newest[name] = await mint(call, read.keys[name], read.tick)
  }
  // Wait for every write, even after one has failed. Otherwise the next request could join a write that is about to
  // fail.
  const failed = (await Promise.allSettled(NAMES.map(ensure))).find((it) => it.status === 'rejected')
  return failed ? { ...read, failure: failed.reason } : read
}

/**
 * Writes a generation that the store lacks. Requests that lack the same one at the same time share one write. If each
 * wrote its own, it would end the entries of the others.
 */
async function mint(call: Call, key: string, since: number): Promise<Bytes> {
  const { gate } = call
  // A write may wait `timeoutMs` for its turn at the store, and then take `timeoutMs` more.
  const longestMs = 2 * gate.timeoutMs
  const other = mintsOf(gate).find(key, since)
  if (other) {
    const generation = await other.wait(Date.now() + longestMs)
    if (generation) return generation
    throw new MayreadError('store_failed', 'the store failed to write a generation')
  }
  const flight = mintsOf(gate).start(key, longestMs)
  let generation: Bytes | undefined
  try {
    generation = await withBreaker(call, 'write', () =>
      gate.records.mint(key, newGeneration(), lifetime(call.policy.ttlSeconds, call.policy.level)),
    )
    return generation
  } finally {
    flight.end(generation)
  }
}

const newGeneration = (isQuestionPurge = false): Bytes => randomBytes(rules.generationLength(isQuestionPurge))

/**
 * How long the store keeps a generation, in seconds. All of a tenant's model replies share one generation, whatever
 * their TTLs. So it lives at least as long as the default TTL needs, even if a call with a short TTL writes it.
 */
const lifetime = (ttlSeconds: number, level: Level = 'answer'): number =>
  LIFETIME_IN_TTLS * Math.max(level === 'model' ? REPLY_TTL_SECONDS : 1, Math.ceil(ttlSeconds))
