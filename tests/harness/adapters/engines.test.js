// What each engine's own protocol adds to authorizers.test.js.
import { describe, expect, test } from 'vitest'
import { adapter, withMock } from '../../support/authorizer.js'
import { STORE_ID } from '../../support/engines.js'
import { ann, coded } from '../../support/world.js'

const member = { ...ann, groups: ['staff'], attributes: { tenantId: 'other' } }
const context = (principal) => ({ groups: principal.groups })

/** Asks about `a`, `b` and `c`, with `change` applied to the engine's reply. */
function askWith(name, change) {
  const { engine, ask } = withMock(name)
  engine.respond = (reply) => {
    change(reply)
    return reply
  }
  return ask()
}

async function sent(name, options) {
  const { engine, ask } = withMock(name, options)
  await ask(['a'], member)
  return engine.requests[0].body
}

describe('authzen', () => {
  test('sends the principal, and attributes cannot overwrite its tenant', async () => {
    expect(await sent('authzen')).toEqual({
      subject: { type: 'user', id: 'acme/ann', properties: member },
      action: { name: 'read' },
      evaluations: [{ resource: { type: 'document', id: 'acme/a' } }],
    })
  })

  test('sends the action, context and properties that it is given', async () => {
    const subject = ({ groups }) => ({ properties: { roles: groups, attributes: undefined } })
    const resource = (id) => ({ properties: { owner: id } })
    expect(await sent('authzen', { action: 'view\n', context, subject, resource })).toEqual({
      subject: { type: 'user', id: 'acme/ann', properties: { ...ann, groups: ['staff'], roles: ['staff'] } },
      action: { name: 'view' },
      context: { groups: ['staff'] },
      evaluations: [{ resource: { type: 'document', id: 'acme/a', properties: { owner: 'a' } } }],
    })
  })

  test('a context that Cerbos would not read is refused', async () => {
    const subject = () => ({ properties: { 'cerbos.roles': ['user'] } })
    const { engine, ask } = withMock('authzen', { subject, context: () => ({ mfa: false }) })
    await expect(ask()).rejects.toEqual(coded('authorizer_failed', "the subject's properties"))
    expect(engine.requests).toEqual([])
    expect(await withMock('authzen', { subject, context: () => ({ 'cerbos.requestId': '1' }) }).ask()).toEqual([
      'a',
      'c',
    ])
  })

  test.each([403, 404])(
    'a denial with an error of status %i is a denial, and such a permit is none',
    async (status) => {
      const failing = (position) => (reply) =>
        Object.assign(reply.evaluations[position], { context: { error: { status } } })
      expect(await askWith('authzen', failing(1))).toEqual(['a', 'c'])
      await expect(askWith('authzen', failing(0))).rejects.toEqual(coded('authorizer_failed'))
    },
  )

  test('a Set in properties is refused, not emptied', async () => {
    const { ask } = withMock('authzen', { resource: () => ({ properties: { barred: new Set(['ann']) } }) })
    await expect(ask()).rejects.toEqual(coded('authorizer_failed', 'must be JSON'))
  })

  test('a denial with a reason is a denial', async () => {
    const explain = ({ evaluations }) => Object.assign(evaluations[1], { context: { reason: 'not a member' } })
    expect(await askWith('authzen', explain)).toEqual(['a', 'c'])
  })

  test.each([
    ['is short', (list) => list.pop()],
    ['is long', (list) => list.push({ decision: true })],
    ['has a failed denial', (list) => Object.assign(list[1], { context: { error: { status: 500 } } })],
    ['has a failed permit', (list) => Object.assign(list[0], { context: { error: 'timeout' } })],
    ...[null, true, {}, { decision: 'true' }, { decision: 1 }, { decision: null }].map((item) => [
      `holds ${JSON.stringify(item)}`,
      (list) => list.splice(1, 1, item),
    ]),
  ])('a reply that %s tells nothing', async (_, change) => {
    await expect(askWith('authzen', (reply) => change(reply.evaluations))).rejects.toEqual(coded('authorizer_failed'))
  })
})

