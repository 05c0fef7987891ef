import { base64url, decodeJwt, SignJWT, UnsecuredJWT } from 'jose'
import { createGate, MayreadError } from 'mayread'
import { bearer } from 'mayread/jwt'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { createSigner, TRUST } from '../../support/issuer.js'

const ANN = { tenantId: 'acme', principalId: 'ann' }
const { jwk, sign } = await createSigner({ kid: 'one' })
const OPTIONS = { ...TRUST, jwks: { keys: [jwk] } }

const request = (authorization) => new Request('https://app.example/', { headers: authorization && { authorization } })
const present = (identify, token) => identify(request(`Bearer ${token}`), {})
const identityOf = async (claims, options) => present(bearer({ ...OPTIONS, ...options }), await sign(claims))

async function expectRefusal(result, challenge = /^Bearer realm="mayread", error="invalid_token"/) {
  const response = await result
  expect(response.status).toBe(401)
  expect(response.headers.get('www-authenticate')).toMatch(challenge)
  expect(response.headers.get('content-type')).toBe('application/problem+json')
  expect(await response.json()).toEqual({ type: 'about:blank', title: 'Unauthorized', status: 401 })
}

afterEach(() => vi.restoreAllMocks())

describe('verifying', () => {
  test.each(['RS256', 'PS256', 'ES256', 'ES384', 'EdDSA', 'Ed25519'])('a valid %s token is accepted', async (alg) => {
    const signer = await createSigner({ alg })
    expect(await present(bearer({ ...TRUST, jwks: { keys: [signer.jwk] } }), await signer.sign())).toStrictEqual(ANN)
  })

  test.each(['bearer ', 'BEARER ', 'Bearer   '])('the scheme may be written %j', async (scheme) => {
    expect(await bearer(OPTIONS)(request(scheme + (await sign())), {})).toEqual(ANN)
  })

  test.each([undefined, 'Basic YTpi', 'Bearer', 'Bearerx a.b.c'])('%j is challenged with no error', (header) =>
    expectRefusal(bearer(OPTIONS)(request(header), {}), /^Bearer realm="mayread"$/),
  )

  test.each([
    ['has expired', { exp: 1 }],
    ['has no expiry', { exp: undefined }],
    ['has text for its expiry', { exp: '9999999999' }],
    ['is not valid yet', { nbf: 2 ** 40 }],
    ['has another issuer', { iss: 'https://issuer.example/other' }],
    ['has no issuer', { iss: undefined }],
    ['has another audience', { aud: 'assistants' }],
    ['has no audience', { aud: undefined }],
    ['has no tenant', { org: undefined }],
    ['has an empty tenant', { org: '' }],
    ['has a list of tenants', { org: ['acme'] }],
    ['has a number for its tenant', { org: 7 }],
    ['has no principal', { sub: undefined }],
  ])('a token that %s gets 401', (_, claims) => expectRefusal(identityOf(claims)))

  test.each(['x', '..', 'a.b.c', 'a.b.c.d.e', '%.%.%', 'a b'])('the malformed token %j gets 401', (token) =>
    expectRefusal(present(bearer(OPTIONS), token)),
  )

  test('an unsigned token gets 401', async () => {
    await expectRefusal(present(bearer(OPTIONS), new UnsecuredJWT(decodeJwt(await sign())).encode()))
  })

  test('a token that uses the public key as an HS256 secret gets 401', async () => {
    const token = await new SignJWT(decodeJwt(await sign()))
      .setProtectedHeader({ alg: 'HS256', kid: 'one' })
      .sign(new TextEncoder().encode(JSON.stringify(jwk)))
    await expectRefusal(present(bearer(OPTIONS), token))
  })

  test.each(['one', 'two'])('a token signed by another key under the id %j gets 401', async (kid) => {
    await expectRefusal(present(bearer(OPTIONS), await (await createSigner({ kid })).sign()))
  })

  test('a token without a key id is tried against each key that fits', async () => {
    const [older, newer, stranger] = await Promise.all([createSigner(), createSigner(), createSigner()])
    const identify = bearer({ ...TRUST, jwks: { keys: [older.jwk, newer.jwk] } })
    expect(await present(identify, await older.sign())).toEqual(ANN)
    expect(await present(identify, await newer.sign())).toEqual(ANN)
    await expectRefusal(present(identify, await newer.sign({ exp: 1 })))
    await expectRefusal(present(identify, await stranger.sign()))
  })

  test('an oversized token is refused without being verified', async () => {
    const result = present(bearer(OPTIONS), await sign({ padding: 'x'.repeat(12_500) }))
    expect(result).toBeInstanceOf(Response)
    await expectRefusal(result, /too long/)
  })

  test('a token with 200 group ids fits', async () => {
    const groups = Array.from({ length: 200 }, () => crypto.randomUUID())
    expect(await identityOf({ groups })).toEqual({ ...ANN, groups })
  })
})

