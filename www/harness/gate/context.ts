import type { Context } from '../types.ts'
import type { Draft } from './draft.ts'
import { filterCandidates } from './filter.ts'

/** What an origin writes its receipt with. */
export function contextOf({ call, notes }: Draft): Context {
  return {
    principal: call.reader.principal,
    env: call.env,
    async filter(candidates, options) {
      notes.openCalls++
      try {
        const { readable, note } = await filterCandidates(call, candidates, options)
        notes.add(note)
        return readable
      } catch (error) {
        notes.addTerms({ refusal: 'filter_failed' }, error)
        throw error
      } finally {
        notes.openCalls--
      }
    },
    used: (sources) => notes.addGiven({ used: sources }),
    keepPrivate: () => notes.addTerms({ private: true }),
    noStore: () => notes.addTerms({ refusal: 'no_store' }),
  }
}
