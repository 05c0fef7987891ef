import type { FreshAnswer } from '../../answer/fresh-answer.ts'
import { type Chunks, transformed } from '../../body/chunks.ts'
import { MayreadError } from '../../error.ts'
import { malformedReceipt, refusalNote } from '../../sources/notes.ts'
import { tell, tellFailure, tellGiven } from '../../sources/recipients.ts'
import type { HandlerOptions } from '../../types.ts'
import { RECEIPT } from '../gate-headers.ts'
import type { OriginResponse } from '../origin.ts'
import { withoutReceipts } from './follows.ts'
import { readAhead } from './hold.ts'
import { isStream, withRecordsRead } from './records.ts'

/** Moves the origin's receipt, from its headers or its body, to the answers that it guards. */
export async function takeReceipt(
  answer: FreshAnswer,
  origin: OriginResponse,
  { receipt, requireReceipt }: Pick<HandlerOptions, 'receipt' | 'requireReceipt'>,
): Promise<void> {
  const { recipients, sources } = answer
  const {
    headers,
    verdict,
    response: { ok },
  } = origin
  const { follows, framing } = verdict
  headers.delete(RECEIPT)
  if (verdict.hasTrailer) {
    headers.delete('trailer')
    tell(recipients, refusalNote('receipt_trailer'))
  }
  if (verdict.malformed) tellFailure(recipients, malformedReceipt(verdict.malformed.detail ?? ''))
  if (verdict.receipt) tellGiven(recipients, JSON.parse(verdict.receipt))

  const missing = (): void => void (ok && tellMissing(answer))
  if (follows && !origin.body) missing()
  if (origin.body && (follows || receipt)) {
    origin.namesSourcesLate = true
    if (verdict.isEncoded) {
      return tellFailure(recipients, malformedReceipt('a receipt cannot be read from a body in this Content-Encoding'))
    }
    if (follows) {
      headers.delete('content-length')
      origin.body = withoutReceipts(origin.body, framing, answer, missing)
    }
    if (receipt && framing !== 'file' && framing !== 'binary') {
      origin.body = withRecordsRead(origin.body, origin, answer, receipt)
      // A body that is no stream is one record. Its first byte is released only after all of it has been read for
      // sources, so waiting for that byte lets the check run before the status is sent.
      if (!isStream(framing)) origin.body = await readAhead(origin.body, answer, (length) => length > 0)
    }
  }
  if (requireReceipt && ok && !sources.state.hasReceipt) origin.body = await awaitReceipt(answer, origin.body)
}

/** `requireReceipt`: gives the body once a receipt has come, or it has been told that none did. */
async function awaitReceipt(answer: FreshAnswer, body: Chunks | null): Promise<Chunks | null> {
  const { sources } = answer
  const { answerBytes, shadow } = answer.call.gate
  const isSettled = (): boolean => sources.state.hasReceipt || sources.errors.has('receipt_missing')
  if (body && shadow) {
    let length = 0
    return transformed(body, (chunk) => {
      length += chunk?.length ?? 0
      if (!isSettled() && (!chunk || length > answerBytes)) tellMissing(answer)
      return chunk ? [chunk] : []
    })
  }
  let isTooLong = false
  function isEnough(length: number): boolean {
    isTooLong = length > answerBytes
    return isTooLong || isSettled()
  }
  const whole = body && (await readAhead(body, answer, isEnough))
  if (!isSettled()) tellMissing(answer, isTooLong ? 'no receipt came within limits.answerBytes' : undefined)
  return whole
}

function tellMissing(
  { recipients }: FreshAnswer,
  problem = 'the answer came without the receipt that was expected',
): void {
  tellFailure(recipients, new MayreadError('receipt_missing', problem))
}