describe('openfga', () => {
  const check = { tuple_key: { user: 'user:acme/ann', relation: 'viewer', object: 'document:acme/a' } }

  test('asks for a fresh result', async () => {
    expect(await sent('openfga')).toEqual({
      checks: [{ ...check, correlation_id: expect.any(String) }],
      consistency: 'HIGHER_CONSISTENCY',
    })
  })

  test('sends the model, relation, context and tuples that it is given', async () => {
    const contextualTuples = (user, { groups }) => groups.map((it) => ({ user, relation: 'in', object: `group:${it}` }))
    const options = { storeId: `${STORE_ID}\n`, authorizationModelId: ` ${STORE_ID}`, relation: 'reader ' }
    expect(await sent('openfga', { ...options, context, contextualTuples })).toMatchObject({
      authorization_model_id: STORE_ID,
      checks: [
        {
          tuple_key: { ...check.tuple_key, relation: 'reader' },
          context: { groups: ['staff'] },
          contextual_tuples: { tuple_keys: [{ user: 'user:acme/ann', relation: 'in', object: 'group:staff' }] },
        },
      ],
    })
  })

  test('tuples for groups that are unknown are an error', async () => {
    const { ask } = withMock('openfga', { contextualTuples: (_, { groups }) => groups })
    await expect(ask()).rejects.toEqual(coded('authorizer_failed', 'contextualTuples must give'))
  })

  test('the wildcard is neither a subject nor a resource', async () => {
    const { engine, ask } = withMock('openfga', { resource: (id) => ({ id }) })
    engine.grant('acme/ann', '*', 'a')
    expect(await ask(['*', 'a'])).toEqual(['a'])
    await expect(withMock('openfga', { subject: () => ({ id: '*' }) }).ask()).rejects.toEqual(
      coded('authorizer_failed'),
    )
  })

  test('a subject may have 512 bytes', async () => {
    const { ask } = withMock('openfga')
    expect(await ask(['a'], { ...ann, principalId: 'é'.repeat(251) })).toEqual([])
    await expect(ask(['a'], { ...ann, principalId: `${'é'.repeat(251)}x` })).rejects.toEqual(coded('authorizer_failed'))
  })

  /** Writes the reply's members as text, in any order and as often as `arrange` likes. */
  function askArranged(arrange) {
    const { engine, ask } = withMock('openfga')
    engine.respond = ({ result }) => {
      const members = arrange(Object.entries(result)).map((pair) => pair.map((it) => JSON.stringify(it)).join(':'))
      return new Response(`{"result":{${members}}}`)
    }
    return ask()
  }

  test('shuffled results are paired by id', async () => {
    expect(await askArranged(([a, b, c]) => [b, c, a])).toEqual(['a', 'c'])
  })

  test.each([
    ['is short', ([a, b]) => [a, b]],
    ['doubles one in place of another', ([a, , c]) => [a, a, c]],
    ['both denies and allows', ([a, b, c]) => [a, b, c, [b[0], { allowed: true }]]],
    ['answers another check', ([a, b, c]) => [a, b, ['other', c[1]]]],
    ['answers one more', (all) => [...all, ['other', { allowed: true }]]],
    ...[null, true, {}, { allowed: 'true' }, { error: { message: 'x' } }, { allowed: false, error: {} }].map((item) => [
      `holds ${JSON.stringify(item)}`,
      ([a, b, c]) => [a, [b[0], item], c],
    ]),
  ])('a reply that %s tells nothing', async (_, arrange) => {
    await expect(askArranged(arrange)).rejects.toEqual(coded('authorizer_failed'))
  })

  test('a list of results tells nothing', async () => {
    const toList = (reply) => Object.assign(reply, { result: Object.values(reply.result) })
    await expect(askWith('openfga', toList)).rejects.toEqual(coded('authorizer_failed'))
  })
})

