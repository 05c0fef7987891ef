// All of a request counts, unless it is known not to: whatever an app makes its answer from, the gate gives that answer.
import * as fc from 'fast-check'
import { createGate } from 'mayread'
import { expect, test } from 'vitest'

const HEADERS = [
  ...['x-workspace', 'x-api-version', 'anthropic-beta', 'openai-project', 'prefer', 'x-requested-with', 'x-client-id'],
  ...['cf-ipcountry', 'x-vercel-ip-city', 'x-forwarded-host', 'x-forwarded-prefix', 'baggage', 'accept', 'x-api-key'],
]
const COOKIES = ['workspace', 'session', 'NEXT_LOCALE', '_gateway', 'ph_lang', 'Workspace', 'AWSALBTG']
const LANGUAGES = ['en', 'de', 'en, de;q=0.5', 'de, en;q=0.5', 'en;q=0.2, de;q=0.9', 'de;q=0, en']

/** For each part of a request: the values that it may have, how to send one, and how an app reads it. */
const PARTS = {
  path: { values: ['/ask', '/uk/ask', '/UK/ask', '/ask/'], read: ({ url }) => url.pathname },
  host: { values: ['rag.test', 'uk.rag.test'], read: ({ url }) => url.host },
  question: { values: ['Holidays', 'Expenses'], read: ({ body }) => body.question },
  language: { values: [undefined, ...LANGUAGES], read: ({ headers }) => preferred(headers.get('accept-language')) },
  ...parts('header', HEADERS, ({ headers }, name) => headers.get(name)),
  ...parts('cookie', COOKIES, ({ headers }, name) => cookie(headers, name)),
  ...parts('query', ['workspace', 'v'], ({ url }, name) => url.searchParams.get(name)),
  ...parts('field', ['workspace', 'path'], ({ body }, name) => body[name]),
  ...parts('attribute', ['workspace', 'plan'], ({ principal }, name) => principal.attributes?.[name]),
}

function parts(kind, names, read) {
  const part = (name) => ({ values: [undefined, '', 'uk', 'UK', 'us'], read: (seen) => read(seen, name) })
  return Object.fromEntries(names.map((name) => [`${kind} ${name}`, part(name)]))
}

const cookie = (headers, name) => new RegExp(`(?:^|; )${name}=([^;]*)`).exec(headers.get('cookie') ?? '')?.[1]

function preferred(header) {
  const weighed = (header ?? '').split(', ').map((item) => item.split(';q='))
  const tags = weighed.filter(([, weight]) => weight !== '0').sort(([, a = 1], [, b = 1]) => b - a)
  return tags.map(([tag]) => tag)
}

/** `serial` goes into what differs between any two real requests. */
function build(choice, principalId, serial) {
  const given = (kind) =>
    Object.entries(choice).flatMap(([name, value]) =>
      name.startsWith(`${kind} `) && value !== undefined ? [[name.slice(kind.length + 1), value]] : [],
    )
  const cookies = [['_ga', serial], ...given('cookie'), ['AWSALB', serial]].map((pair) => pair.join('=')).join('; ')
  const headers = new Headers([...given('header'), ['cookie', cookies]])
  for (const name of ['traceparent', 'x-request-id', 'user-agent', 'x-forwarded-for']) headers.set(name, serial)
  if (choice.language) headers.set('accept-language', choice.language)
  const url = `https://${choice.host}${choice.path}?${new URLSearchParams(given('query'))}`
  const body = JSON.stringify({ question: choice.question, ...Object.fromEntries(given('field')) })
  const principal = {
    tenantId: 'acme',
    principalId,
    groups: ['staff'],
    attributes: Object.fromEntries(given('attribute')),
  }
  return [new Request(url, { method: 'POST', headers, body }), principal]
}

const appThatReads =
  (names) =>
  async (request, { principal, filter }) => {
    const seen = { url: new URL(request.url), headers: request.headers, body: await request.json(), principal }
    const from = names.map((name) => PARTS[name].read(seen) ?? null)
    return Response.json({ from, sources: await filter(['handbook']) })
  }

// An app reads a few parts, and its clients differ in those and in a few more, so that requests often repeat.
const names = fc.uniqueArray(fc.constantFrom(...Object.keys(PARTS)), { minLength: 1, maxLength: 3 })
const scenario = fc.tuple(names, names).chain(([read, others]) => {
  const varied = [...read, ...others.slice(1)].map((name) => [name, fc.constantFrom(...PARTS[name].values)])
  const usual = Object.entries(PARTS).map(([name, { values }]) => [name, fc.constant(values[0])])
  const request = fc.tuple(fc.record(Object.fromEntries([...usual, ...varied])), fc.constantFrom('ann', 'bob'))
  return fc.tuple(fc.constant(read), fc.array(request, { minLength: 12, maxLength: 12 }))
})

async function play(share, options) {
  let hits = 0
  const property = fc.asyncProperty(scenario, async ([read, requests]) => {
    const app = appThatReads(read)
    const gate = createGate({ authorize: (_, ids) => ids, share, onAdvice() {} })
    const gated = gate.handler(app, { identify: (_, { env }) => env, ...options })
    for (const [serial, [choice, person]] of requests.entries()) {
      const [request, principal] = build(choice, person, serial)
      const expected = await (await app(request, { principal, filter: async (ids) => ids })).text()
      const response = await gated(...build(choice, person, serial))
      expect(await response.text()).toBe(expected)
      if (response.headers.get('cache-status') === 'mayread; hit') hits++
    }
  })
  await fc.assert(property, { seed: 9, numRuns: 250, endOnFailure: true })
  return hits
}

test.each([undefined, 'groups', 'tenant'])(
  'with share: %s, an app gives the same answers behind the gate',
  async (share) => {
    // A gate that never hit would give them too.
    expect(await play(share)).toBeGreaterThan(200)
  },
)

test.each(['x-workspace', 'cookie.session', 'accept-language'])(
  'that does not hold with %s out of the key',
  async (name) => {
    await expect(play('tenant', { ignore: [name] })).rejects.toThrow('Property failed')
  },
)
