// What the report uses of a decision. Any program may have written its line, so no field is trusted to have its type.
import type { Decision } from 'mayread'

/** A decision of 0.2.0 has no digests or settings. One of 0.1.0 also has no time, request id, versions or saving. */
export interface Logged {
  level: Decision['level']
  outcome: Decision['outcome']
  reason: string
  stored: boolean
  notStored: string | undefined
  notShared: string | undefined
  detail: string | undefined
  route: string | undefined
  /** Both in milliseconds. */
  time: number | undefined
  expiresAt: number | undefined
  /** When its origin was called, in milliseconds before `time`. */
  originMs: number
  /** In seconds. */
  maxAge: number | undefined
  requestId: string | undefined
  tenantId: string | undefined
  principalId: string | undefined
  entryId: string | undefined
  /** `undefined` if the program has left them out of its log. */
  sourceIds: string[] | undefined
  sourceVersions: Fields
  withheldIds: string[]
  guardIds: string[]
  promptIds: string[]
  /** Present if an answer or a prompt was kept back because its reader may not read a source. */
  refusal: Refusal | undefined
  saved: Record<'ms' | 'inputTokens' | 'outputTokens', number | undefined>
  digests: Digests | undefined
  settings: Decision['settings']
  nearMiss: Decision['nearMiss']
  hasReceipt: boolean | undefined
  isShared: boolean
  isWithheldUnknown: boolean
  hasWaited: boolean
  shadow: boolean
  /** An earlier decision has counted its request. */
  isFollowUp: boolean
  isFromProxy: boolean
}

interface Refusal {
  /** The sources that the reader may not read. It is empty if the log does not say. */
  ids: string[]
  /** Whether a stored answer was refused. If not, a fresh answer or a prompt was stopped. */
  isOfEntry: boolean
}

/** As numbers, which take less memory than their hex digits. */
export type Digests = Record<'keyId' | 'question' | 'inputs' | 'own' | 'shared', number>

export type Fields = Record<string, unknown>

const OUTCOMES: unknown[] = ['hit', 'miss', 'bypass', 'blocked']

export const isDecision = ({ outcome, reason, stored }: Fields): boolean =>
  OUTCOMES.includes(outcome) && typeof reason === 'string' && typeof stored === 'boolean'

export function readDecision(fields: Fields): Logged {
  const saved = fieldsOf(fields.saved)
  const { differs, isNewEachTime, isSameQuestion, isLabel } = fieldsOf(fields.nearMiss)
  return {
    level: fields.level === 'model' ? 'model' : 'answer',
    outcome: fields.outcome as Logged['outcome'],
    reason: fields.reason as string,
    stored: fields.stored as boolean,
    notStored: text(fields.notStored),
    notShared: text(fields.notShared),
    detail: text(fields.detail),
    route: text(fields.route),
    time: timeOf(fields.time),
    expiresAt: count(fields.expiresAt),
    originMs: count(fieldsOf(fields.timings).originMs) ?? 0,
    maxAge: count(fields.maxAge),
    requestId: text(fields.requestId),
    tenantId: text(fields.tenantId),
    principalId: text(fields.principalId),
    entryId: text(fields.entryId),
    sourceIds: Array.isArray(fields.sourceIds) ? texts(fields.sourceIds) : undefined,
    sourceVersions: fieldsOf(fields.sourceVersions),
    withheldIds: texts(fields.withheldIds),
    guardIds: texts(fields.guardIds),
    promptIds: texts(fields.promptIds),
    refusal: refusalOf(fields),
    saved: { ms: count(saved.ms), inputTokens: count(saved.inputTokens), outputTokens: count(saved.outputTokens) },
    digests: digestsOf(fieldsOf(fields.digests)),
    settings: settingsOf(fieldsOf(fields.settings)),
    nearMiss: differs
      ? {
          differs: texts(differs),
          isNewEachTime: isNewEachTime === true,
          isSameQuestion: isSameQuestion !== false,
          isLabel: isLabel === true,
        }
      : undefined,
    hasReceipt: typeof fields.hasReceipt === 'boolean' ? fields.hasReceipt : undefined,
    isShared: fields.shared === true,
    isWithheldUnknown: fields.withheldUnknown === true,
    hasWaited: fields.coalesced === true,
    shadow: fields.shadow === true,
    isFollowUp: fields.followUp === true || fields.notStored === 'receipt_late',
    isFromProxy: fields.event === 'decision',
  }
}

/**
 * What a request was refused, if anything. An entry that was refused only for a guard does not count as a prevented
 * leak, because it is not known to quote that document.
 */
function refusalOf({ checks, outcome, reason, followUp, notStored, unreadableIds }: Fields): Refusal | undefined {
  const isStopped = outcome === 'blocked' && reason === 'source_unreadable'
  // A second decision on a request repeats the checks of the first.
  const refused = followUp || notStored === 'receipt_late' ? [] : list(checks).map(fieldsOf)
  const ids = refused
    .flatMap((check) => (check.reason === 'source_unreadable' ? list(check.sources).map(fieldsOf) : []))
    .flatMap(({ id, role, verdict }) => (role === 'used' && verdict === 'unreadable' && text(id)) || [])
  // A program may leave `checks` out of its log.
  const isOfEntry = checks ? ids.length > 0 : outcome === 'miss' && reason === 'source_unreadable' && !followUp
  return isOfEntry || isStopped ? { ids: [...new Set([...ids, ...texts(unreadableIds)])].sort(), isOfEntry } : undefined
}

function digestsOf({ keyId, question, inputs, own, shared }: Fields): Digests | undefined {
  const number = (digits: unknown): number => Number.parseInt(text(digits)?.slice(0, 12) ?? '', 16)
  const digests = {
    keyId: number(keyId),
    question: number(question),
    inputs: number(inputs),
    own: number(own),
    shared: number(shared),
  }
  return digests.keyId + digests.question + digests.inputs + digests.own >= 0 ? digests : undefined
}

function settingsOf({ share, ttlSeconds, explain }: Fields): Logged['settings'] {
  const isShare = share === 'principal' || share === 'groups' || share === 'tenant'
  return isShare && typeof ttlSeconds === 'number' ? { share, ttlSeconds, explain: explain === true } : undefined
}

export function timeOf(value: unknown): number | undefined {
  const time = typeof value === 'string' || typeof value === 'number' ? new Date(value).getTime() : Number.NaN
  return Number.isNaN(time) ? undefined : time
}

export const fieldsOf = (value: unknown): Fields =>
  typeof value === 'object' && value !== null ? (value as Fields) : {}
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
const texts = (value: unknown): string[] => list(value).filter((item) => typeof item === 'string')
const count = (value: unknown): number | undefined =>
  Number.isFinite(value) && Number(value) >= 0 ? Number(value) : undefined
