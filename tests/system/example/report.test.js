import { expect, onTestFinished, test, vi } from 'vitest'
import { clientOf, npmStart } from '../../support/example.js'
import { seeded } from '../../support/random.js'
import { causesIn, expectFairReport, summariesOf } from '../../support/report.js'
import { ANSWERABLE } from './questions.js'

test("the report on the example's own log calls no ordinary question a fault", async () => {
  const server = await npmStart()
  onTestFinished(server.stop)
  const [{ ask }, random] = [clientOf(server.url), seeded(3)]
  const pick = (list) => list[Math.floor(random() * list.length)]
  const questions = [...ANSWERABLE.slice(0, 18).map(([, question]) => question), 'Who won the cup?', 'Is it raining?']
  let unanswered = 0
  for (let n = 0; n < 400; n++) {
    const { json } = await ask(pick(['ben', 'chloe', 'dara']), pick(questions))
    unanswered += json.citations.length === 0
  }
  await vi.waitUntil(() => server.output.match(/"level":"answer"/g).length === 400, 30_000)

  expectFairReport(server.output, false)
  const { no_match, none_readable, no_sources } = causesIn(summariesOf(server.output)[0])
  expect([no_match + none_readable, no_sources]).toEqual([unanswered, undefined])
  expect(server.output).not.toContain('has never hit')
})
