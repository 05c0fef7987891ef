// No input is known to trap the module, so a real trap is sprung inside it, in one of its calls to JavaScript.
import { expect, test } from 'vitest'

/** `(module (func (export "f") unreachable))` */
const TRAP = Buffer.from('0061736d0100000001040160000003020100070501016600000a05010300000b', 'hex')
const { f: trap } = new WebAssembly.Instance(new WebAssembly.Module(TRAP)).exports

let callsLeft = Number.POSITIVE_INFINITY
let starts = 0

const armed =
  (imported) =>
  (...args) =>
    --callsLeft === 0 ? trap() : imported(...args)
const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, it]) => [key, change(it)]))

WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) {
    super(
      module,
      mapValues(imports, (functions) => mapValues(functions, armed)),
    )
    starts++
  }
}
const { ann, bob, drain, world } = await import('../../support/world.js')

/** Runs `request` with a trap at its first call to JavaScript, then at its second, and so on to its last. */
async function* withEachTrap(prepare, request) {
  for (let position = 1; ; position++) {
    const parts = []
    const w = world({ share: 'tenant', catalog: true, onError: (_, { part }) => parts.push(part) })
    await prepare(w)
    const before = starts
    callsLeft = position
    const result = await request(w)
    const sprung = callsLeft <= 0
    callsLeft = Number.POSITIVE_INFINITY
    if (!sprung) return expect(position).toBeGreaterThan(50)
    yield { w, result, decision: w.last, inAdvice: parts.includes('onAdvice') }
    expect(starts).toBe(before + 1)
  }
}

const ask = async (w, who = ann) => {
  const response = await w.send(who)
  return { status: response.status, ...(await drain(response)) }
}

test('a trap at any point of a hit costs that request a 503, or just its advice, and the next one hits', async () => {
  for await (const { w, result, decision, inAdvice } of withEachTrap(ask, ask)) {
    expect([result.status, decision.outcome, decision.reason]).toEqual(
      inAdvice ? [200, 'hit', 'released'] : [503, 'blocked', 'rules_failed'],
    )
    expect(await w.hits(ann)).toEqual([true])
  }
})

test('a trap at any point of a miss costs a 503, the entry or just its advice, and the next requests get a hit', async () => {
  const statuses = new Set()
  for await (const { w, result, decision, inAdvice } of withEachTrap(() => {}, ask)) {
    statuses.add(result.status)
    expect([decision.stored, decision.notStored ?? decision.reason]).toEqual(
      inAdvice ? [true, 'no_entry'] : [false, 'rules_failed'],
    )
    expect(await w.hits(ann, ann)).toEqual([inAdvice, true])
  }
  expect([...statuses].sort()).toEqual([200, 503])
})

test.each([
  ['in its entry', (w) => w.origin],
  [
    'that the origin names at once',
    () =>
      (_, { used }) => {
        used([{ id: 'a', version: '1' }])
        return Response.json({ sources: ['a'] })
      },
  ],
  [
    'that a stream names',
    () =>
      (_, { used }) => {
        function pull(controller) {
          used([{ id: 'a', version: '1' }])
          controller.enqueue(new TextEncoder().encode('"a"'))
          controller.close()
        }
        return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }))
      },
  ],
])('no trap lets a reader have an unreadable source %s', async (_, originOf) => {
  async function prepare(w) {
    Object.assign(w, { origin: originOf(w), grants: { bob: ['b'] } })
    await ask(w)
  }
  for await (const { w, result } of withEachTrap(prepare, (w) => ask(w, bob))) {
    expect(result.text + (await ask(w, bob)).text).not.toContain('"a"')
  }
})

test('a wrapped function rejects with rules_failed, or gives its value unstored, and then works', async () => {
  const compute = (_, { filter }) => filter(['a', 'c'])
  async function call(w) {
    try {
      // `wrap` itself calls a rule, so a trap may come before there is a function.
      const { value, hit } = await w.gate.wrap('ask', compute)(ann, 'q')
      return `${value} ${hit}`
    } catch ({ code }) {
      return code
    }
  }
  for await (const { w, result, inAdvice } of withEachTrap(() => {}, call)) {
    expect(['rules_failed', 'a false']).toContain(result)
    expect([await call(w), await call(w)]).toEqual([`a ${inAdvice}`, 'a true'])
  }
})
