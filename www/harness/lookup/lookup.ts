// From a question to a released answer. `question.ts` says what counts of a request, `snapshot.ts` reads the store, and
// this file has the rules judge what was there. After a miss, `../decisions/explain.ts` says what set it apart.
import type { Bytes } from '../bytes.ts'
import type { Call } from '../call/call.ts'
import { isRulesFailure, type MayreadError } from '../error.ts'
import { withReply } from '../parts/authorizer.ts'
import type { Failure } from '../parts/call-part.ts'
import { readRecords } from '../parts/store.ts'
import type { Reason } from '../types.ts'
import { type Cost, type LookupOptions, type LookupVerdict, type Receipt, rules } from '../wasm/rules.ts'
import type { Bypass, Question } from './question.ts'
import { generationsIn, readStore, type StoreRead } from './snapshot.ts'

export type Lookup = Hit | Miss | Bypass

/** An answer that the release rule has freed for this reader. */
export interface Hit {
  kind: 'hit'
  answer: Bytes
  entryId: string
  /** Empty if nobody has a use for it. */
  receipt: Receipt
  cost: Cost | undefined
  /** The key of its question's generation. Replacing that generation purges the entry. */
  generationKey: string
  /** It is the answer to a rephrasing. */
  isSimilar?: boolean
}

export interface Miss {
  kind: 'miss'
  reason: Reason
  question: Question
  /** Absent if the request has no key, and so nothing can be stored either. It holds no record. */
  read: StoreRead | undefined
  /** Called once its answer has been stored, for `mayread/similar` to remember the question. */
  onStored?: (entry: { shared: boolean; expiresAt: number }) => Promise<void>
}

type Refused = Extract<LookupVerdict, { reason: Reason }>

export type Handover = NonNullable<LookupOptions['handover']>

/**
 * The only way for a stored answer to reach a reader. If a part fails, the result is a miss and not an error. The
 * authorizer is only asked when an entry exists, so an error here would tell the client that there is one.
 */
export async function lookUp(call: Call, question: Question, handover?: Handover): Promise<Hit | Miss> {
  const { policy, report } = call
  let read: StoreRead | undefined
  const miss = (reason: Reason, error?: unknown): Miss => {
    report.decide('miss', reason, error)
    return { kind: 'miss', reason, question, read: read && { ...read, held: read.held.map(generationsIn) } }
  }
  if (policy.ttlSeconds === 0) return miss('ttl_zero')
  try {
    read = await readStore(call, question)
    if (read.failure) throw read.failure
    if (question.regenerate) return miss('client_no_cache')

    let found = await findAnswer(call, question, read, handover)
    const furtherView =
      'reason' in found && found.directoryKey && (await readFurtherView(call, read, found.directoryKey))
    if (furtherView) found = await findAnswer(call, question, furtherView)
    return 'reason' in found ? miss(found.reason) : found
  } catch (error) {
    if (isRulesFailure(error)) throw error
    const { code } = error as Failure | (MayreadError & { code: 'invalid_option' })
    // A part that obeys its signal fails when the client hangs up, through no fault of its own.
    if (call.client.signal?.aborted) return miss('aborted')
    return miss(code === 'invalid_option' ? 'revisions_failed' : code, error)
  }
}

/**
 * Has the rules find the live entries, asks about their sources, and cuts out the answer that the release rule frees.
 */
async function findAnswer(
  call: Call,
  question: Question,
  snapshot: StoreRead,
  handover?: Handover,
): Promise<Hit | Refused> {
  const { gate, reader, policy, report, wantsReceipt = true } = call
  const { level, ttlSeconds } = policy
  const options = {
    handover,
    level,
    ttlSeconds,
    maxAge: question.maxAge,
    wantsChecks: gate.onDecision !== undefined,
    wantsReceipt,
  }
  const [secret] = gate.records.idSecrets()
  const found = await withReply(call, (reply) =>
    rules.lookUp(snapshot, options, secret, reader.identity.tenantId, snapshot.questionTags, gate.now(), reply),
  )
  if ('formerGeneration' in found) {
    const held = await readRecords(call, { ...snapshot.keys, shared: snapshot.sharedKey, ...found })
    return findAnswer(call, question, { ...snapshot, held, hasFormer: true }, handover)
  }
  if (found.checks?.length) report.write({ checks: found.checks })
  if ('reason' in found) return found

  const { entryId, shared, heldIndex, start, end, receipt = {}, cost } = found.released
  const record = heldIndex === undefined ? handover?.[1] : snapshot.held[heldIndex]?.[shared ? 'shared' : 'own']
  report.write({
    outcome: 'hit',
    reason: 'released',
    entryId,
    shared,
    expiresAt: receipt.terms?.expiresAt as number,
    ...(cost && { saved: cost }),
  })
  report.writeReceipt(receipt)
  return {
    kind: 'hit',
    answer: (record as Bytes).subarray(start, end),
    entryId,
    receipt,
    cost,
    generationKey: snapshot.keys.questionGeneration,
  }
}

/** A shared record holds a question's first few views. Any more have records of their own, which a directory lists. */
async function readFurtherView(call: Call, read: StoreRead, directoryKey: string): Promise<StoreRead | undefined> {
  const { tenantGeneration, questionGeneration, shared = '' } = read.keys
  const directory = (await readRecords(call, { directory: directoryKey })).find((it) => it.directory)?.directory
  const view =
    directory && (await withReply(call, (reply) => rules.chooseView(shared, directory, call.gate.now(), reply)))
  if (!view?.key) return undefined
  const held = await readRecords(call, { tenantGeneration, questionGeneration, shared: view.key })
  return { ...read, sharedKey: view.key, held }
}
