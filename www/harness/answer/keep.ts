import { LRUCache } from 'lru-cache'
import { type Bytes, concat } from '../bytes.ts'
import { type Call, type GateState, perGate } from '../call/call.ts'
import type { Leader } from '../coalesce/leader.ts'
import type { Report } from '../decisions/report.ts'
import { Turns } from '../limits/turns.ts'
import { purgeQuestion } from '../lookup/generations.ts'
import type { Miss } from '../lookup/lookup.ts'
import { entryIdOf, type StoreRead } from '../lookup/snapshot.ts'
import { askVersions } from '../parts/authorizer.ts'
import type { Failure } from '../parts/call-part.ts'
import { readRecords, writeRecord } from '../parts/store.ts'
import type { SourceAccumulator } from '../sources/accumulator.ts'
import { type Admission, type Keys, rules, type SharedRecords, type WholeAnswer, type Write } from '../wasm/rules.ts'

/**
 * One queue for each shared record, by its key. Adding a view means reading the record and writing it back, so two
 * writers at once would overwrite each other's view.
 */
const writersOf = perGate(() => new LRUCache<string, Turns>({ max: 1024 }))

/** A whole answer, as a private entry keeps it and as a shared one does. */
export type Pieces = Record<'own' | 'shared', Bytes[]>

interface Ended {
  /** What the store held when the origin was called. A change since then can cause a miss and nothing else. */
  read: StoreRead
  entry: Pick<WholeAnswer, 'madeAt' | 'nonce' | 'cost'>
  onStored: Miss['onStored']
  sources: SourceAccumulator
  leader: Leader | undefined
}

/**
 * Stores an answer if the rules admit it, and takes it back if a source comes late. Gives whether it stored, and never
 * rejects.
 */
export async function keep(call: Call, ended: Ended, pieces: Pieces): Promise<boolean> {
  const storing = store(call, ended, pieces).catch((error: Failure) => call.report.notStored(error.code, error))
  takeBackIfLate(call.gate, call.report, ended.sources.takenBack, ended.read.keys, storing)
  return (await storing) === true
}

async function store(call: Call, { read, entry, onStored, sources, leader }: Ended, pieces: Pieces): Promise<boolean> {
  const { gate, policy, report } = call
  if (read.failure) throw read.failure
  const { receipt } = sources
  const readable = [...receipt.used, ...receipt.guards]
  const ids = [...new Set(readable.map(([id]) => id))]
  const reply = await askVersions(
    call,
    ids,
    readable.some(([, version]) => version),
  )
  const lengths = { ownLength: lengthOf(pieces.own), sharedLength: lengthOf(pieces.shared) }
  const answer: WholeAnswer = { snapshot: read, ...policy, receipt, reply, ...entry, ...lengths }
  const admit = (existing?: SharedRecords): Admission | undefined => {
    const verdict = rules.admit(answer, gate.now(), existing)
    if (typeof verdict !== 'string') return verdict
    report.notStored(verdict)
    if (verdict === 'ttl_zero') report.hint({ name: 'cache-control' })
    return undefined
  }

  let admission = admit()
  if (!admission) return false
  const { key, index, directoryKey } = admission
  const body = directoryKey ? pieces.shared : pieces.own
  leader?.deliver({
    handover: [key, concat([index, ...body])],
    ids: [...ids, ...receipt.withheld, ...receipt.withheldGuards],
  })

  const endTurn = directoryKey ? await takeTurn(gate, key) : undefined
  try {
    const [existing] = directoryKey ? await readRecords(call, { record: key, directory: directoryKey }) : []
    if (existing) admission = admit(existing)
    if (!admission) return false
    const old = existing?.record ?? new Uint8Array()
    const bytesOf = ({ start, hasAnswer, kept }: Write): Bytes =>
      concat([start, ...(hasAnswer ? body : []), ...kept.map((range) => old.subarray(...range))])
    await Promise.all(admission.writes.map((write) => writeRecord(call, write.key, bytesOf(write), write.seconds)))
  } finally {
    endTurn?.()
  }
  const { shared, notShared, expiresAt } = admission
  const entryId = entryIdOf(call, read, entry.nonce)
  report.write({ stored: true, entryId, shared, expiresAt, ...(notShared && { notShared }) })
  // `onStored` indexes the question for `similar`. If that fails, the entry still hits by its wording.
  await onStored?.({ shared, expiresAt }).catch((error: unknown) => report.writeError(error))
  return true
}

/** A writer that has waited `timeoutMs` goes ahead. It may then write over another view, which costs a miss. */
function takeTurn(gate: GateState, key: string): Promise<(() => void) | undefined> {
  const turns = writersOf(gate).get(key) ?? new Turns(1, gate.timeoutMs)
  writersOf(gate).set(key, turns)
  return turns.take(() => true)
}

/**
 * Purges the answer's question if the origin names another source after the answer has ended. This is a separate
 * function so that its closures, which may wait for a long time, do not keep the answer's bytes in memory.
 */
function takeBackIfLate(
  gate: GateState,
  report: Report,
  isLate: Promise<void>,
  keys: Keys,
  storing: Promise<unknown>,
): void {
  isLate
    .then(() => Promise.all([purgeQuestion(gate, keys.questionGeneration), storing]))
    // `onError` has heard of a store that failed.
    .then(
      () => report.takenBack(),
      () => {},
    )
}

const lengthOf = (pieces: Bytes[]): number => pieces.reduce((length, piece) => length + piece.length, 0)
