// A change that needs more room than these budgets has to find it elsewhere, or to say in the changelog what it buys.
import { expect, test } from 'vitest'
import { gzippedSizeOf } from '../../support/sizes.js'

test.each([
  ['a Worker with createGate and bearer', 'size-worker', 231_000],
  ['all of mayread/core', 'size-core', 34_000],
])('%s stays within its budget, bundled and gzipped', async (_, name, budget) => {
  expect(await gzippedSizeOf(name)).toBeLessThanOrEqual(budget)
})
