import { Advisor, DIALECT } from './decisions/advisor.ts'
import type { Observer } from './decisions/observer.ts'
import { printErrors } from './decisions/print-errors.ts'
import {
  anything,
  callback,
  checkOptions,
  flag,
  integer,
  object,
  oneOf,
  optionError,
  type Rule,
  required,
} from './options.ts'
import { copyRevisions } from './parts/revisions.ts'
import { outside } from './sources/async-context.ts'
import { memoryRecords } from './store/memory.ts'
import type { Records } from './store/records.ts'
import { sealedRecords } from './store/sealed.ts'
import type { Authorizer, Catalog, GateOptions, Part, Store } from './types.ts'
import { type Dialect, type KeyScope, rules } from './wasm/rules.ts'

const MIB = 2 ** 20
export const MAX_TTL_SECONDS = 365 * 86_400
export const REPLY_TTL_SECONDS = 86_400
const MAX_SECRETS = 4

export interface Settings {
  authorize: Authorizer
  catalog: Catalog | undefined
  /** The user's function, or a copy of their values. */
  revisions: Extract<GateOptions['revisions'], (...args: never[]) => unknown> | KeyScope['revisions']
  ttlSeconds: number
  share: NonNullable<GateOptions['share']>
  records: Records
  /** The newest, if any was given. It keys the digests in decisions even with no store. */
  secret: string | undefined
  timeoutMs: number
  requestBytes: number
  answerBytes: number
  bufferBytes: number
  waitMs: number
  checkFresh: boolean
  shadow: boolean
  explain: boolean
  onDecision: GateOptions['onDecision']
  advisor: Advisor
  /** Set by an adapter, after the gate is made. */
  observer?: Observer
  /** Never throws. */
  onError(error: unknown, part: Part): void
  /** NaN if the clock fails, which the rules refuse. */
  now(): number
}

export function readSettings(options: GateOptions): Settings {
  checkOptions('createGate', options, {
    authorize: required(callback),
    catalog: callback,
    revisions: anything,
    ttlSeconds: ttl,
    share: oneOf('principal', 'groups', 'tenant'),
    store,
    secret,
    timeoutMs: integer(1, 600_000),
    limits: object,
    checkFresh: flag,
    mode: oneOf('enforce', 'shadow'),
    explain: flag,
    onDecision: callback,
    onError: callback,
    onAdvice: callback,
    now: callback,
  })
  const { limits = {}, revisions: given = {}, timeoutMs = 1000, now = () => Date.now() } = options
  checkOptions('createGate limits', limits, {
    requestBytes: integer(0, 1024 * MIB),
    answerBytes: integer(0, 1024 * MIB),
    memoryBytes: integer(1, Number.MAX_SAFE_INTEGER),
    bufferBytes: integer(0, Number.MAX_SAFE_INTEGER),
    waitMs: integer(0, 86_400_000),
  })
  const { requestBytes = MIB, answerBytes = MIB } = limits
  const revisions = typeof given === 'function' ? given : copyRevisions(given)
  if (typeof revisions !== 'function') rules.checkRevisions(revisions)
  if (options.store && options.secret === undefined) throw optionError('createGate', 'secret is needed with a store')

  const listener = options.onError ?? printErrors()
  const onError = (error: unknown, part: Part): void =>
    void outside(async () => listener(error, { part })).catch(() => {})
  const onAdvice = (message: string): void =>
    void outside(async () => (options.onAdvice ?? console.warn)(message)).catch((error) => onError(error, 'onAdvice'))

  return {
    authorize: options.authorize,
    catalog: options.catalog,
    revisions,
    ttlSeconds: options.ttlSeconds ?? 300,
    share: options.share ?? 'principal',
    records: options.store
      ? sealedRecords(options.store, secrets(options.secret) as string[])
      : memoryRecords(limits.memoryBytes ?? 32 * MIB),
    secret: secrets(options.secret)[0] as string | undefined,
    timeoutMs,
    requestBytes,
    answerBytes,
    // A program that raised a limit for one body must still have room for that body.
    bufferBytes: limits.bufferBytes ?? Math.max(32 * MIB, 2 * (requestBytes + answerBytes)),
    waitMs: limits.waitMs ?? Math.max(60_000, 30 * timeoutMs),
    checkFresh: options.checkFresh ?? true,
    shadow: options.mode === 'shadow',
    explain: options.explain ?? options.mode === 'shadow',
    onDecision: options.onDecision,
    onError,
    advisor: new Advisor(onAdvice, (options as { [DIALECT]?: Dialect })[DIALECT] ?? 'library'),
    now() {
      try {
        const time = now()
        return typeof time === 'number' ? time : Number.NaN
      } catch (error) {
        onError(error, 'now')
        return Number.NaN
      }
    },
  }
}

export const ttl: Rule = {
  test: (value) => typeof value === 'number' && value >= 0 && value <= MAX_TTL_SECONDS,
  expected: `a number from 0 to ${MAX_TTL_SECONDS}`,
}

const store: Rule = {
  test: (value) => object.test(value) && callback.test((value as Store).get) && callback.test((value as Store).set),
  expected: 'an object with get and set',
}

const secret: Rule = {
  test(value) {
    const list = secrets(value)
    return (
      list.length > 0 && list.length <= MAX_SECRETS && list.every((it) => typeof it === 'string' && it.length >= 32)
    )
  },
  expected: `a string of 32 characters or more, or a list of 1 to ${MAX_SECRETS} of them`,
}

/** A secret read from a file ends in a line break on one machine and not on the next. */
function secrets(value: unknown): unknown[] {
  const list: unknown[] = Array.isArray(value) ? value : [value]
  return [...new Set(Array.from(list, (it) => (typeof it === 'string' ? it.trim() : it)))]
}
