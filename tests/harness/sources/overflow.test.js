import { cacheKey } from 'mayread/core'
import { expect, test } from 'vitest'
import { ann, coded, world } from '../../support/world.js'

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

/** Calls `work` with the stack as full as it can be for the call to return. */
function atTheEdge(work) {
  try {
    atTheEdge(work)
  } catch {
    work()
  }
}

const endless = {
  get id() {
    return endless.id
  },
}

test('a source that is named with the stack all but full still blocks its answer, and the next request works', async () => {
  const [w, other] = [world(), world()]
  await other.ask()
  for (let round = 0; round < 120; round++) {
    w.answerWith(({ used }) => {
      descend(() => used(['a']))
      atTheEdge(() => used(['secret']))
      return new Response('text')
    })
    const { status, text } = await w.ask(ann, { body: `${round}` })
    // Whether the gate still had room to take the note depends on what the engine has inlined.
    expect([403, 503]).toContain(status)
    expect([text.includes('text'), w.last.outcome]).toEqual([false, 'blocked'])
    expect((await other.ask()).hit).toBe(true)
  }
  w.answerWith(() => new Response('text'))
  expect(await w.hits(ann, ann)).toEqual([false, true])
})

test('a wrapped function whose used() fills the stack rejects, with or without checkFresh', async () => {
  for (const checkFresh of [true, false]) {
    const ask = world({ checkFresh }).gate.wrap('ask', (deep, { used }) => [deep ? (used([endless]) ?? 1) : 1])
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
