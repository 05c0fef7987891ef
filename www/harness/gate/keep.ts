import { type Bytes, concat, randomBytes } from '../bytes.ts'
import { type Receipt, rules } from '../wasm/rules.ts'
import { askVersions, nonsense } from './ask.ts'
import type { Call, GateState } from './call.ts'
import type { Search } from './inquiry.ts'
import type { Lead } from './lead.ts'
import type { Notes } from './notes.ts'
import type { Reading } from './reading.ts'
import type { Report } from './report.ts'
import { probeStore, writeRecord } from './store.ts'
import { type Failure, timed } from './timed.ts'
import { placeView } from './views.ts'

const ENTRY_ID_BYTES = 8

/**
 * Stores an answer if the rules admit it, and writes to the decision whether they did. Gives the keys of the records
 * that may hold it. Never rejects.
 */
export async function keep(
  call: Call,
  { reading, at, search }: { reading: Reading; at: number; search: Search | undefined },
  notes: Notes,
  answer: Bytes[],
  lead: Lead | undefined,
): Promise<string[]> {
  const { gate, report } = call
  let keys: string[] = []
  try {
    const { used, withheld } = notes.sum()
    const reply = await askVersions(call, used)
    const start = { snapshot: reading, share: gate.share, at, ttlSeconds: gate.ttlSeconds }
    const length = answer.reduce((length, piece) => length + piece.length, 0)
    const admission = rules.admit(start, notes.all, reply, length, randomBytes(ENTRY_ID_BYTES), gate.now())
    if (typeof admission === 'string') {
      report.notStored(admission, nonsense(admission))
      return keys
    }

    const { key, entryId, expiresAt, storeSeconds } = admission
    const record = concat([admission.index, ...answer])
    // Another process may have purged meanwhile, which the waiters must see if the store can show it.
    if (reading.failure && lead?.hasWaiters) await probeStore(call, reading.keys.tenantGeneration)
    lead?.deliver({ handover: { key, record }, ids: [...used, ...withheld] })
    if (reading.failure) throw reading.failure
    const { writes, shared } = admission.shared
      ? await placeView(call, reading, admission, record)
      : { writes: [{ key, record, storeSeconds, hasAnswer: true }], shared: false }
    keys = writes.flatMap((it) => (it.hasAnswer ? [it.key] : []))
    await Promise.all(writes.map((it) => writeRecord(call, it.key, it.record, it.storeSeconds)))
    const notShared = admission.shared && !shared ? 'too_many_views' : admission.notShared
    report.write({ stored: true, entryId, shared, ...(notShared && { notShared }) })
    // The entry still hits by its wording.
    await search?.remember({ shared, expiresAt }).catch((error: unknown) => report.explain(error))
  } catch (error) {
    report.notStored((error as Failure).code, error)
  }
  return keys
}

/** Gives a function that takes a stored answer back, if a note that comes after its end would have restricted it. */
export function retractor(gate: GateState, report: Report, notes: Receipt[], kept: Promise<string[]>) {
  async function retract(key: string, late: Receipt): Promise<void> {
    const record = rules.retraction(key, notes, late)
    if (!record) return
    // Like a purge, it tries even a store that other calls leave alone.
    const write = () => gate.records.write(key, record, Math.ceil(gate.ttlSeconds))
    await timed({ gate, env: undefined, client: {} }, 'store_failed', write)
    report.retracted()
  }
  return (late: Receipt): void =>
    void kept.then((keys) => Promise.all(keys.map((key) => retract(key, late)))).catch(() => {})
}
