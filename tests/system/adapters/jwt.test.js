import { build } from 'esbuild'
import { bearer } from 'mayread/jwt'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { createSigner, TRUST } from '../../support/issuer.js'
import { listen } from '../../support/server.js'
import { startWorker } from '../../support/workerd.js'

const [older, newer] = await Promise.all(['older', 'newer'].map((kid) => createSigner({ alg: 'RS256', kid })))
const COOLDOWN = 5_000
const KEY_SET_AGE = 600_000

/** Each gives a function from headers to the response, with the clock at what `Clock` says. */
const RUNTIMES = {
  node(jwksUrl) {
    const identify = bearer({ ...TRUST, jwksUrl })
    const clock = vi.spyOn(Date, 'now')
    onTestFinished(() => clock.mockRestore())
    return async (headers) => {
      clock.mockReturnValue(headers.clock)
      const identity = await identify(new Request('https://app.example/', { headers }), {})
      return identity instanceof Response ? identity : Response.json(identity)
    }
  },
  async workerd(JWKS_URL) {
    const worker = await startWorker(new URL('../../support/bearer-worker.js', import.meta.url), {
      bindings: { JWKS_URL },
    })
    onTestFinished(worker.stop)
    return (headers) => fetch(worker.url, { headers })
  },
}

const publish =
  (...signers) =>
  (response) =>
    response.end(JSON.stringify({ keys: signers.map(({ jwk }) => jwk) }))

describe.each(Object.keys(RUNTIMES))('with a key-set server, on %s', (runtime) => {
  async function setUp() {
    const world = { reply: publish(older), fetches: 0, clock: Date.now() }
    const server = await listen((_, response) => {
      world.fetches++
      world.reply(response)
    })
    onTestFinished(server.stop)
    const send = await RUNTIMES[runtime](`${server.url}/keys`)
    const present = (token) => send({ authorization: `Bearer ${token}`, clock: world.clock })
    const status = async (signer) => (await present(await signer.sign({ jti: crypto.randomUUID() }))).status
    return { world, present, status }
  }

  test('requests that arrive together each get their own identity, and later ones need no fetch', async () => {
    const { world, present, status } = await setUp()
    const names = Array.from({ length: 20 }, (_, number) => `user-${number}`)
    const tokens = await Promise.all(names.map((sub) => older.sign({ sub })))
    const principals = await Promise.all(tokens.map(async (token) => (await present(token)).json()))
    expect(principals.map(({ principalId }) => principalId)).toEqual(names)
    const { fetches } = world
    expect(await status(older)).toBe(200)
    expect(world.fetches).toBe(fetches)
  })

  test('a new key is accepted and the key that it replaced is refused', async () => {
    const { world, status } = await setUp()
    expect(await status(older)).toBe(200)
    world.reply = publish(newer)
    world.clock += COOLDOWN
    expect([await status(newer), await status(older)]).toEqual([200, 401])
  })

  test.each([undefined, 'same'])(
    'a new key under the old id (%s) is accepted, at one fetch a cooldown',
    async (kid) => {
      const { world, status } = await setUp()
      const [before, after] = [await createSigner({ kid }), await createSigner({ kid })]
      world.reply = publish(before)
      expect(await status(before)).toBe(200)
      world.reply = (response) => response.destroy()
      world.clock += COOLDOWN
      expect([await status(after), await status(before)]).toEqual([503, 200])
      world.reply = publish(after)
      world.fetches = 0
      expect([await status(after), await status(before), await status(before), world.fetches]).toEqual([
        200, 401, 401, 1,
      ])
    },
  )

  test('a withdrawn key ends its tokens, remembered ones too, when the key set has aged', async () => {
    const { world, present } = await setUp()
    const token = await older.sign()
    expect((await present(token)).status).toBe(200)
    world.reply = publish(newer)
    world.clock += KEY_SET_AGE
    expect((await present(token)).status).toBe(401)
  })

  test('unknown key ids cause one fetch for each cooldown', async () => {
    const { world, status } = await setUp()
    await status(older)
    world.clock += COOLDOWN
    for (let round = 0; round < 5; round++) expect(await status(newer)).toBe(401)
    expect(world.fetches).toBe(2)
  })

  test.each([
    ['answers 500', (response) => response.writeHead(500).end()],
    ['redirects', (response) => response.writeHead(302, { location: '/elsewhere' }).end()],
    ['sends a web page', (response) => response.end('<html>')],
    ['sends other JSON', (response) => response.end('{"keys":7}')],
    ['hangs up', (response) => response.destroy()],
    ['never answers', () => {}],
  ])('a server that %s gives 503, not 401, until it is back', async (_, reply) => {
    const { world, present, status } = await setUp()
    world.reply = reply
    const response = await present(await older.sign())
    expect(await response.json()).toEqual({ type: 'about:blank', title: 'Service Unavailable', status: 503 })
    expect([response.status, response.headers.get('www-authenticate')]).toEqual([503, null])
    world.reply = publish(older)
    expect(await status(older)).toBe(200)
  })

  test('in an outage, known keys serve until they have aged, and a malformed token is still 401', async () => {
    const { world, present, status } = await setUp()
    await status(older)
    world.reply = (response) => response.destroy()
    world.clock += COOLDOWN
    expect([await status(older), await status(newer), (await present('a.b.c')).status]).toEqual([200, 503, 401])
    world.clock += KEY_SET_AGE
    expect(await status(older)).toBe(503)
  })
})

test.each(['default', 'workerd'])('mayread/jwt does not load the wasm module (%s)', async (condition) => {
  const bundle = async (name) => {
    const stdin = { contents: `export * from '${name}'`, resolveDir: import.meta.dirname }
    const options = { bundle: true, write: false, format: 'esm', conditions: [condition], external: ['*.wasm'] }
    return (await build({ stdin, ...options, ignoreAnnotations: true })).outputFiles[0].text
  }
  expect(await bundle('mayread')).toContain('WebAssembly')
  expect(await bundle('mayread/jwt')).not.toMatch(/WebAssembly|\.wasm/)
})
