// The requests of a log, grouped by their question. `history.ts` finds in each group why a request met no entry, and
// `bounds.ts` how many could have hit with other settings.
import type { Digests, Logged } from './logged.ts'

const MAX_BYTES = 48 * 2 ** 20
/** The most memory for one question. Once it is used up, that question's later requests are counted but not kept. */
const MAX_QUESTION_BYTES = MAX_BYTES / 4
const REQUEST_BYTES = 300
const QUESTION_BYTES = 400
const DIGESTS = 2 ** 48

/** What is kept of one request. */
export interface Asked
  extends Pick<Digests, 'inputs' | 'own' | 'shared'>,
    Pick<Logged, 'nearMiss' | 'notShared' | 'isShared' | 'maxAge' | 'originMs'> {
  time: number
  person: string | undefined
  /** `unexplained` is a miss that met no entry, and has no other cause. `fixed` would miss under any setting. */
  kind: 'uncounted' | 'expired' | 'hit' | 'similar' | 'waiter' | 'unexplained' | 'fixed' | 'miss'
  /** Present if it stored an entry, or hit one. */
  expiresAt: number | undefined
  /** Whether its own cache headers gave its answer less time than the gate's setting. */
  isCutShort: boolean
  /** Whether its answer would have stayed with its asker, however much the gate shared. */
  isPersonal: boolean
  /** The position of its documents among the `views` of its question. */
  view: number
}

export interface Question {
  requests: Asked[]
  /** Each is the JSON of the used ids with their versions, and of the withheld ids. */
  views: Map<string, number>
  /** How often it was asked, kept or not. */
  count: number
  bytes: number
}

/**
 * When memory is short, it keeps the questions with the lowest digests. Those are a random sample, each with all its
 * requests.
 */
export class Repeats {
  /** The fraction of all questions that is kept. */
  rate = 1
  isSampled = false
  readonly #questions = new Map<number, Question>()
  #bytes = 0

  add(decision: Logged, digests: Digests, time: number, kind = kindOf(decision)): void {
    const isUnexplained = kind === 'unexplained'
    if (digests.question >= this.rate * DIGESTS) return
    const question: Question = this.#questions.get(digests.question) ?? {
      requests: [],
      views: new Map(),
      count: 0,
      bytes: 0,
    }
    this.#questions.set(digests.question, question)
    question.count++
    if (question.bytes > MAX_QUESTION_BYTES) {
      this.isSampled = true
      return
    }
    const { nearMiss, notShared, isShared, stored, outcome, expiresAt = time } = decision
    const view = viewOf(decision)
    const bytes =
      REQUEST_BYTES +
      (question.count === 1 ? QUESTION_BYTES : 0) +
      (question.views.has(view) ? 0 : 2 * view.length + 64) +
      (isUnexplained && nearMiss ? 128 + 2 * `${nearMiss.differs}`.length : 0)
    if (!question.views.has(view)) question.views.set(view, question.views.size)
    question.requests.push({
      time,
      inputs: digests.inputs,
      own: digests.own,
      shared: digests.shared,
      person: decision.principalId,
      kind,
      maxAge: decision.maxAge,
      originMs: decision.originMs,
      isCutShort: isCutShort(decision),
      expiresAt: stored || outcome === 'hit' ? expiresAt : undefined,
      nearMiss: isUnexplained ? nearMiss : undefined,
      notShared,
      isShared,
      isPersonal: isPersonal(decision),
      view: question.views.get(view) as number,
    })
    question.bytes += bytes
    this.#bytes += bytes
    while (this.#bytes > MAX_BYTES) this.#keepFewer()
  }

  /** Each with its requests in order of time. */
  *questions(): Generator<Question> {
    for (const question of this.#questions.values()) {
      question.requests.sort((one, other) => one.time - other.time)
      yield question
    }
  }

  #keepFewer(): void {
    this.isSampled = true
    this.rate /= 2
    for (const [digest, { bytes }] of this.#questions) {
      if (digest >= this.rate * DIGESTS && this.#questions.delete(digest)) this.#bytes -= bytes
    }
  }
}

function kindOf({ outcome, reason, detail, notStored, hasWaited }: Logged): Asked['kind'] {
  if (outcome === 'hit') return detail === 'similar' ? 'similar' : hasWaited ? 'waiter' : 'hit'
  const isFixed =
    outcome !== 'miss' || reason === 'client_no_cache' || reason.endsWith('_failed') || notStored === 'no_sources'
  return isFixed && reason !== 'similar_failed' ? 'fixed' : reason === 'expired' ? reason : 'miss'
}

export const isCutShort = ({ maxAge, settings }: Logged): boolean =>
  maxAge !== undefined && maxAge < (settings?.ttlSeconds ?? 0)

const isPersonal = ({ level, notShared, isWithheldUnknown, outcome, isShared, settings }: Logged): boolean =>
  level === 'answer' &&
  (notShared === 'private' || isWithheldUnknown || (outcome === 'hit' && !isShared && settings?.share === 'tenant'))

/** A prompt has one reply, whatever its sources. */
function viewOf({ level, sourceIds = [], sourceVersions, withheldIds }: Logged): string {
  return JSON.stringify(level === 'model' ? [[], []] : [sourceIds.map((id) => [id, sourceVersions[id]]), withheldIds])
}