describe('claims', () => {
  test('claim names are literal, not paths', async () => {
    const names = { tenantClaim: 'https://app.example/org.id', principalClaim: 'user.id', groupsClaim: 'a.roles' }
    const claims = { 'https://app.example/org.id': 't', 'user.id': 'p', 'a.roles': ['g'], user: { id: 'nested' } }
    expect(await identityOf(claims, names)).toStrictEqual({ tenantId: 't', principalId: 'p', groups: ['g'] })
    await expectRefusal(identityOf({ user: { id: 'nested' } }, { principalClaim: 'user.id' }))
  })

  test('a claim name finds nothing that objects inherit', () =>
    expectRefusal(identityOf({}, { tenantClaim: 'constructor' })))

  test('other claims do not reach the principal', async () => {
    expect(await identityOf({ tenantId: 'other', attributes: { admin: true } })).toStrictEqual(ANN)
  })

  test('a lone string is one group, and an empty list is no groups', async () => {
    expect((await identityOf({ groups: 'sales, emea' })).groups).toEqual(['sales, emea'])
    expect((await identityOf({ groups: [] })).groups).toEqual([])
  })

  test.each([
    { _claim_names: { groups: 'src1' } },
    { _claim_names: { groups: 'src1' }, groups: [] },
    { hasgroups: true },
    { hasgroups: true, groups: ['a'] },
    { groups: ['a', 7] },
    { groups: [['a']] },
  ])('the groups of %j are unlisted, not empty', async (claims) => {
    expect(await identityOf(claims)).toStrictEqual({ ...ANN, attributes: { groupsUnlisted: true } })
  })

  test('a null claim says nothing of groups', async () => {
    expect(await identityOf({ groups: null })).toStrictEqual(ANN)
  })

  test('an overage of groups leaves another claim known', async () => {
    const claims = { hasgroups: true, _claim_names: { groups: 'src1' }, roles: ['admin'] }
    expect((await identityOf(claims, { groupsClaim: 'roles' })).groups).toEqual(['admin'])
  })
})

describe('remembering', () => {
  const START = 2_000_000_000_000
  const setClock = (ms) => vi.spyOn(Date, 'now').mockReturnValue(START + ms)

  test('a verified token gives its frozen principal again without a promise', async () => {
    const identify = bearer(OPTIONS)
    const token = await sign({ groups: ['a'] })
    const principal = await present(identify, token)
    expect(present(identify, token)).toBe(principal)
    expect([principal, principal.groups].map(Object.isFrozen)).toEqual([true, true])
  })

  test('a remembered token vouches for no other with the same signature or the same claims', async () => {
    const identify = bearer(OPTIONS)
    const token = await sign()
    await present(identify, token)
    const [head, body, signature] = token.split('.')
    const otherBody = base64url.encode(JSON.stringify({ ...decodeJwt(token), sub: 'bob' }))
    await expectRefusal(present(identify, `${head}.${otherBody}.${signature}`))
    await expectRefusal(present(identify, `${head}.${body}.${'A'.repeat(signature.length)}`))
    await expectRefusal(present(bearer({ ...OPTIONS, audience: 'other' }), token))
  })

  test.each([
    ['after a minute', 3600, 59_999, 60_000],
    ['when the clock is set back', 3600, 0, -1],
  ])('a token is verified again %s', async (_, seconds, last, next) => {
    const identify = bearer(OPTIONS)
    setClock(0)
    const token = await sign({ exp: START / 1000 + seconds })
    const principal = await present(identify, token)
    setClock(last)
    expect(present(identify, token)).toBe(principal)
    setClock(next)
    expect(await present(identify, token)).not.toBe(principal)
  })

  test('a remembered token is refused from the instant of its expiry', async ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ['Date'], now: START })
    onTestFinished(() => vi.useRealTimers())
    const identify = bearer(OPTIONS)
    const token = await sign({ exp: START / 1000 + 10 })
    const principal = await present(identify, token)
    vi.setSystemTime(START + 9_999)
    expect(present(identify, token)).toBe(principal)
    vi.setSystemTime(START + 10_000)
    await expectRefusal(present(identify, token))
  })

  test('memory is bounded: many tokens push the oldest out', async () => {
    setClock(0)
    const identify = bearer(OPTIONS)
    const oldest = await sign()
    const principal = await present(identify, oldest)
    for (let jti = 0; jti < 250; jti++) await present(identify, await sign({ jti, padding: 'x'.repeat(10_000) }))
    const again = await present(identify, oldest)
    expect(again).toEqual(principal)
    expect(again).not.toBe(principal)
  })
})

