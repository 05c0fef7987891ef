import type { FreshAnswer } from '../../answer/fresh-answer.ts'
import { type Chunks, transformed } from '../../body/chunks.ts'
import { malformedReceipt } from '../../sources/notes.ts'
import { tellFailure, tellGiven } from '../../sources/recipients.ts'
import { rules } from '../../wasm/rules.ts'
import { parseJson } from '../fields.ts'
import { isBlank, type Line, Lines } from '../lines.ts'
import type { OriginResponse } from '../origin.ts'

/** The longest line that can be a part. A longer line of content is passed on in pieces. */
const LINE_BYTES = 2 ** 20

/** Moves the parts of a receipt that follow in a body to the answers that they guard, and passes the rest on. */
export function withoutParts(body: Chunks, origin: OriginResponse, answer: FreshAnswer, onNone: () => void): Chunks {
  const { framing } = origin.verdict
  const { recipients } = answer
  const lines = new Lines(LINE_BYTES, answer.buffer())
  let hasPart = false
  let inPart = false
  let isNamedPart = false
  /** What the lines since the last blank one were. */
  let event: 'empty' | 'parts' | 'content' = 'empty'

  function takesPart({ bytes }: Line): boolean {
    const parts = rules.readParts(framing, bytes.subarray(0, LINE_BYTES), true)
    if (Array.isArray(parts) && parts.length === 0) return false
    hasPart = true
    isNamedPart = framing === 'events' && 'reason' in parts
    const given = 'reason' in parts ? undefined : parseJson(parts.join())
    if (given !== undefined) tellGiven(recipients, given)
    else
      tellFailure(
        recipients,
        malformedReceipt(('detail' in parts && parts.detail) || 'a receipt must be JSON on one line'),
      )
    return true
  }

  function isPassedOn(line: Line): boolean {
    if (framing === 'events' && isBlank(line)) {
      // The blank line after a part that stood alone goes with it, so that the client sees no trace of one.
      const endsParts = event === 'parts'
      event = 'empty'
      inPart = endsParts
    } else if (line.begins) {
      // The data of an event whose name says that it is a part belongs to that part.
      inPart = takesPart(line) || (event === 'parts' && isNamedPart)
      event = inPart && event !== 'content' ? 'parts' : 'content'
    }
    return !inPart
  }

  return transformed(body, (chunk) => {
    const passed = lines.cut(chunk).filter(isPassedOn)
    if (!chunk && !hasPart) onNone()
    return passed.map(({ bytes }) => bytes)
  })
}
