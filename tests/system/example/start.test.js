import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { clientOf, npmStart, SALARY, spawnStart } from '../../support/example.js'
import { freePort, listen } from '../../support/server.js'

async function start(env) {
  const server = await npmStart(env)
  onTestFinished(server.stop)
  return server
}

/** What `npm start` says as it gives up. */
async function refusal(env) {
  const run = spawnStart(env)
  onTestFinished(run.stop)
  const [code] = await run.closed
  expect(code).toBe(1)
  return run.output
}

test('the commands that npm start prints show a miss, a hit, a revocation and a miss, each time they are pasted', async () => {
  const { output, url } = await start()
  expect(output).not.toMatch(/installing|building|WARNING|OPENAI_/)
  expect(await (await fetch(url)).text()).toContain('<title>mayread')

  const commands = output.match(/^ {2}(TOKEN=|curl ).*$/gm)
  for (let round = 0; round < 3; round++) {
    const { stdout } = await promisify(execFile)('sh', ['-ec', commands.join('\necho =====\n')])
    const [signIn, miss, hit, revoke, after, grant] = stdout.split('=====\n')
    expect(signIn).toBe('')
    expect(miss).toMatch(/mayread; fwd=miss.*£84,000/s)
    expect(hit).toMatch(/mayread; hit.*£84,000/s)
    expect(revoke).toContain('"readable":false')
    expect(after).toMatch(/mayread; fwd=miss.*reviewed in April/s)
    expect(after).not.toMatch(/£|salary-bands/)
    expect(grant).toContain('"readable":true')
  }
  const report = async () =>
    (await promisify(execFile)('sh', ['-c', output.match(/^ {2}npx mayread report.*$/m)[0]])).stdout
  await expect.poll(report, { timeout: 60_000 }).toMatch(/3 (hits in|of) 9 requests.*Leaks prevented: 3/s)
})

test.each([
  ['Ctrl-C', ({ pid }) => process.kill(-pid, 'SIGINT')],
  ['a SIGTERM to npm', (child) => child.kill('SIGTERM')],
])('%s ends every process and frees the port', async (_, end) => {
  const { child, closed, url } = await start()
  end(child)
  await closed
  const answers = () => fetch(url).then(Boolean, () => false)
  await expect.poll(answers, { timeout: 60_000 }).toBe(false)
})

test.each([
  [' small\r', 'model "small"'],
  [' ', 'OPENAI_MODEL is not set'],
])(
  'with OPENAI_MODEL=%j the settings reach the worker, and the host is printed but never the key',
  async (OPENAI_MODEL, words) => {
    const keys = []
    const model = await listen((request, response) => {
      keys.push(request.headers.authorization)
      response.end(JSON.stringify({ choices: [{ finish_reason: 'stop', message: { content: 'Written.' } }] }))
    })
    onTestFinished(model.stop)
    const server = await start({
      OPENAI_BASE_URL: `${model.url}/v1?key=a-test-key`,
      OPENAI_API_KEY: 'a-test-key',
      OPENAI_MODEL,
    })
    expect((await clientOf(server.url).ask('priya', SALARY)).json.answer).toBe('Written.')
    expect(keys).toEqual(['Bearer a-test-key'])
    await expect
      .poll(() => server.output, { timeout: 60_000 })
      .toContain(`go to ${new URL(model.url).host} (${words})\n`)
    expect(server.output).not.toContain('a-test-key')
  },
)

test('a wrong model setting stops the start, and is named', async () => {
  const output = await refusal({ PORT: String(await freePort()), OPENAI_BASE_URL: 'no url' })
  expect(output).toContain('OPENAI_BASE_URL must be an http or https URL')
})

test.each(['eighty', '0', '65536', '80.5'])('PORT=%s is refused by name', async (PORT) => {
  expect(await refusal({ PORT })).toContain(`PORT must be a whole number from 1 to 65535, not "${PORT}"`)
})

test('a port in use is named, with the way out', async () => {
  const other = await listen(() => {})
  onTestFinished(other.stop)
  const { port } = new URL(other.url)
  expect(await refusal({ PORT: ` ${port}\r` })).toContain(`port ${port} is in use. Set PORT to another`)
})
