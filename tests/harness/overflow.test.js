import { cacheKey } from 'mayread/core'
import { expect, test } from 'vitest'
import { ann, coded, world } from '../support/world.js'

const scope = { ...ann, policyRevision: 'p', corpusRevision: 'c', retrievalProfile: 'r' }

/** Calls `work` at every depth until the stack is full. */
function descend(work) {
  try {
    work()
    descend(work)
  } catch {
    // The stack is full.
  }
}

test('a route that fills the stack with calls to used() fails with a 5xx, and the next request works', async () => {
  const [w, other] = [world(), world()]
  await other.ask()
  for (let round = 0; round < 120; round++) {
    w.answerWith(
      ({ used }) =>
        new Response(
          'text',
          {},
          descend(() => used(['a'])),
        ),
    )
    const { status, text } = await w.ask(ann, { body: `${round}` })
    expect([Math.floor(status / 100), text.includes('text'), w.last.outcome]).toEqual([5, false, 'blocked'])
    expect((await other.ask()).hit).toBe(true)
  }
  w.answerWith(() => new Response('text'))
  expect(await w.hits(ann, ann)).toEqual([false, true])
})

test('a wrapped function that does so rejects, with or without checkFresh', async () => {
  for (const checkFresh of [true, false]) {
    const ask = world({ checkFresh }).gate.wrap('ask', (deep, { used }) => [
      deep ? (descend(() => used(['a'])) ?? 1) : 1,
    ])
    await expect(ask(ann, true)).rejects.toEqual(coded('rules_failed'))
    expect((await ask(ann, false)).value).toEqual([1])
  }
})

test('the core gives the same keys after the stack has overflowed in it, also under a getter', () => {
  const key = cacheKey(scope, 'q')
  const recursive = {
    ...scope,
    get tenantId() {
      return cacheKey(recursive, 'q')
    },
  }
  for (let round = 0; round < 120; round++) {
    descend(() => cacheKey(scope, 'q'))
    expect(() => cacheKey(recursive, 'q')).toThrow()
    expect(cacheKey(scope, 'q')).toBe(key)
  }
})
