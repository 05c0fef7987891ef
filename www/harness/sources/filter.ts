import type { Asker, GateState } from '../call/call.ts'
import { readerOf } from '../call/reader.ts'
import { MayreadError } from '../error.ts'
import { callback, checkOptions, integer, optionError } from '../options.ts'
import { withReply } from '../parts/authorizer.ts'
import type { FilterOptions, Principal } from '../types.ts'
import * as copy from '../wasm/copy.ts'
import { rules, type Source } from '../wasm/rules.ts'
import { Listing } from './guards.ts'
import { refusalNote } from './notes.ts'
import { failEnclosingAnswers, join, type Recipient, tell } from './recipients.ts'

/** `gate.filter`. */
export async function filterByGate(
  gate: GateState,
  principal: Principal,
  candidates: readonly unknown[],
  options?: FilterOptions<unknown>,
): Promise<unknown[]> {
  const reader = readerOf(principal)
  if ('reason' in reader) {
    failEnclosingAnswers()
    throw reader.error
  }
  const caller = { gate, reader }
  const { answers, surroundings, leave } = join(caller)
  const recipients = [...answers.map(({ sources }) => sources), new Listing(caller, surroundings)]
  return filterFor(caller, recipients, candidates, options).finally(leave)
}

/** The readable candidates. The decisions, or the failure, go to every answer that the call runs for. */
export async function filterFor<Candidate>(
  caller: Asker,
  recipients: Recipient[],
  given: readonly Candidate[],
  options: FilterOptions<Candidate> = {},
): Promise<Candidate[]> {
  let note = refusalNote('filter_failed')
  let failure: unknown
  try {
    checkOptions('filter', options, { id: callback, version: callback, limit: integer(0, Number.MAX_SAFE_INTEGER) })
    const { distinct, sources } = copy.reading('invalid_candidates', 'candidates', () => copyCandidates(given, options))
    const { id, version, limit = distinct.length } = options
    const candidates = { sources, count: given.length, areIds: !id && !version, limit }
    const { allowed, receipt } = await withReply({ ...caller, isPatient: true }, (reply) =>
      rules.filter(candidates, reply),
    )
    note = { receipt, isAllowed: true, isReceipt: true }
    return allowed.map((position) => distinct[position] as Candidate)
  } catch (error) {
    failure = error
    throw error
  } finally {
    tell(recipients, note, failure)
  }
}

function copyCandidates<Candidate>(
  given: readonly Candidate[],
  options: FilterOptions<Candidate>,
): { distinct: Candidate[]; sources: Source[] } {
  const invalid = (problem: string, cause?: unknown) => new MayreadError('invalid_candidates', problem, { cause })
  if (!Array.isArray(given)) throw invalid('candidates must be an array')
  // The rules refuse a list that is too long, by its count.
  const distinct = given.length <= copy.MAX_LIST ? [...new Set<Candidate>(given)] : []
  const sources = distinct.map((candidate): Source => {
    let read: unknown[]
    try {
      read = [options.id ? options.id(candidate) : candidate, options.version?.(candidate)]
    } catch (cause) {
      throw invalid('filter: id or version threw for one of the candidates', cause)
    }
    // A numeric id, such as a serial key, throws. If it were just denied, the search would seem to have found nothing.
    if (copy.isNumeric(read[0]))
      throw invalid('candidates has a number as an id. An id is a string: convert it with String(id)')
    return [copy.text(read[0]), copy.version(read[1])]
  })
  // Objects with no `id` option would all be denied, which would also look like a search that found nothing.
  if (
    !options.id &&
    sources.every(([id]) => id === '') &&
    distinct.some((it) => typeof it === 'object' && it !== null)
  ) {
    throw optionError('filter', 'id is needed for candidates that are not ids')
  }
  return { distinct, sources }
}
