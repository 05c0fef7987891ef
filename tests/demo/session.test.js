import { readFileSync } from 'node:fs'
import { build } from 'esbuild'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'

// The page's model without its view, bundled as the page is.
const { outputFiles } = await build({
  stdin: {
    contents: ['./counts.ts', './guarded.ts', './meter.ts', './session.ts', './stories.ts', './world.ts', 'mayread']
      .map((path) => `export * from '${path}'`)
      .join('\n'),
    resolveDir: 'www/demo/model',
  },
  bundle: true,
  write: false,
  format: 'esm',
  loader: { '.md': 'text' },
  logLevel: 'error',
})
const { Meter, Session, SUGGESTIONS, countsOf, createGate, createWorld, guardPipeline, personOf, principalOf } =
  await import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`)

const { constant, constantFrom, record } = fc
const person = constantFrom('priya', 'ben', 'chloe', 'mei').map(personOf)
const id = constantFrom('salary-bands', 'pay-policy', 'battery-incident').map((name) => `fernwick/${name}`)
const share = constantFrom('principal', 'groups', 'tenant')
const question = constantFrom(SUGGESTIONS.Salaries, SUGGESTIONS['Battery fault'])
const action = fc.oneof(
  { weight: 12, arbitrary: record({ kind: constant('ask'), person, question }) },
  { weight: 4, arbitrary: record({ kind: constant('access'), person, id, readable: fc.boolean() }) },
  record({ kind: constant('delete'), id }),
  record({ kind: constant('edit'), id, markdown: constantFrom('# Salary\n\nA senior engineer.', 'A battery fault.') }),
  record({ kind: constant('revision'), name: constantFrom('policyRevision', 'promptVersion') }),
  record({ kind: constant('clock'), minutes: constantFrom(15, 60) }),
  record({ kind: constant('sync') }),
  record({ kind: constant('share'), share }),
  record({ kind: constant('authorizer'), up: constantFrom(true, true, false) }),
)

test('whatever a visitor grants, revokes, edits, deletes or switches, only the ordinary cache leaks or goes stale', async () => {
  const exchanges = []
  const visits = fc.array(action, { minLength: 30, maxLength: 40 })
  const setups = constantFrom({}, { hasTool: true }, { trustsIndex: true })
  const visit = fc.asyncProperty(share, setups, visits, async (mode, setup, actions) => {
    const session = new Session({ ...setup, share: mode })
    for (const it of actions) {
      const { mayread } = await session.act(it)
      if (!mayread) continue
      const { authorizerUp, grants, indexCopy } = session.world
      expect(['safe', !authorizerUp && 'refused', indexCopy && 'stopped']).toContain(mayread.verdict)
      const { modelDecision, work, passages, value } = mayread
      expect(work.modelCalls).toBe(modelDecision?.outcome === 'miss' ? 1 : 0)
      if (work.modelCalls > 0)
        expect(grants.readable(it.person, modelDecision.sourceIds)).toEqual(modelDecision.sourceIds)
      for (const { text, byTool } of passages) if (!byTool) expect(value.answer).toContain(text)
    }
    exchanges.push(...session.steps.filter(({ kind }) => kind === 'ask'))
  })
  await fc.assert(visit, { numRuns: 100 })
  expect(countsOf(exchanges, 'mayread').hits).toBeGreaterThan(0)
  expect(countsOf(exchanges, 'ordinary').leaks).toBeGreaterThan(0)
  expect(countsOf(exchanges, 'ordinary').stale).toBeGreaterThan(0)
})

test('what a tool finds in mid-stream is a source of the stored answer, and a hit has its quote', async () => {
  const session = new Session({ share: 'tenant', hasTool: true })
  const ask = { kind: 'ask', person: personOf('niran'), question: 'the folding cargo bike' }
  const [{ mayread: miss }, { mayread: hit }] = [await session.act(ask), await session.act(ask)]
  expect(miss.decision).toMatchObject({ sourceIds: ['fernwick/heron-overview', 'fernwick/heron-launch'] })
  expect(hit).toMatchObject({ hit: true, value: miss.value })
  expect(hit.value.citations.map(({ byTool }) => byTool)).toEqual([undefined, true])
})

test('an assistant with a tool answers through gate.stream', async () => {
  const gate = createGate({ authorize: (_, ids) => ids })
  const streamOnly = { stream: (...args) => gate.stream(...args), modelFetch: (...args) => gate.modelFetch(...args) }
  const ask = guardPipeline(createWorld({ share: 'tenant', hasTool: true }), streamOnly, new Meter())
  const { value } = await ask(principalOf(personOf('niran')), 'the folding cargo bike')
  expect(value.citations.at(-1)).toMatchObject({ documentId: 'fernwick/heron-launch', byTool: true })
})

test.each(['\ud800', '\0', '__proto__', 'שלום 😀'])(
  '%j in a question and a document is answered and cached',
  async (odd) => {
    const session = new Session({ share: 'tenant' })
    // Markdown would take the underscores for emphasis.
    const markdown = `# ${odd}\n\nA zeppelin ${odd}`.replaceAll('_', '\\_')
    await session.act({ kind: 'edit', id: 'fernwick/holiday', markdown })
    const ask = { kind: 'ask', person: personOf('ben'), question: `zeppelin ${odd}` }
    await session.act(ask)
    const { mayread } = await session.act(ask)
    expect(mayread).toMatchObject({ hit: true, verdict: 'safe', passages: [{ text: `A zeppelin ${odd}` }] })
  },
)

test('the uploaded document says that it is fictional', () => {
  expect(readFileSync('www/demo/model/canteen.md', 'utf8')).toContain('fictional')
})
