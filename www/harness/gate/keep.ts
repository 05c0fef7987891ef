import { type Bytes, concat, randomBytes } from '../bytes.ts'
import { type Admission, type Receipt, rules, type Snapshot } from '../wasm/rules.ts'
import { askVersions, nonsense } from './ask.ts'
import type { Call, Caller, GateState } from './call.ts'
import type { Lead } from './lead.ts'
import type { Notes } from './notes.ts'
import type { Report } from './report.ts'
import { andThen, type Failure, timed } from './timed.ts'

const ENTRY_ID_BYTES = 8

/** Stores an answer if the rules admit it, and writes to the decision whether they did. Gives its key. Never rejects. */
export async function keep(
  call: Call,
  { reading, at }: { reading: Snapshot; at: number },
  notes: Notes,
  answer: Bytes[],
  lead: Lead | undefined,
): Promise<string | undefined> {
  const { gate, report } = call
  let key: string | undefined
  try {
    const reply = await askVersions(call, notes.sum().used)
    const start = { snapshot: reading, share: gate.share, at, ttlSeconds: gate.ttlSeconds }
    const length = answer.reduce((length, piece) => length + piece.length, 0)
    const admission = rules.admit(start, notes.all, reply, length, randomBytes(ENTRY_ID_BYTES), gate.now())
    if (typeof admission === 'string') return void report.notStored(admission, nonsense(admission))

    key = admission.key
    const record = concat([admission.index, ...answer])
    lead?.deliver({ key: admission.key, record })
    await (admission.shared ? addView : write)(call, admission, record)
    report.write({ stored: true, entryId: admission.entryId, shared: admission.shared })
  } catch (error) {
    report.notStored((error as Failure).code, error)
  }
  return key
}

/** Gives a function that takes a stored answer back, if a note that comes after its end would have restricted it. */
export function retractor(gate: GateState, report: Report, notes: Receipt[], kept: Promise<string | undefined>) {
  async function retract(late: Receipt): Promise<void> {
    const key = await kept
    const record = key && rules.retraction(key, notes, late)
    if (!key || !record) return
    await write({ gate, env: undefined, client: {} }, { key, storeSeconds: Math.ceil(gate.ttlSeconds) }, record)
    report.retracted()
  }
  return (late: Receipt): void => void retract(late).catch(() => {})
}

type Place = Pick<Admission, 'key' | 'storeSeconds'>

function write(call: Omit<Caller, 'reader'>, { key, storeSeconds }: Place, record: Bytes): void | Promise<void> {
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
