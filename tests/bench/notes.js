// Whether time and memory grow in proportion to the notes of an answer, its inner calls, and a person's open answers.
import { createGate } from 'mayread'
import { READER } from './fixture.js'
import { figure, quantile } from './measure.js'

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n))
const idOf = (n) => `document-${n % 500}`

/** Each calls `atPeak` when it holds the most, and gives whether all of its answers were stored. */
const SHAPES = {
  async 'calls of filter in one answer'(gate, count, atPeak) {
    const ask = gate.wrap('ask', async (_, { filter }) => {
      for (let n = 0; n < count; n++) await filter([idOf(n)])
      return atPeak() ?? 'answer'
    })
    return (await ask(READER, 'q')).entryId !== undefined
  },
  async 'inner calls in one answer'(gate, count, atPeak) {
    const search = gate.wrap('search', (n, { filter }) => filter([idOf(n)]))
    const ask = gate.wrap('ask', async (_, { principal }) => {
      for (let n = 0; n < count; n++) await search(principal, n)
      return atPeak() ?? 'answer'
    })
    return (await ask(READER, 'q')).entryId !== undefined
  },
  async "one person's open answers, which use gate.filter"(gate, count, atPeak) {
    const all = Promise.withResolvers()
    let open = 0
    const ask = gate.wrap('ask', async (n) => {
      const ids = await gate.filter(READER, [idOf(n % 20)])
      if (++open === count) all.resolve(atPeak())
      return all.promise.then(() => ids)
    })
    return (await Promise.all(times(count, (n) => ask(READER, n)))).every(({ entryId }) => entryId !== undefined)
  },
}

function heap() {
  globalThis.gc()
  return process.memoryUsage().heapUsed
}

async function run(shape, count, atPeak = () => {}) {
  const startedAt = performance.now()
  if (!(await shape(createGate({ authorize: (_, ids) => ids }), count, atPeak)))
    throw new Error('an answer was not stored')
  return performance.now() - startedAt
}

export async function notes() {
  for (const [name, shape] of Object.entries(SHAPES)) {
    for (const count of [300, 3000]) {
      const all = []
      while (all.length < 7) all.push(await run(shape, count))
      const before = heap()
      let bytes
      await run(shape, count, () => {
        bytes = heap() - before
      })
      console.log(`${count} ${name}: ${figure(quantile(all, 0.5))} ms, ${figure(bytes / 1e6)} MB`)
    }
  }
}