describe('options', () => {
  const remote = (jwksUrl) => ({ jwks: undefined, jwksUrl })

  test.each([
    ['issuer', { issuer: undefined }],
    ['issuer', { issuer: ' \n' }],
    ['audience', { audience: undefined }],
    ['audience', { audience: [] }],
    ['tenantClaim', { tenantClaim: undefined }],
    ['principalClaim', { principalClaim: '' }],
    ['groupsClaim', { groupsClaim: 7 }],
    ['groupClaim', { groupClaim: 'groups' }],
    ['jwksUrl and jwks', { jwks: undefined }],
    ['jwksUrl and jwks', { jwksUrl: 'https://issuer.example/keys' }],
    ['jwks must', { jwks: { keys: [] } }],
    ['jwks must', { jwks: { keys: [null] } }],
    ['jwks must', { jwks: JSON.stringify(OPTIONS.jwks) }],
    ['jwks must', { jwks: { keys: [{ ...jwk, d: 'AA' }] } }],
    ['jwks must', { jwks: { keys: [{ kty: 'oct', k: 'AA' }] } }],
    ['jwksUrl must', remote('issuer.example/keys')],
    ['jwksUrl must', remote('http://issuer.example/keys')],
    ['jwksUrl must', remote('http://127.0.0.1.example/keys')],
    ['jwksUrl must', remote('https://user:word@issuer.example/keys')],
  ])('a wrong option throws at creation and says "%s" (%#)', (named, change) => {
    const create = () => bearer({ ...OPTIONS, ...change })
    expect(create).toThrow(MayreadError)
    expect(create).toThrow(expect.objectContaining({ code: 'invalid_option', message: expect.stringContaining(named) }))
  })

  test.each(['https://issuer.example/keys', 'http://localhost:1/', 'http://[::1]:1/', ' http://127.0.0.1:1/\r\n'])(
    'the key set may be at %j',
    (url) => expect(bearer({ ...OPTIONS, ...remote(url) })).toBeTypeOf('function'),
  )

  test('stray spaces and line ends in a setting change nothing', async () => {
    const settings = Object.entries({ ...TRUST, principalClaim: 'sub', groupsClaim: 'groups' })
    const padded = Object.fromEntries(settings.map(([name, value]) => [name, ` ${value}\r\n`]))
    expect(await identityOf({ groups: 'a' }, padded)).toEqual({ ...ANN, groups: ['a'] })
  })
})

test('behind the gate, a token gets its hit, and a request without one reaches neither cache nor origin', async () => {
  const origin = vi.fn(async (_, { filter, principal }) => Response.json([principal, await filter(['doc'])]))
  const handle = createGate({ authorize: (_, ids) => ids }).handler(origin, { identify: bearer(OPTIONS) })
  const header = `Bearer ${await sign({ groups: 'a' })}`
  expect(await (await handle(request(header))).json()).toEqual([{ ...ANN, groups: ['a'] }, ['doc']])
  expect((await handle(request(header))).headers.get('cache-status')).toBe('mayread; hit')
  await expectRefusal(handle(request()), /^Bearer/)
  for (const org of [' ', 'a\0', 'x'.repeat(1025)]) {
    await expectRefusal(handle(request(`Bearer ${await sign({ org })}`)), /^Bearer/)
  }
  expect(origin).toHaveBeenCalledOnce()
})
