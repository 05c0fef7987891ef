import { type Bytes, concat, randomBytes } from '../bytes.ts'
import { type Admission, rules, type Snapshot } from '../wasm/rules.ts'
import { askCatalog, nonsense } from './ask.ts'
import type { Call } from './call.ts'
import type { Lead } from './lead.ts'
import type { Notes } from './notes.ts'
import { andThen, type Failure, timed } from './timed.ts'

const ENTRY_ID_BYTES = 8

/** Stores an answer if the rules admit it, and writes to the decision whether they did. Never rejects. */
export async function keep(
  call: Call,
  { reading, at }: { reading: Snapshot; at: number },
  notes: Notes,
  answer: Bytes[],
  lead: Lead | undefined,
): Promise<void> {
  const { gate, report } = call
  try {
    const reply = await askCatalog(call, notes.sum().used)
    const start = { snapshot: reading, share: gate.share, at, ttlSeconds: gate.ttlSeconds }
    const length = answer.reduce((length, piece) => length + piece.length, 0)
    const admission = rules.admit(start, notes.all, reply, length, randomBytes(ENTRY_ID_BYTES), gate.now())
    if (typeof admission === 'string') return report.notStored(admission, nonsense(admission))

    const record = concat([admission.index, ...answer])
    lead?.deliver({ key: admission.key, record })
    await (admission.shared ? addView : write)(call, admission, record)
    report.write({ stored: true, entryId: admission.entryId, shared: admission.shared })
  } catch (error) {
    report.notStored((error as Failure).code, error)
  }
}

type Place = Pick<Admission, 'key' | 'storeSeconds'>

function write(call: Call, { key, storeSeconds }: Place, record: Bytes): void | Promise<void> {
  return timed(call, 'store_failed', () => call.gate.records.write(key, record, storeSeconds))
}

/** Reads the record again, as others may have added views while this answer was made. */
function addView(call: Call, place: Place, record: Bytes): void | Promise<void> {
  const { key } = place
  const reading = timed(call, 'store_failed', () => call.gate.records.read({ old: key }))
  return andThen(reading, ([{ old }]) => {
    const merged = old && rules.mergeViews(key, record, old, call.gate.now())
    if (!merged) return write(call, place, record)
    const kept = merged.kept.map(([start, end]) => old.subarray(start, end))
    const all = concat([merged.index, record.subarray(merged.answerStart), ...kept])
    return write(call, { key, storeSeconds: merged.storeSeconds }, all)
  })
}
