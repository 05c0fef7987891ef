import type { FreshAnswer } from '../../answer/fresh-answer.ts'
import { type Chunks, transformed } from '../../body/chunks.ts'
import type { Bytes } from '../../bytes.ts'
import { noRoom } from '../../limits/chunk-buffer.ts'
import { malformedReceipt } from '../../sources/notes.ts'
import { tell, tellFailure, tellGiven } from '../../sources/recipients.ts'
import { type Framing, rules } from '../../wasm/rules.ts'
import { isBlank, isLineEnd, Lines } from '../lines.ts'
import type { OriginResponse } from '../origin.ts'

export const isStream = (framing: Framing): boolean => framing === 'events' || framing === 'lines'

/** Shows each record of a body to the user's `receipt`, and passes it on unchanged once its part has been told. */
export function withPartsRead(
  body: Chunks,
  origin: OriginResponse,
  answer: FreshAnswer,
  receipt: (record: never) => unknown,
): Chunks {
  const { framing } = origin.verdict
  const { recipients } = answer
  const { gate } = answer.call
  const lines = isStream(framing) ? new Lines(gate.answerBytes, answer.buffer()) : undefined
  const record = answer.buffer()
  /** A refusal has been told by then, which stops the answer wherever answers are checked. */
  let gaveUp = false
  let hasPart = false

  const tellMalformed = (problem = ''): void => tellFailure(recipients, malformedReceipt(problem))

  async function show(json: string): Promise<void> {
    // A function that was written for answers finds no list in `{"error": "…"}`, which is no fault of the reply.
    const isPlainError = !origin.response.ok && !json.includes('[')
    let part: unknown
    try {
      part = await receipt(JSON.parse(json) as never)
    } catch (error) {
      if (isPlainError) return
      gate.onError(error, 'receipt')
      return tellMalformed('receipt threw')
    }
    const used = (part as { used?: unknown[] } | null | undefined)?.used
    if (part === undefined || part === null || (isPlainError && !used)) return
    hasPart = true
    // Some back ends put an empty list in every record but the last, so an empty one counts once the body has ended.
    tellGiven(recipients, part, { mayBePlaceholder: true })
  }

  async function read(bytes: Bytes): Promise<void> {
    const records = rules.readParts(framing, bytes, false)
    if (!Array.isArray(records)) return tellMalformed(records.detail)
    for (const json of records) await show(json)
  }

  return transformed(body, async (chunk) => {
    const passed: Uint8Array[] = []
    async function add(bytes: Uint8Array, endsRecord: boolean): Promise<void> {
      // Line ends between two records.
      if (endsRecord && record.length === 0 && bytes.every(isLineEnd)) return void passed.push(bytes)
      record.add(bytes)
      if (record.length > gate.answerBytes && !gaveUp) {
        gaveUp = true
        tellMalformed('a record that a receipt is read from is longer than limits.answerBytes')
      } else if (record.isOver && !gaveUp) {
        gaveUp = true
        tellFailure(recipients, noRoom())
      }
      if (endsRecord && !gaveUp) await read(record.bytes)
      if (endsRecord || gaveUp) passed.push(record.take())
    }
    if (lines) for (const line of lines.cut(chunk)) await add(line.bytes, framing === 'lines' || isBlank(line))
    else if (chunk) await add(chunk, false)
    if (!chunk) await add(new Uint8Array(), true)
    if (!chunk && hasPart) tell(recipients, { receipt: {}, isReceipt: true })
    return passed
  })
}
