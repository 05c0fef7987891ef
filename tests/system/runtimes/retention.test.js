import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import { ann, world } from '../../support/world.js'

setFlagsFromString('--expose-gc')
const collect = runInNewContext('gc')
const MIB = 2 ** 20

test('a gate keeps no more of its answers alive than limits.memoryBytes', async () => {
  const ask = world({ limits: { memoryBytes: 4 * MIB } }).gate.wrap('ask', async (_, { filter }) => {
    await filter(['a'])
    return 'x'.repeat(MIB / 2)
  })
  for (let n = 0; n < 200; n++) await ask(ann, n)
  const held = () => collect() ?? process.memoryUsage().arrayBuffers
  await expect.poll(held, { timeout: 30_000 }).toBeLessThan(20 * MIB)
  expect((await ask(ann, 199)).hit).toBe(true)
})
