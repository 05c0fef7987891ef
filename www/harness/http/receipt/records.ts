import type { FreshAnswer } from '../../answer/fresh-answer.ts'
import { type Chunks, transformed } from '../../body/chunks.ts'
import type { Bytes } from '../../bytes.ts'
import { noRoom } from '../../limits/chunk-buffer.ts'
import { malformedReceipt } from '../../sources/notes.ts'
import { tell, tellFailure, tellGiven } from '../../sources/recipients.ts'
import { type Framing, rules } from '../../wasm/rules.ts'
import type { OriginResponse } from '../origin.ts'
import { Cutter } from './cutter.ts'

export const isStream = (framing: Framing): boolean => framing === 'events' || framing === 'lines'

/** Shows each record of a body to the user's `receipt`, and passes it on unchanged once its sources have been told. */
export function withRecordsRead(
  body: Chunks,
  origin: OriginResponse,
  answer: FreshAnswer,
  receipt: (record: never) => unknown,
): Chunks {
  const { framing } = origin.verdict
  const { recipients } = answer
  const { gate } = answer.call
  const unit = framing === 'events' ? 'event' : framing === 'lines' ? 'line' : 'body'
  const cutter = new Cutter(unit, gate.answerBytes, answer.buffer())
  /** Set once a record was too long to read. The failure has been reported by then, and blocks a checked answer. */
  let gaveUp = false
  let hasReceipt = false

  const tellMalformed = (problem = ''): void => tellFailure(recipients, malformedReceipt(problem))

  async function show(json: string): Promise<void> {
    // The user's `receipt` expects an answer, and may throw or find nothing in an error body such as `{"error": "…"}`.
    // Such a body has no list, and so no sources. It is passed on, and is not a malformed receipt.
    const isPlainError = !origin.response.ok && !json.includes('[')
    let given: unknown
    try {
      given = await receipt(JSON.parse(json) as never)
    } catch (error) {
      if (isPlainError) return
      gate.onError(error, 'receipt')
      return tellMalformed('receipt threw')
    }
    const used = (given as { used?: unknown[] } | null | undefined)?.used
    if (given === undefined || given === null || (isPlainError && !used)) return
    hasReceipt = true
    // Some back ends put an empty list in every record but the last, so an empty one counts once the body has ended.
    tellGiven(recipients, given, { mayBePlaceholder: true })
  }

  async function read(bytes: Bytes): Promise<void> {
    const records = rules.readRecords(framing, bytes)
    if (!Array.isArray(records)) return tellMalformed(records.detail)
    for (const json of records) await show(json)
  }

  return transformed(body, async (chunk) => {
    // Nothing more is held back once a record could not be read.
    if (gaveUp) return [...cutter.cut(undefined).map(({ bytes }) => bytes), ...(chunk ? [chunk] : [])]
    const pieces = cutter.cut(chunk)
    for (const { bytes, ends } of pieces) {
      if (gaveUp) break
      gaveUp = !ends || bytes.length > gate.answerBytes
      if (!gaveUp) await read(bytes)
      else if (bytes.length > gate.answerBytes)
        tellMalformed('a record that a receipt is read from is longer than limits.answerBytes')
      else tellFailure(recipients, noRoom())
    }
    if (!chunk && hasReceipt) tell(recipients, { receipt: {}, isReceipt: true })
    return pieces.map(({ bytes }) => bytes)
  })
}
