// The authorizers over real connections. The engines behind them are mocks.
import { text } from 'node:stream/consumers'
import { build } from 'esbuild'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { adapter } from '../../support/authorizer.js'
import inProcess from '../../support/authorizer-worker.js'
import { ENGINES, mockEngine } from '../../support/engines.js'
import { listen } from '../../support/server.js'
import { startWorker } from '../../support/workerd.js'
import { ann, coded, until, world } from '../../support/world.js'

let worker
beforeAll(async () => {
  worker = await startWorker(new URL('../../support/authorizer-worker.js', import.meta.url))
})
afterAll(() => worker?.stop())

/** `send` gets the right reply's text, and writes what it likes. */
async function serve(name, send = (response, reply) => response.end(reply)) {
  const engine = mockEngine(name)
  engine.grant('acme/ann', 'acme/b')
  const server = await listen(async (request, response) => {
    const { url, method, headers } = request
    send(response, await (await engine.fetch(url, { method, headers, body: await text(request) })).text())
  })
  onTestFinished(server.stop)
  return { engine, url: server.url }
}

describe.each(Object.keys(ENGINES))('%s', (name) => {
  describe.each(['node', 'workerd'])('on %s', (runtime) => {
    async function ask({ url }) {
      const body = JSON.stringify({ name, options: { url, ...ENGINES[name].options } })
      const request = new Request(worker.url, { method: 'POST', body })
      return (await (runtime === 'node' ? inProcess.fetch(request) : fetch(request))).json()
    }
    const failed = (words) => ({ code: 'authorizer_failed', message: expect.stringContaining(words) })

    test('gives the allowed ids', async () => expect(await ask(await serve(name))).toEqual(['b']))

    test.each([302, 307, 308])('does not follow a %i', async (status) => {
      const elsewhere = await serve(name)
      const redirect = (response) => response.writeHead(status, { location: elsewhere.url + response.req.url }).end()
      expect(await ask(await serve(name, redirect))).toEqual(failed(`status ${status}`))
      expect(elsewhere.engine.requests).toEqual([])
    })

    test.each([
      ['hangs up', (response) => response.destroy()],
      ['breaks off after valid JSON', (response, reply) => response.write(reply, () => response.destroy())],
    ])('cannot tell if the engine %s', async (_, send) => {
      expect(await ask(await serve(name, send))).toEqual(failed('no whole reply'))
    })
  })

  test('an abort in the middle of a reply closes the connection', async () => {
    const controller = new AbortController()
    let closed = false
    const { url } = await serve(name, (response) => {
      response.on('close', () => {
        closed = true
      })
      response.write('{', () => controller.abort())
    })
    await expect(adapter(name, { url })(ann, ['a'], { signal: controller.signal })).rejects.toEqual(coded('aborted'))
    await until(() => closed)
  })

  test('behind the gate, an engine that never answers gives 503', async () => {
    const { url } = await serve(name, () => {})
    expect((await world({ authorize: adapter(name, { url }), timeoutMs: 100 }).ask()).status).toBe(503)
  })
})

describe.each(['default', 'workerd'])('in the %s build', (condition) => {
  const MARKS = { authzen: '/access/v1', openfga: 'batch-check', spicedb: 'checkbulk', kv: 'kvStore', redis: 'SETEX' }

  /** The whole of an entry point's code, with nothing left out for being unused. */
  async function bundle(path) {
    const stdin = { contents: `export * from '${path}'`, resolveDir: import.meta.dirname }
    const options = { bundle: true, write: false, format: 'esm', conditions: [condition], external: ['*.wasm'] }
    const [{ text: code }] = (await build({ stdin, ...options, ignoreAnnotations: true })).outputFiles
    return { code, adapters: Object.keys(MARKS).filter((name) => code.includes(MARKS[name])) }
  }

  test('the gate holds no adapter', async () => expect((await bundle('mayread')).adapters).toEqual([]))

  test.each(Object.keys(MARKS))('mayread/%s holds no wasm, no dependency and no other adapter', async (name) => {
    const { code, adapters } = await bundle(`mayread/${name}`)
    expect(adapters).toEqual([name])
    expect(code).not.toMatch(/WebAssembly|\.wasm|node_modules/)
  })
})
