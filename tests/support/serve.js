import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { vi } from 'vitest'
import { createConsumer } from './consumer.js'
import { createSigner } from './issuer.js'
import { filesOf } from './recipes/files.js'
import { listen } from './server.js'
import { POLL } from './traffic/site.js'

export const RECIPES = Object.fromEntries(filesOf('docs/backends.md'))

/** A project with the packed tarball, and a stand-in for `login.example.com` on loopback. */
export async function createSite() {
  const [consumer, signer] = await Promise.all([createConsumer(), createSigner()])
  const login = await listen((_, response) => response.end(JSON.stringify({ keys: [signer.jwk] })))
  const command = join(consumer.folder, 'node_modules/.bin/mayread')

  return {
    ...consumer,
    command,
    token: (sub, claims) => signer.sign({ iss: `${login.url}/`, org_id: 'acme', sub, ...claims }),
    /** Writes a file of docs/backends.md, with each usual port replaced by the URL that `urls` has for it. */
    writeRecipe(name, urls = {}) {
      const text = RECIPES[name].replace(/http:\/\/127\.0\.0\.1:(\d+)/g, (_, port) => urls[port])
      return consumer.write(name, text.replaceAll('https://login.example.com/', `${login.url}/`))
    },
    serve: (args, env, node = process.execPath) =>
      startCommand(node, [command, 'serve', ...args], env, consumer.folder),
    stop: () => Promise.all([login.stop(), consumer.remove()]),
  }
}

export async function startCommand(node, args, env, cwd) {
  const child = spawn(node, args, { cwd, env: { PORT: '0', ...env } })
  const [lines, events] = [child.stdout, child.stderr].map((input) => {
    const all = []
    createInterface({ input }).on('line', (line) => all.push(line))
    return all
  })
  let isClosed = false
  const closed = once(child, 'close').finally(() => (isClosed = true))
  const listening = () => events.find((line) => line.includes('"listening"'))
  await vi.waitUntil(() => isClosed || listening(), POLL)
  if (!listening()) throw Object.assign(new Error(events.join('\n')), { exitCode: child.exitCode })
  const { url, adminUrl } = JSON.parse(listening())

  /** Gives the response with the line that was logged for it, which waits until the answer has been stored. */
  async function post(path, token, body, headers) {
    const before = lines.length
    const chunks = []
    let response
    let broke = false
    try {
      response = await fetch(url + path, {
        method: body === undefined ? 'GET' : 'POST',
        headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...headers },
        body: JSON.stringify(body),
      })
      for await (const chunk of response.body) chunks.push(chunk)
    } catch {
      // A stream that is blocked before its first byte breaks before its status is sent.
      broke = true
    }
    const log = JSON.parse(await vi.waitUntil(() => lines[before], POLL))
    const cache = response?.headers.get('cache-status')?.match(/\w+$/)[0]
    return { status: response?.status, text: Buffer.concat(chunks).toString(), broke, cache, log }
  }
  return { url, adminUrl, lines, events, child, closed, post, stop: () => child.kill('SIGKILL') && closed }
}
