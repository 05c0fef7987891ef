// What `mayread serve` is compared with: it verifies the token, and answers from a Map by the hash of the body.
// With the argument `asking` it also makes the proxy's one call to the engine.
import { createHash } from 'node:crypto'
import { createServer } from 'node:http'
import { createRemoteJWKSet, jwtVerify } from 'jose'
import { toNodeHandler } from 'mayread/node'
import { ANSWER, ids } from './fixture.js'

const { JWKS_URL, TOKEN_ISSUER: issuer, TOKEN_AUDIENCE: audience, ENGINE_URL } = process.env
const [keys, answers] = [createRemoteJWKSet(new URL(JWKS_URL)), new Map()]

async function handle(request) {
  const { payload } = await jwtVerify(request.headers.get('authorization').slice(7), keys, { issuer, audience })
  const key = createHash('sha256')
    .update(payload.sub)
    .update(await request.bytes())
    .digest('hex')
  if (process.argv[2] === 'asking')
    await (await fetch(ENGINE_URL, { method: 'POST', body: JSON.stringify(ids(8)) })).json()
  if (!answers.has(key)) answers.set(key, new TextEncoder().encode(ANSWER))
  return new Response(answers.get(key), { headers: { 'content-type': 'application/json' } })
}

const server = createServer(toNodeHandler(handle)).listen(0, '127.0.0.1', () =>
  console.error(JSON.stringify({ event: 'listening', url: `http://127.0.0.1:${server.address().port}` })),
)
