import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { createSigner, TRUST } from '../support/issuer.js'
import { listen } from '../support/server.js'
import { ANSWER, ids, QUERY } from './fixture.js'
import { loader } from './load.js'
import { interleave, printRatio } from './measure.js'

const PROGRAMS = {
  plain: ['tests/bench/serve-plain.js'],
  asking: ['tests/bench/serve-plain.js', 'asking'],
  proxy: ['www/harness/dist/serve/main.js', 'serve'],
}

/** A hit through `mayread serve`, whose engine is a service on loopback that allows at once. Its log is discarded. */
export async function serve() {
  const { jwk, sign } = await createSigner({ alg: 'RS256', kid: 'k' })
  const replies = { '/keys': JSON.stringify({ keys: [jwk] }), '/engine': JSON.stringify({ readable: ids(8) }) }
  const services = await listen((request, response) => {
    const headers = { 'content-type': 'application/json', 'mayread-receipt': JSON.stringify({ used: ids(8) }) }
    request.resume().on('end', () => response.writeHead(200, headers).end(replies[request.url] ?? ANSWER))
  })
  const env = {
    ...{ PORT: '0', ORIGIN_URL: services.url, ORIGIN_SECRET: 's'.repeat(32), TTL_SECONDS: '86400', TENANT: 'acme' },
    ...{ JWKS_URL: `${services.url}/keys`, TOKEN_ISSUER: TRUST.issuer, TOKEN_AUDIENCE: TRUST.audience },
    ...{ ENGINE: 'http', ENGINE_URL: `${services.url}/engine` },
  }
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${await sign({})}` }
  const [children, contenders] = [[], {}]
  try {
    for (const [name, args] of Object.entries(PROGRAMS)) {
      const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'pipe'] })
      children.push(child)
      const [line] = await once(createInterface({ input: child.stderr }), 'line')
      contenders[name] = loader(JSON.parse(line).url, [headers], JSON.stringify({ question: QUERY }))
    }
    const { plain, asking, proxy } = await interleave(contenders)
    printRatio('a hit through mayread serve', plain, proxy, 'the requests a second')
    printRatio('the same against a server that calls the engine too', asking, proxy, 'the requests a second')
  } finally {
    for (const child of children) child.kill()
    await services.stop()
  }
}
