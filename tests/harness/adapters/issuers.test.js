// Tokens in the shapes that these services document. None of the services is called.
import { createGate } from 'mayread'
import { bearer } from 'mayread/jwt'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { createSigner } from '../../support/issuer.js'
import { coded, world } from '../../support/world.js'

const { jwk, sign } = await createSigner({ kid: 'one' })
const TID = '0f8fad5b-d9cb-469f-a165-70867728950e'
const entra = (tenant) => `https://login.microsoftonline.com/${tenant}/v2.0`

const ISSUERS = {
  'Entra ID': {
    options: { issuer: entra('{tenantid}'), audience: 'app', tenantClaim: 'tid', principalClaim: 'oid' },
    claims: { iss: entra(TID), aud: 'app', tid: TID, oid: 'ann', sub: 'pairwise' },
    tenantId: TID,
    wrong: [
      { tid: 'other' },
      { iss: entra('{tenantid}'), tid: '{tenantid}' },
      { iss: entra('a/b'), tid: 'a/b' },
      { aud: 'x' },
    ],
  },
  Cognito: {
    options: { issuer: 'https://pool', audience: 'app', audienceClaim: 'client_id', tenant: 'acme' },
    claims: { iss: 'https://pool', client_id: 'app', token_use: 'access' },
    wrong: [{ client_id: 'x' }, { client_id: undefined, aud: 'app' }],
  },
  Clerk: {
    options: {
      issuer: 'https://clerk',
      audience: ['https://a', 'https://b'],
      audienceClaim: 'azp',
      tenantClaim: ['o', 'id'],
    },
    claims: { iss: 'https://clerk', azp: 'https://b', o: { id: 'acme', rol: 'admin' } },
    wrong: [{ azp: 'https://c' }, { azp: undefined }, { o: undefined }, { o: 'acme' }],
  },
  Keycloak: {
    options: { issuer: 'https://realm', audience: 'app', audienceClaim: 'azp', tenantClaim: ['organization', '*'] },
    claims: { iss: 'https://realm', aud: 'account', azp: 'app', organization: ['acme'] },
    also: [{ organization: { acme: { id: '1' } } }],
    wrong: [{ organization: ['acme', 'bolt'] }, { organization: { acme: {}, bolt: {} } }, { organization: [] }],
  },
  'Cloudflare Access': {
    options: { issuer: 'https://team', audience: 'tag', tenant: ' acme\n', header: 'Cf-Access-Jwt-Assertion' },
    claims: { iss: 'https://team', aud: ['tag'], type: 'app' },
    wrong: [{ aud: ['x'] }, { sub: '' }],
  },
}

async function identityOf({ options, claims }, changes, keys = [jwk]) {
  const token = await sign({ aud: undefined, org: undefined, ...claims, ...changes })
  const headers = options.header ? { [options.header]: token } : { authorization: `Bearer ${token}` }
  const identity = await bearer({ ...options, jwks: { keys } })(new Request('https://app.test', { headers }), {})
  return identity.status ?? identity
}

describe.each(Object.entries(ISSUERS))('%s', (_, issuer) => {
  test.each([{}, ...(issuer.also ?? [])])('names its tenant and principal (%j)', async (changes) => {
    expect(await identityOf(issuer, changes)).toEqual({ tenantId: issuer.tenantId ?? 'acme', principalId: 'ann' })
  })

  test.each([...issuer.wrong, { iss: 'https://other' }, { iss: undefined }, { exp: undefined }, { exp: 1 }])(
    'is refused with %o',
    async (changes) => expect(await identityOf(issuer, changes)).toBe(401),
  )
})

test('a key of Entra ID that signs for one tenant does not sign for another', async () => {
  const signedFor = (tenant) => identityOf(ISSUERS['Entra ID'], {}, [{ ...jwk, issuer: entra(tenant) }])
  const results = await Promise.all(['{tenantid}', TID, 'other'].map(signedFor))
  expect(results.map((it) => it.tenantId ?? it)).toEqual([TID, TID, 401])
})

test.each([
  [{ issuer: entra('{tenantid}'), tenantClaim: 'org' }, "must be 'tid'"],
  [{ issuer: entra('{TenantId}'), tenant: 'acme' }, "must be 'tid'"],
  [{}, 'one of tenantClaim and tenant'],
  [{ tenant: 'acme', tenantClaim: 'org' }, 'one of tenantClaim and tenant'],
  [{ tenant: 'acme', audience: [] }, 'audience'],
  [{ tenant: 'acme', audienceClaim: 'iss' }, 'audienceClaim'],
  [{ tenant: 'acme', jwksUrl: 'http://keycloak:8080/certs' }, 'allowHttp'],
])('%j is refused at the start', (options, words) => {
  const usual = { jwksUrl: 'https://login.test/keys', issuer: 'i', audience: 'a' }
  expect(() => bearer({ ...usual, ...options })).toThrow(coded('invalid_option', words))
})

test('with allowHttp the keys come from a private network, and onError hears why they did not', async () => {
  const [down, heard] = [new Error('connection refused'), []]
  const fetched = vi
    .fn()
    .mockRejectedValueOnce(down)
    .mockResolvedValue(Response.json({ keys: [jwk] }))
  vi.stubGlobal('fetch', fetched)
  onTestFinished(() => vi.unstubAllGlobals())
  const { options, claims } = ISSUERS.Cognito
  const identify = bearer({ ...options, jwksUrl: 'http://keycloak:8080/certs', allowHttp: true })
  const gate = createGate({ authorize: () => [], onError: (error, { part }) => heard.push([part, error.cause]) })
  const handle = gate.handler(() => new Response(), { identify })
  const headers = { authorization: `Bearer ${await sign(claims)}` }
  const ask = async () => (await handle(new Request('https://app.test', { headers }))).status
  expect([await ask(), await ask(), heard]).toEqual([503, 200, [['identify', down]]])
})

describe('behind Cloudflare Access', () => {
  const { options, claims } = ISSUERS['Cloudflare Access']
  async function hits(route, ...requests) {
    const w = world({ share: 'tenant' })
    w.route({ identify: bearer({ ...options, jwks: { keys: [jwk] } }), ...route })
    const all = []
    for (const [sub, more] of requests) {
      const token = await sign({ ...claims, sub })
      const headers = {
        [options.header]: token,
        cookie: `CF_Authorization=${token}`,
        'cf-access-authenticated-user-email': `${sub}@acme.test`,
        ...more,
      }
      all.push(
        (await w.handle(new Request('https://app.test/ask', { headers }))).headers.get('cache-status').endsWith('hit'),
      )
    }
    return all
  }
  const route = { ignore: ['cookie.CF_Authorization', 'Cf-Access-Authenticated-User-Email'] }

  test("answers are shared with the manual's ignore", async () => {
    expect(await hits(route, ['ann'], ['bob'])).toEqual([false, true])
  })

  test('Authorization is not the credential, and counts', async () => {
    const asking = (authorization) => ['ann', { authorization }]
    expect(await hits(route, asking('app-hr'), asking('app-sales'), asking('app-hr'))).toEqual([false, false, true])
  })
})
