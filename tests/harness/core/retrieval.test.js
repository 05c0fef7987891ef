import { authorizeIds, runQuery } from 'mayread/core'
import { expect, test, vi } from 'vitest'
import { coded } from '../../support/world.js'

const document = (documentId, tenantId = 'acme') => ({ documentId, tenantId, text: `text of ${documentId}` })
const policyOf = (ids) => new Map([['acme', new Map([['ann', new Set(ids)]])]])

function pipeline() {
  const tenants = { one: 'acme', two: 'acme', denied: 'acme', foreign: 'other', unclassified: null }
  const catalog = new Map(Object.entries(tenants).map(([id, tenantId]) => [id, { documentId: id, tenantId }]))
  catalog.set('alias', { documentId: 'denied', tenantId: 'acme' })
  return {
    auth: { tenantId: 'acme', principalId: 'ann' },
    catalog,
    policy: policyOf(['one', 'two', 'foreign', 'unclassified', 'unknown', 'alias']),
    load: vi.fn(async (id) => document(id)),
    rerank: vi.fn(async (_, documents) => documents.toReversed()),
  }
}

test('denied, other-tenant, unclassified, unknown and repeated candidates never reach the loader or the reranker', async () => {
  const options = pipeline()
  const candidates = ['denied', 'two', 'foreign', 'unclassified', 'unknown', 'alias', 'two', 'constructor', 7, 'one']
  expect(await runQuery('q', candidates, options)).toEqual([document('one'), document('two')])
  expect(options.load.mock.calls).toEqual([
    ['two', 'acme'],
    ['one', 'acme'],
  ])
  expect(options.rerank.mock.calls).toEqual([['q', [document('two'), document('one')]]])
})

test.each([
  ['a missing policy', { policy: undefined }],
  ['a policy of plain objects', { policy: { acme: { ann: ['one'] } } }],
  ['a policy with an array of grants', { policy: new Map([['acme', new Map([['ann', ['one']]])]]) }],
  ['a policy with a string of grants', { policy: new Map([['acme', new Map([['ann', 'one']])]]) }],
  ['a policy without the principal', { policy: new Map([['acme', new Map()]]) }],
  ['a missing catalog', { catalog: undefined }],
  ['a missing auth', { auth: null }],
  ['a null tenant, which an unclassified document also has', { auth: { tenantId: null, principalId: 'ann' } }],
])('%s loads nothing', async (_, change) => {
  const options = { ...pipeline(), ...change }
  expect(authorizeIds(['one', 'unclassified'], options)).toEqual([])
  expect(await runQuery('q', ['one', 'unclassified'], options)).toEqual([])
  expect(options.load).not.toHaveBeenCalled()
  expect(options.rerank).not.toHaveBeenCalled()
})

test('a replaced policy holds from the next call', async () => {
  const options = pipeline()
  expect(await runQuery('q', ['one', 'two'], options)).toHaveLength(2)
  options.policy = policyOf(['two'])
  expect(await runQuery('q', ['one', 'two'], options)).toEqual([document('two')])
  options.policy.get('acme').get('ann').clear()
  expect(await runQuery('q', ['one', 'two'], options)).toEqual([])
})

test('more than 50 candidates give nothing, not the first 50', () => {
  expect(authorizeIds(Array(50).fill('one'), pipeline())).toEqual(['one'])
  expect(authorizeIds(Array(51).fill('one'), pipeline())).toEqual([])
})

test('a blank or overlong query loads nothing', async () => {
  const options = pipeline()
  for (const query of ['', ' \n\u3000', '😀'.repeat(2049), null])
    expect(await runQuery(query, ['one'], options)).toEqual([])
  expect(options.load).not.toHaveBeenCalled()
  expect(await runQuery('😀'.repeat(2048), ['one'], options)).toHaveLength(1)
})

test.each([
  ['that was not authorized', document('denied')],
  ['of another tenant', document('one', 'other')],
  ['that is missing', undefined],
  ['without text', { documentId: 'one', tenantId: 'acme' }],
])('a document %s is dropped, from the loader and from the reranker', async (_, wrong) => {
  const options = { ...pipeline(), load: (id) => (id === 'one' ? wrong : document(id)) }
  options.rerank.mockImplementation((_, documents) => [wrong, ...documents])
  expect(await runQuery('q', ['one', 'two'], options)).toEqual([document('two')])
  expect(options.rerank.mock.calls).toEqual([['q', [document('two')]]])
})

test('a failing loader fails the query', async () => {
  await expect(
    runQuery('q', ['one'], { ...pipeline(), load: () => Promise.reject(new Error('down')) }),
  ).rejects.toThrow('down')
})

test('an unknown or missing option is an error that names it', async () => {
  await expect(runQuery('q', [], { ...pipeline(), polcy: 1 })).rejects.toEqual(coded('invalid_option', 'polcy'))
  await expect(runQuery('q', [], { ...pipeline(), load: undefined })).rejects.toEqual(coded('invalid_option', 'load'))
})

test("a reranker's passages of one document are all kept, and a result that is no array is an error", async () => {
  const passages = ['first', 'second'].map((text) => ({ ...document('one'), text }))
  expect(await runQuery('q', ['one'], { ...pipeline(), rerank: () => [...passages, ...passages] })).toEqual(passages)
  const wrapped = runQuery('q', ['one'], { ...pipeline(), rerank: (_, results) => ({ results }) })
  await expect(wrapped).rejects.toEqual(coded('invalid_option', 'rerank'))
})
