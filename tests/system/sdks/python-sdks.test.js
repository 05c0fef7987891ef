// Real Python SDKs, through `mayread serve` from the packed tarball, to a mock of each provider.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { inVenv, QUIET } from '../../support/parts.js'
import { serveProvider } from '../../support/provider/serve.js'
import { startMocks } from '../../support/proxy-mocks.js'
import { createSite } from '../../support/serve.js'
import { POLL } from '../../support/traffic/site.js'

/** It books if it is asked to, and gives Instructor a wrong number until it is told of that. */
function script({ tools }, text) {
  if (tools?.[0].function?.name === 'Leave') {
    return { calls: [{ name: 'Leave', input: { days: text.includes('greater than 0') ? 25 : -1 } }] }
  }
  return text.includes('Book it') && !text.includes('Booked')
    ? { calls: [{ name: 'book' }] }
    : { text: 'You get 25 วัน' }
}

let site, provider, mocks, proxy, python, outcomes
beforeAll(async () => {
  python = spawn(inVenv('fastapi', 'python'), ['tests/support/python-sdks.py'], {
    env: QUIET,
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  outcomes = createInterface({ input: python.stdout })
  ;[site, provider, mocks] = await Promise.all([createSite(), serveProvider(script), startMocks()])
  const { ENGINE, ENGINE_URL } = mocks.settings
  proxy = await site.serve([], { MODEL_URL: provider.url, ENGINE, ENGINE_URL, TIMEOUT_MS: '60000' })
})
afterAll(() => Promise.all([python.kill(), ...[proxy, provider, mocks, site].map((it) => it?.stop())]))

/** Gives what the SDK gave, and how many of its calls reached the provider. */
async function call(sdk, principalId, question, stream, sources = ['a']) {
  const [before, logged] = [provider.requests.length, proxy.lines.length]
  python.stdin.write(
    `${JSON.stringify([sdk, proxy.url, { tenantId: 'acme', principalId, sources }, question, stream])}\n`,
  )
  const outcome = JSON.parse(await once(outcomes, 'line'))
  const sent = provider.requests.length - before
  await expect.poll(() => proxy.lines.length - logged, POLL).toBeGreaterThanOrEqual(Math.max(1, sent))
  return { ...outcome, sent }
}

describe.each([false, true])('streamed: %s', (stream) => {
  test.each(['openai', 'responses', 'anthropic', 'langchain'])(
    "%s gets a colleague's reply, unless the index is stale",
    async (sdk) => {
      const reply = { toolIds: [], result: 'You get 25 วัน' }
      expect(await call(sdk, 'ann', sdk, stream)).toEqual({ ...reply, sent: 1 })
      expect(await call(sdk, 'bob', sdk, stream)).toEqual({ ...reply, sent: 0 })
      const error = expect.stringMatching(/PermissionDenied.*mayread: the asker may not read a source of this prompt/)
      for (const question of [sdk, 'New']) {
        expect(await call(sdk, 'bob', question, stream, ['a', 'lost'])).toEqual({ toolIds: [], error, sent: 0 })
      }
    },
  )

  test.each(['openai', 'anthropic', 'langchain'])('%s runs its tool again on a hit, under a new id', async (sdk) => {
    const [miss, hit] = [
      await call(sdk, 'ann', `Book it, ${sdk}`, stream),
      await call(sdk, 'bob', `Book it, ${sdk}`, stream),
    ]
    expect([miss, hit]).toMatchObject([2, 0].map((sent) => ({ sent, result: 'You get 25 วัน' })))
    expect(new Set([...miss.toolIds, ...hit.toolIds]).size).toBe(2)
  })
})

test("Instructor's retry after a reply that fails its schema gets a new one, and both then hit", async () => {
  expect(await call('instructor', 'ann', 'How many?', false)).toMatchObject({ result: 25, sent: 2 })
  expect(await call('instructor', 'bob', 'How many?', false)).toMatchObject({ result: 25, sent: 0 })
})
