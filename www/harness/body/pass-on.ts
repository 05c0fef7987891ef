// A fresh answer that leaves as it is made, as a response's body or as a function's chunks. Its bytes go through
// `checked-body.ts`, which stops them while a source is unchecked, and `recorder.ts`, which copies them for the store.
import type { FreshAnswer } from '../answer/fresh-answer.ts'
import type { Pieces } from '../answer/keep.ts'
import type { Bytes } from '../bytes.ts'
import { termsNote } from '../sources/notes.ts'
import { tell } from '../sources/recipients.ts'
import type { Reason } from '../types.ts'
import type { Refusal, Terms } from '../wasm/rules.ts'
import { CheckedBody } from './checked-body.ts'
import type { Chunks } from './chunks.ts'
import { BodyRecorder, type RecordingEnd, SHORT_BYTES } from './recorder.ts'

/** How long the decision on a long answer that is not stored waits for its client to start reading. */
const UNREAD_MS = 1000
/** How long a receipt may still come after a client has hung up on the last event. */
const LINGER_MS = 1000

const NOT_WHOLE: Partial<Record<RecordingEnd, Reason>> = {
  too_large: 'answer_too_large',
  no_room: 'buffer_full',
  broken: 'unfinished',
}

interface FreshBody {
  chunks: Chunks
  /** When the origin should have named a source. Identical requests stop waiting soon after that if it has not. */
  sourcesDue: 'at_once' | 'with_its_text' | 'by_its_end'
  /**
   * What to do with the answer if the client hangs up right after the last event. With `linger`, the gate reads on for
   * a moment, in case more receipt lines follow.
   */
  afterHangUp: 'store' | 'linger' | 'drop'
  /**
   * Whether the host keeps the process running after the body has closed. If not, it closes once the answer is stored.
   */
  hasBackground: boolean
  /** Set this to have the body's end judged even when it will not be stored. It is called however the body ends. */
  onJudged?: ((flaw: Refusal | undefined) => void) | undefined
  /** Hears of an error of `chunks` before the client does. */
  onBreak(error: unknown): unknown
  judge(copy: Bytes, hungUp: boolean): Terms | Refusal
  pack(copy: Bytes): Pieces
}

/** Gives the stream for the client, and ends the answer when its body ends. */
export function passOn(answer: FreshAnswer, body: FreshBody): ReadableStream<Uint8Array> {
  const { call, sources, leader } = answer
  const isUnwanted = (): boolean => Boolean(sources.state.notStored) && !body.onJudged
  if (body.sourcesDue === 'at_once') leader?.expectSources()
  const checked = new CheckedBody(body.chunks, answer, {
    onBreak: body.onBreak,
    onProgress(hasChunk) {
      if (hasChunk && body.sourcesDue !== 'by_its_end') leader?.expectSources()
      if (isUnwanted() && recorder.hasCopy) recorder.dropCopy(SHORT_BYTES)
    },
  })
  const recorder: BodyRecorder = new BodyRecorder(
    checked,
    // Even an answer that is not stored is read ahead, so that a short one ends though nobody reads it.
    isUnwanted() ? SHORT_BYTES : call.gate.answerBytes,
    {
      budget: call.gate.budget,
      mayEndByCancel: call.policy.level === 'model',
      lingerMs() {
        if (body.afterHangUp !== 'linger' || !recorder.hasCopy || 'reason' in body.judge(recorder.bytes, true)) return 0
        answer.outliveClient()
        return LINGER_MS
      },
    },
  )
  const ended = follow(answer, body, recorder, checked)
  return recorder.stream(body.hasBackground ? undefined : ended)
}

async function follow(
  answer: FreshAnswer,
  body: FreshBody,
  recorder: BodyRecorder,
  checked: CheckedBody,
): Promise<void> {
  const { signal } = answer.call.client
  const cancel = (): void => recorder.cancel(signal?.reason)
  signal?.addEventListener('abort', cancel)
  answer.leader?.ignoreHangUp()

  const end = await recorder.ended
  const result = piecesOf(answer, body, recorder, end)
  recorder.dropCopy()
  // Give no advice about a broken connection, because no setting would mend it.
  if (end === 'broken') answer.call.report.hints = undefined
  if (end === 'too_large' || end === 'no_room') {
    const unread = setTimeout(() => recorder.isRead || answer.reportEarly(), UNREAD_MS)
    await checked.ended
    clearTimeout(unread)
  }
  signal?.removeEventListener('abort', cancel)
  await answer.end(result)
}

/** What to store of the copy, or why not to. */
function piecesOf(answer: FreshAnswer, body: FreshBody, recorder: BodyRecorder, end: RecordingEnd): Pieces | Reason {
  const hungUp = end === 'cancelled'
  const isDropped = hungUp && (body.afterHangUp !== 'store' || !recorder.hasCopy)
  const { notStored } = answer.sources.state
  const flaw = NOT_WHOLE[end] ?? (isDropped ? 'aborted' : recorder.hasCopy ? undefined : 'buffer_full')
  const reason = (body.onJudged ? undefined : notStored) ?? flaw
  const terms = reason ? { reason } : body.judge(recorder.bytes, hungUp)
  body.onJudged?.('reason' in terms ? terms : undefined)
  if ('reason' in terms) return answer.doNotStore(terms)
  answer.outliveClient()
  tell(answer.recipients, termsNote(terms))
  return body.pack(recorder.bytes)
}
