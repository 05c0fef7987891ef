import type { Exchange, Side } from './session.ts'

export type Counts = Record<'hits' | 'searches' | 'modelCalls' | 'stale' | 'leaks', number>

export function countsOf(exchanges: readonly Exchange[], side: Side): Counts {
  const replies = exchanges.map((exchange) => exchange[side])
  return {
    hits: replies.filter(({ hit }) => hit).length,
    searches: replies.reduce((sum, { work }) => sum + work.searches, 0),
    modelCalls: replies.reduce((sum, { work }) => sum + work.modelCalls, 0),
    stale: replies.filter(({ verdict }) => verdict === 'stale').length,
    leaks: replies.filter(({ verdict }) => verdict === 'leak').length,
  }
}
