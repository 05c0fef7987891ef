import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { vi } from 'vitest'
import { createConsumer } from '../consumer.js'
import { createSigner } from '../issuer.js'
import { QUIET } from '../parts.js'
import { ROOT } from '../root.js'
import { freePort, listen } from '../server.js'
import { POLL } from '../traffic/site.js'
import { filesOf, read } from './files.js'

const standIn = (name) => read(`tests/support/recipes/${name}`)

const FRAMEWORKS = ['@hono/node-server', '@langchain/core', 'ai', 'express', 'fastify', 'hono', 'langchain', 'zod']
/** Two apps that are not in the docs. Each gets a pipeline with its model, so that the recipes load no framework for one. */
const MODELS = { 'chat.js': 'ai-model.js', 'agent.js': 'chat-model.js' }

/**
 * Writes the code of the docs to a project that has the tarball, as a reader would, with one change: `login.example.com`
 * is a server on loopback. It has the keys, and `denied`, which lists what each person may not read.
 */
export async function createProject() {
  const signer = await createSigner()
  const project = { denied: {} }
  const login = await listen(({ url }, response) => {
    const [, route, name] = url.split('/')
    const reply = route === 'denied' ? (project.denied[decodeURIComponent(name)] ?? []) : { keys: [signer.jwk] }
    response.end(JSON.stringify(reply))
  })

  const { folder, remove } = await createConsumer()
  for (const name of FRAMEWORKS) {
    const link = join(folder, 'node_modules', name)
    mkdirSync(dirname(link), { recursive: true })
    symlinkSync(join(ROOT, 'node_modules', name), link)
  }
  const recipes = filesOf('docs/recipes.md')
  const files = [
    ...recipes,
    ...filesOf('docs/core.md'),
    ...Object.entries(MODELS).map(([name, model]) => [name, standIn(name).replace('./pipeline.js', `./${model}`)]),
    ['pipeline.js', standIn('pipeline.js')],
    ...Object.values(MODELS).map((name) => [name, `${standIn(name)}export * from './pipeline.js'`]),
  ]
  for (const [name, code] of files) {
    writeFileSync(join(folder, name), code.replaceAll('https://login.example.com/', `${login.url}/`))
  }

  return Object.assign(project, {
    recipes: recipes.map(([name]) => name),
    path: (name) => join(folder, name),
    token: (sub) => signer.sign({ iss: `${login.url}/`, org_id: 'acme', sub }),
    serve: (command, args, env) => serve(command, args, env, folder),
    async stop() {
      await login.stop()
      await remove()
    },
  })
}

/** The lines of a log in which the library or the proxy gives advice. */
export const adviceIn = (log) => log.match(/^.*(mayread: .* has never hit|"event":"advice").*$/gm) ?? []

/** Runs a program that listens on `PORT`. */
export async function serve(command, args, env, cwd, patience = {}) {
  const PORT = await freePort()
  const child = spawn(command, args, {
    cwd,
    env: { ...QUIET, PORT, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  const closed = once(child, 'close')
  let log = ''
  child.stderr.on('data', (chunk) => {
    log += chunk
  })
  const url = `http://127.0.0.1:${PORT}`
  const answers = () => fetch(url, { method: 'HEAD' }).then(Boolean, () => false)
  await vi.waitUntil(async () => child.exitCode !== null || (await answers()), { ...POLL, ...patience })
  if (child.exitCode !== null) await closed.then(() => Promise.reject(new Error(log)))
  return { url, log: () => log, stop: () => child.kill() && closed }
}

/** Runs a line of the manual that starts a server on `PORT`. The function that it gives ends all that the line started, and gives its standard error. */
export async function startLine(line, PORT, cwd) {
  const child = spawn('sh', ['-c', line], {
    cwd,
    // Vitest sets MODE, which the proxy would take for its own setting.
    env: { ...QUIET, MODE: undefined, PORT },
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: true,
  })
  const log = text(child.stderr)
  const closed = once(child, 'close')
  await vi.waitUntil(() => fetch(`http://127.0.0.1:${PORT}`).then(Boolean, () => false), POLL)
  return () => process.kill(-child.pid, 'SIGKILL') && closed.then(() => log)
}
