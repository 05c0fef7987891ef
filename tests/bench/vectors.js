import { memoryIndex } from 'mayread/similar'
import { seeded } from '../support/random.js'
import { dot } from './matching/replay.js'
import { similarMemories } from './memories.js'

const [COUNT, DIMENSIONS, ROUNDS] = [100_000, 384, 21]

/** A search of the default index, against a plain loop over `Float32Array`s. Both must find the same vector. */
export function vectors() {
  const random = seeded(1)
  const unit = (vector) => {
    const length = Math.sqrt(dot(vector, vector))
    return vector.map((it) => it / length)
  }
  const all = Array.from({ length: COUNT }, () => unit(Float32Array.from({ length: DIMENSIONS }, () => random() - 0.5)))
  const maxBytes = 64 * 2 ** 20
  const index = memoryIndex({ maxBytes })
  for (const [id, vector] of all.entries()) index.add('scope', vector, `${id}`, { ttlSeconds: 3600 })

  const searches = {
    index: (asked) => index.search('scope', asked, { limit: 8, threshold: 0.8 })[0],
    loop(asked) {
      let [best, nearest] = [0.8, undefined]
      for (let id = 0; id < COUNT; id++) {
        const cosine = dot(asked, all[id])
        if (cosine >= best) [best, nearest] = [cosine, id]
      }
      return `${nearest}`
    },
  }
  const times = { index: [], loop: [] }
  for (let round = 0; round < ROUNDS; round++) {
    const id = Math.floor(random() * COUNT)
    const asked = unit(all[id].map((it) => it + (random() - 0.5) / 20))
    for (const [name, search] of Object.entries(searches)) {
      const start = performance.now()
      if (search(asked) !== `${id}`) throw new Error(`the ${name} found another vector`)
      times[name].push(performance.now() - start)
    }
  }
  const [inWasm, plain] = Object.values(times).map((list) => list.sort((a, b) => a - b)[ROUNDS >> 1])
  console.log(`${inWasm.toFixed(1)} ms against ${plain.toFixed(1)} ms: ${(inWasm / plain).toFixed(2)}× the time`)
  console.log(
    `the module's memory: ${(similarMemories.at(-1).buffer.byteLength / 2 ** 20).toFixed(0)} MiB, of ${maxBytes / 2 ** 20} MiB`,
  )
}
