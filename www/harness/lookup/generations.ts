// An entry is bound to a random generation of its tenant, of its question and, if private, of its principal. A purge replaces one.
// No generation is ever written twice, not even to extend its life: that could undo a purge.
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

/** A generation that expires ends its entries early. At this many TTLs, that costs them a twentieth of their life. */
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
  // No model reply from before a purge by entry may come back into that answer, however long the reply is kept.
  if (target.entryId !== undefined) return purgeQuestion(gate, key, MAX_TTL_SECONDS)
  // The replies go first, or a new answer could be made from an old one in between.
  if (replyKey) await replace(gate, replyKey, newGeneration(), lifetime(0, 'model'))
  await replace(gate, key, newGeneration(), lifetime(gate.ttlSeconds))
}

export function purgeQuestion(gate: GateState, key: string, seconds = lifetime(gate.ttlSeconds)): Promise<void> {
  return replace(gate, key, newGeneration(true), seconds)
}

/** It tries the store even while other calls leave that alone. */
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
  // It waits for all of them, or the next request could join one that is bound to fail.
  const failed = (await Promise.allSettled(NAMES.map(ensure))).find((it) => it.status === 'rejected')
  return failed ? { ...read, failure: failed.reason } : read
}

/** Requests that miss the same generation at once share one, or each would end the others' entries. */
async function mint(call: Call, key: string, since: number): Promise<Bytes> {
  const { gate } = call
  // A write may wait for its turn as long as it may take.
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

/** Replies with different TTLs have their tenant's generation in common, so a short one must not cut it short. */
const lifetime = (ttlSeconds: number, level: Level = 'answer'): number =>
  LIFETIME_IN_TTLS * Math.max(level === 'model' ? REPLY_TTL_SECONDS : 1, Math.ceil(ttlSeconds))
