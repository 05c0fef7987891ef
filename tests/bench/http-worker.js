import { createLocalJWKSet, jwtVerify } from 'jose'
import { createGate } from 'mayread'
import { bearer } from 'mayread/jwt'
import { ANSWER, answer, ids, READER } from './fixture.js'
import { sha256 } from './plain.js'

function gated(identify, options, match) {
  const allowed = new Set(ids(100))
  const gate = createGate({
    authorize: (_, ids) => ids.filter((id) => allowed.has(id)),
    ttlSeconds: 86_400,
    ...options,
  })
  let calls = 0
  const origin = async (_, { filter }) => {
    if (++calls > 1) throw new Error('this request should have been a hit')
    await filter(ids(8))
    return answer()
  }
  return gate.handler(origin, { identify, match })
}

/** No identity, no check, no expiry, and one header. */
function unchecked() {
  const answers = new Map()
  return async (request) => {
    const key = await sha256(await request.arrayBuffer())
    if (!answers.has(key)) answers.set(key, new TextEncoder().encode(ANSWER))
    return new Response(answers.get(key), { headers: { 'content-type': 'application/json' } })
  }
}

const KINDS = {
  unchecked,
  gate: () => gated(() => READER),
  wording: () => gated(() => READER, {}, 'wording'),
  observed: () => gated(() => READER, { onDecision() {} }),
  bearer: ({ jwks, trust }) => gated(bearer({ jwks, ...trust })),
  jose({ jwks, trust: { issuer, audience } }) {
    const [keys, serve] = [createLocalJWKSet(jwks), unchecked()]
    return async (request) => {
      await jwtVerify(request.headers.get('authorization').slice('Bearer '.length), keys, { issuer, audience })
      return serve(request)
    }
  },
}

let handle

export default {
  fetch(request, env, ctx) {
    handle ??= KINDS[env.kind](env)
    return handle(request, env, ctx)
  },
}