describe("openfga, with a person's groups as tuples,", () => {
  const contextualTuples = (user, { tenantId, groups }) =>
    groups.map((group) => ({ user, relation: 'member', object: `group:${tenantId}/${group}` }))
  const many = (count, name = 'g') => Array.from({ length: count }, (_, n) => `${name}${n}`)
  function inGroups(groups, options) {
    const { engine, ask } = withMock('openfga', { contextualTuples, ...options })
    engine.grants.add(`group:acme/${groups.at(-1)} viewer document:acme/b`)
    return { engine, ask: (ids = ['b', 'd']) => ask(ids, { ...ann, groups }) }
  }

  test('leaves out a name that OpenFGA cannot hold, and one that is repeated', async () => {
    expect(await inGroups(['Domain Users', 'a:b', 'staff', 'staff']).ask()).toEqual(['b'])
  })

  test('sends a name with white space that OpenFGA allows', async () => {
    expect(await inGroups(['staff', '営業\u3000部']).ask()).toEqual(['b'])
  })

  test.each([{}, { authorizationModelId: 'pinned' }])(
    'asks about 250 of them, in the model that it read (%j)',
    async (options) => {
      const { engine, ask } = inGroups(many(250), options)
      expect(await ask()).toEqual(['b'])
      expect(engine.requests.map(({ body }) => body.authorization_model_id)).toEqual(Array(3).fill(engine.model.id))
    },
  )

  test('keeps each request within the size that OpenFGA takes', async () => {
    expect(await inGroups(many(100, 'x'.repeat(200))).ask([...many(100), 'b'])).toEqual(['b'])
  })

  test.each([
    [
      'has "but not"',
      { type_definitions: [{ relations: { viewer: { difference: { base: {}, subtract: {} } } } }] },
      'but not',
    ],
    ['cannot be read', undefined, 'could not be read'],
  ])('cannot tell about more than 100 if the model %s', async (_, model, words) => {
    const { engine, ask } = inGroups(many(101))
    engine.model = model && { id: 'barring', ...model }
    await expect(ask()).rejects.toEqual(coded('authorizer_failed', words))
  })
})

describe('spicedb', () => {
  test('asks for a fresh result, with the permission and context that it is given', async () => {
    expect(await sent('spicedb', { permission: 'read\n', context, resource: () => ({ type: 'wiki/page' }) })).toEqual({
      consistency: { fullyConsistent: true },
      items: [
        {
          resource: { objectType: 'wiki/page', objectId: 'acme/a' },
          permission: 'read',
          subject: { object: { objectType: 'user', objectId: 'acme/ann' } },
          context: { groups: ['staff'] },
        },
      ],
    })
  })

  test.each([
    ['shuffled', (pairs) => pairs.push(pairs.shift())],
    ['doubled', (pairs) => pairs.unshift(pairs[1], pairs[2])],
  ])('%s results are paired by id', async (_, change) => {
    expect(await askWith('spicedb', ({ pairs }) => change(pairs))).toEqual(['a', 'c'])
  })

  const verdict = (permissionship) => (pairs) => Object.assign(pairs[1], { item: { permissionship } })

  test.each([
    ['is short', (pairs) => pairs.pop()],
    ['doubles one in place of another', (pairs) => pairs.splice(1, 1, pairs[0])],
    ['both denies and allows', (pairs) => pairs.push({ ...pairs[1], item: pairs[0].item })],
    ['both allows and denies', (pairs) => pairs.push({ ...pairs[0], item: pairs[1].item })],
    ['answers one more', (pairs) => pairs.push({ ...pairs[0], request: {} })],
    ['lacks a request', (pairs) => delete pairs[0].request],
    ['is about another subject', (pairs) => Object.assign(pairs[0].request.subject.object, { objectId: 'acme/bob' })],
    ['is about another permission', (pairs) => Object.assign(pairs[0].request, { permission: 'list' })],
    ['is about another type', (pairs) => Object.assign(pairs[0].request.resource, { objectType: 'folder' })],
    ['holds an error', (pairs) => Object.assign(pairs[1], { error: { code: 9 } })],
    ['holds null', (pairs) => pairs.splice(1, 1, null)],
    ['is conditional', verdict('PERMISSIONSHIP_CONDITIONAL_PERMISSION')],
    ['is unspecified', verdict('PERMISSIONSHIP_UNSPECIFIED')],
    ['has no verdict', verdict(undefined)],
  ])('a reply that %s tells nothing', async (_, change) => {
    await expect(askWith('spicedb', ({ pairs }) => change(pairs))).rejects.toEqual(coded('authorizer_failed'))
  })
})

test.each([
  ['authzen', 'action', ' '],
  ['openfga', 'storeId', undefined],
  ['openfga', 'storeId', '../other'],
  ['openfga', 'authorizationModelId', ''],
  ['openfga', 'relation', 'can read'],
  ['spicedb', 'token', undefined],
  ['spicedb', 'permission', 'View'],
])('%s names a wrong %s (%j)', (name, option, value) => {
  expect(() => adapter(name, { [option]: value })).toThrow(coded('invalid_option', `${name}: ${option} must be`))
})
