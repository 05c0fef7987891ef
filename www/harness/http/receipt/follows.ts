import type { FreshAnswer } from '../../answer/fresh-answer.ts'
import { type Chunks, transformed } from '../../body/chunks.ts'
import { malformedReceipt } from '../../sources/notes.ts'
import { tellFailure, tellGiven } from '../../sources/recipients.ts'
import { type Framing, type ReadLine, rules } from '../../wasm/rules.ts'
import { Cutter, type Piece } from './cutter.ts'

/** The longest line that can be a receipt. A longer line of content is passed on in pieces. */
const LINE_BYTES = 2 ** 20

/** Takes the receipt lines out of a body, tells them to the answer's recipients, and passes the other lines on. */
export function withoutReceipts(body: Chunks, framing: Framing, answer: FreshAnswer, onNone: () => void): Chunks {
  const lines = new Cutter('line', LINE_BYTES, answer.buffer())
  let line: ReadLine | undefined
  let hasReceipt = false

  function isPassedOn({ bytes, begins }: Piece): boolean {
    if (line && !begins) return line.isContent
    line = rules.readLine(framing, bytes.subarray(0, LINE_BYTES), line?.event ?? 'empty')
    if (line.receipt) tellGiven(answer.recipients, JSON.parse(line.receipt))
    if (line.malformed) tellFailure(answer.recipients, malformedReceipt(line.malformed.detail ?? ''))
    hasReceipt ||= Boolean(line.receipt ?? line.malformed)
    return line.isContent
  }

  return transformed(body, (chunk) => {
    const passed = lines.cut(chunk).filter(isPassedOn)
    if (!chunk && !hasReceipt) onNone()
    return passed.map(({ bytes }) => bytes)
  })
}
