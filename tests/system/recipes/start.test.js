// Follows the README and docs/start.md in a project that has the tarball alone. Only the ports are changed.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { createConsumer } from '../../support/consumer.js'
import { adviceIn, startLine } from '../../support/recipes/project.js'
import { freePort } from '../../support/server.js'
import { snippetsOf } from '../../support/snippets.js'

let project
beforeAll(async () => {
  project = await createConsumer()
})
afterAll(() => project.remove())

test("the README's program prints what its comments say", async () => {
  const { code } = snippetsOf('README.md', 'The smallest program')[0]
  await project.write('smallest.mjs', code)
  const { stdout } = await project.run(process.execPath, ['smallest.mjs'], { FORCE_COLOR: '0' })
  expect(stdout.trim().split('\n')).toEqual(code.match(/(?<=\/\/ )\{.*/g))
})

test.each([
  ['A JavaScript app', [8787]],
  ['A service in any language', [8000, 8787]],
])('%s gets a miss and then a hit', async (heading, usual) => {
  const ports = { 8000: await freePort(), 8787: await freePort() }
  const moved = (text) => text.replace(/\b(8000|8787)\b/g, (port) => ports[port])
  const snippets = snippetsOf('docs/start.md', heading)
  for (const { language, code } of snippets) {
    if (language !== 'sh') await project.write(code.match(/^\S+ (\S+)/)[1], moved(code))
  }
  const lines = snippets
    .find(({ language }) => language === 'sh')
    .code.trim()
    .split('\n')
  for (const [n, line] of lines.entries()) {
    const stop = await startLine(line, ports[usual[n]], project.folder)
    onTestFinished(async () => expect(adviceIn(await stop())).toEqual([]))
  }

  const loop = snippetsOf('docs/start.md', 'A JavaScript app').at(-1).code
  // Advice comes after three misses for one cause, and not once a route has hit.
  const others = loop.replace(/in '.*'; do/, "in 'Leave?' 'Travel?' 'Pensions?' 'Parking?'; do")
  expect((await project.run('sh', ['-c', moved(others)])).stdout.match(/fwd=miss/g)).toHaveLength(4)
  const { stdout } = await project.run('sh', ['-c', moved(loop)])
  expect(stdout.match(/(?<=cache-status: )[\w;= ]+|\{"answer".*?\}/g).map((it) => it.replace('": "', '":"'))).toEqual([
    'mayread; fwd=miss',
    '{"answer":"You get 25 days."}',
    'mayread; hit',
    '{"answer":"You get 25 days."}',
  ])
})
