import type { Bytes } from '../bytes.ts'
import type { Call } from '../call/call.ts'
import { tick } from '../limits/tick.ts'
import { callPart } from '../parts/call-part.ts'
import { copyRevisions } from '../parts/revisions.ts'
import { readRecords } from '../parts/store.ts'
import { type Held, type RequestKeys, rules, type Snapshot, type Subject } from '../wasm/rules.ts'
import type { Question } from './question.ts'

/** Above this, WebCrypto hashes faster than the wasm module does. The key is the same either way. */
const HASH_IN_WASM_BYTES = 1024

/** A request's keys, and what the store held under them. */
export interface StoreRead extends Snapshot, RequestKeys {
  revisions: Subject['revisions']
  /** When the read began. Work that has ended since may be missing from it. */
  tick: number
  /** Present if the store could not be read, or could not take a generation. */
  failure?: unknown
}

/** Makes a request's keys, and reads them all in one call to the store. */
export async function readStore(call: Call, { head, body, topic, outerGenerations }: Question): Promise<StoreRead> {
  const { gate, reader, policy } = call
  // A change that matters to a model's reply changes its prompt.
  const given = policy.level === 'answer' ? gate.revisions : []
  const revisions =
    typeof given === 'function'
      ? copyRevisions(await callPart(call, 'revisions', (io) => given(reader.principal, io)))
      : given
  const isHashed = body.length > HASH_IN_WASM_BYTES
  const subject = {
    head,
    body: isHashed ? await sha256(body) : body,
    isHashed,
    revisions,
    share: policy.share,
    level: policy.level,
    topic,
    ...(gate.onDecision && { digestSecret: gate.secret ?? gate.records.idSecrets()[0] }),
  }
  const named = rules.storeKeys(reader.identity, subject)
  const { keys } = named
  call.report.writeDigests(named.digests)
  const read: StoreRead = {
    ...named,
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

/** All that a miss needs. A refused record may be megabytes, and a miss lasts as long as a model takes. */
export function generationsIn({ tenantGeneration, principalGeneration, questionGeneration }: Held): Held {
  return { tenantGeneration, principalGeneration, questionGeneration }
}

/** The id of an entry that answers this request's question. */
export const entryIdOf = (
  { gate, reader }: Call,
  read: StoreRead,
  { nonce, isFormer }: { nonce: Bytes; isFormer?: boolean },
): string =>
  rules.entryId(
    gate.records.idSecrets()[0],
    reader.identity.tenantId,
    nonce,
    isFormer ? read.formerTag : read.questionTag,
  )

const sha256 = async (bytes: Bytes): Promise<Bytes> => new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))
