import type { Bytes } from '../bytes.ts'
import type { Call } from '../call/call.ts'
import { tick } from '../limits/tick.ts'
import { callPart } from '../parts/call-part.ts'
import { copyRevisions } from '../parts/revisions.ts'
import { readRecords } from '../parts/store.ts'
import { type Held, type KeyScope, type RequestKeys, rules, type Snapshot } from '../wasm/rules.ts'
import { HASH_IN_WASM_BYTES, type Question, revisionsOf, scopeOf } from './question.ts'

/** A request's keys, and what the store held under them. */
export interface StoreRead extends Snapshot, RequestKeys {
  revisions: KeyScope['revisions']
  /** When the read began. Work that has ended since may be missing from it. */
  tick: number
  /** Present if the store could not be read, or could not take a generation. */
  failure?: unknown
}

/** Reads all of a request's keys in one call to the store. */
export async function readStore(call: Call, question: Question): Promise<StoreRead> {
  const { keying, outerGenerations } = question
  const given = revisionsOf(call)
  const revisions =
    typeof given === 'function'
      ? copyRevisions(await callPart(call, 'revisions', (io) => given(call.reader.principal, io)))
      : given
  let named = keying
  if ('subject' in named) {
    const body = named.matched?.body ?? question.asked.key ?? question.body
    // A page that is served over plain http has no WebCrypto.
    const isHashed = body.length > HASH_IN_WASM_BYTES && crypto.subtle !== undefined
    named = rules.storeKeys(scopeOf(call, revisions), named.subject, isHashed ? await sha256(body) : body, isHashed)
  }
  const { keys, questionTags, digests } = named
  call.report.writeDigests(digests)
  const read: StoreRead = {
    keys,
    questionTags,
    ownKey: keys.own,
    sharedKey: keys.shared,
    held: [{}],
    outerGenerations,
    revisions,
    tick: tick(),
  }
  try {
    read.held = await readRecords(call, keys)
  } catch (failure) {
    read.failure = failure
  }
  return read
}

/**
 * Keeps the generations and drops the records. A miss lasts as long as the model takes, and should not hold a refused
 * record, which may be megabytes, for that long.
 */
export function generationsIn({ tenantGeneration, principalGeneration, questionGeneration }: Held): Held {
  return { tenantGeneration, principalGeneration, questionGeneration }
}

/** The id of the entry that this request's answer is stored as. */
export const entryIdOf = ({ gate, reader }: Call, read: StoreRead, nonce: Bytes): string =>
  rules.entryId(gate.records.idSecrets()[0], reader.identity.tenantId, nonce, read.questionTags)

const sha256 = async (bytes: Bytes): Promise<Bytes> => new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))
