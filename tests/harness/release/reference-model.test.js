import * as fc from 'fast-check'
import { beforeAll, expect, test, vi } from 'vitest'
import { DOCUMENTS, QUESTIONS, SPELLINGS } from '../../support/assistant.js'
import { play, READERS } from '../../support/history.js'

const USUAL = 20_000
// A long run: MODEL_OPERATIONS=1100000 MODEL_SEED=3 npm test -- harness
const OPERATIONS = Number(globalThis.process?.env.MODEL_OPERATIONS ?? USUAL)
const SEED = Number(globalThis.process?.env.MODEL_SEED ?? 1)
const LENGTH = 100

const reader = fc.constantFrom(...READERS)
const id = fc.constantFrom(...DOCUMENTS)
const question = fc.constantFrom(...QUESTIONS.keys())
const spelling = fc.constantFrom(0, 0, 0, ...SPELLINGS.keys())
const rarely = fc.constantFrom(false, false, false, false, true)
const cookie = fc.constantFrom(undefined, undefined, undefined, 'workspace=1', 'workspace=2')
const early = fc.option(fc.record({ by: fc.constantFrom('filter', 'cached'), isAwaited: fc.boolean() }), { freq: 2 })
const operation = (weight, type, fields) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) })

const changes = [
  operation(8, 'grant', { reader, id }),
  operation(6, 'revoke', { reader, id }),
  operation(3, 'edit', { id }),
  operation(1, 'delete', { id }),
  operation(1, 'move', { reader, id }),
  operation(1, 'revise'),
  operation(2, 'purge', { reader, whole: fc.boolean(), only: fc.constantFrom(undefined, 'answers') }),
  operation(4, 'purgeEntry', { position: fc.nat(3) }),
  operation(2, 'jump', { seconds: fc.constantFrom(-50, 1, 50, 99, 100) }),
  operation(1, 'jump', { seconds: fc.constantFrom(86_300, 86_400) }),
  operation(2, 'evict', { position: fc.nat(99) }),
  operation(2, 'fault', { part: fc.constantFrom('authorize', 'nonsense', 'catalog', 'get', 'set') }),
  operation(8, 'fault'),
  operation(3, 'mode', { shadow: rarely }),
  operation(2, 'rotate'),
]
/** What happens before each of the origin's steps, before it loads a text, and before it answers. */
const during = fc.array(fc.array(fc.oneof(...changes, operation(20, 'ask', { reader, question })), { maxLength: 2 }), {
  maxLength: 6,
})
const history = fc.array(
  fc.oneof(
    ...changes,
    operation(75, 'ask', { reader, question, spelling, cookie, early, personal: rarely, repeat: rarely }),
    operation(20, 'prompt', {
      reader,
      question,
      stale: fc.array(id, { maxLength: 1 }),
      share: fc.constantFrom(undefined, undefined, 'principal'),
      refresh: rarely,
      repeat: rarely,
    }),
    operation(3, 'race', { reader, other: reader, question, byId: fc.boolean(), evicted: fc.boolean() }),
    operation(25, 'ask', { reader, question, spelling, cookie, early, personal: rarely, during }),
  ),
  { maxLength: 2 * LENGTH, size: 'max' },
)

beforeAll(() => vi.useFakeTimers({ toFake: ['Date'] }).useRealTimers)

const MODES = ['principal', 'groups', 'tenant']

test.each(MODES)(
  "with share: '%s', no history leaks, serves a poorer or stale answer, or misses on a repeat",
  { timeout: 120_000 + 10 * OPERATIONS },
  async (share) => {
    const kinds = [
      'hits',
      'misses',
      'refusals',
      'repeats',
      'nestedHits',
      'rotatedHits',
      'stoppedStreams',
      'inShadow',
      'wrongHits',
      'queuedHits',
      'queuedRepeats',
      'guardedHits',
      'races',
      'entryPurges',
      'replyHits',
      'sharedReplyHits',
      'innerReplyHits',
      'refusedPrompts',
    ]
    const totals = Object.fromEntries(['operations', 'sharedHits', ...kinds].map((kind) => [kind, 0]))
    const through = fc.constantFrom('wrap', 'chunks', 'json', 'stream')
    const matching = fc.constantFrom('exact', 'wording', 'similar')
    const setup = fc.record({
      share: fc.constant(share),
      sealed: fc.boolean(),
      through,
      matching,
      queued: fc.constantFrom(false, false, true),
      twoLevels: fc.constantFrom(false, false, true),
    })
    const property = fc.asyncProperty(setup, history, (setup, operations) => play(setup, operations, totals))
    await fc.assert(property, { seed: SEED, numRuns: Math.ceil(OPERATIONS / LENGTH / MODES.length), unbiased: true })
    if (OPERATIONS > USUAL) console.log(share, totals)

    // A history in which nothing hits would keep every promise.
    expect(kinds.filter((kind) => totals[kind] < 10)).toEqual([])
    expect(totals.sharedHits > 0).toBe(share !== 'principal')
  },
)
