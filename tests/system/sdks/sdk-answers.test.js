import { expect, test } from 'vitest'
import { CASES } from '../../parts/answers.ts'
import { execute, tool } from '../../support/consumer.js'
import { world } from '../../support/world.js'

test("the answers have their SDKs' types", async () => {
  const options = ['--ignoreConfig', '--noEmit', '--strict', '--skipLibCheck', '--module', 'preserve']
  expect((await execute(tool('tsc'), [...options, 'tests/parts/answers.ts'])).stdout).toBe('')
})

test.each(CASES)('%s', async (_, { type, text }, verdict) => {
  const w = world({ share: 'tenant' })
  w.route({ tools: text.includes('"search"') ? ['search'] : undefined, ignore: ['threadId'] })
  w.answerWith(() => new Response(text, { headers: { 'content-type': type } }))
  expect((await w.ask()).text).toBe(text)
  expect(w.last.notStored ?? (w.last.shared ? 'whole' : 'private')).toBe(verdict)
})
