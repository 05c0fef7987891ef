// A release that fails these tests cannot read the records, the ids or the purges of the one before it.
import { createGate } from 'mayread'
import { kvStore } from 'mayread/kv'
import { expect, test } from 'vitest'
import fixture from '../../fixtures/record-format-2.json'
import { fail } from '../../support/world.js'

const ann = { tenantId: 'fernwick', principalId: 'ann' }

function load() {
  const [records, decision] = [new Map(Object.entries(fixture.records)), {}]
  const store = kvStore({ get: async () => records, put: async (key, text) => void records.set(key, text) })
  const gate = createGate({
    authorize: (_, ids) => ids.map((id) => ({ id, version: '7' })),
    store,
    secret: fixture.secret,
    share: 'tenant',
    timeoutMs: 60_000,
    now: () => fixture.now,
    onDecision: (it) => Object.assign(decision, it),
  })
  const readers = {
    chunks: async (input) => Array.fromAsync((await gate.stream('chunks', fail)(ann, input)).chunks),
    value: async (input) => (await gate.wrap('value', fail)(ann, input)).value,
    '/ask': async () => (await gate.handler(fail, { identify: () => ann })(new Request('https://rag.test/ask'))).text(),
  }
  const open = async (route, input = 'q') => ({ answer: await readers[route](input).catch(String), ...decision })
  return { gate, open, store }
}

test.each(fixture.entries)('$route opens whole, with its id and its cost, and is purged by that id', async (entry) => {
  const { gate, open } = load()
  expect(await open(entry.route)).toMatchObject(entry)
  await gate.purge({ tenantId: 'fernwick', entryId: entry.entryId })
  expect((await open(entry.route)).reason).toBe('purged')
})

test('a purge by the id of a new entry ends an old answer to that question, whatever its revisions', async () => {
  const { gate, open, store } = load()
  const revised = createGate({
    authorize: (_, ids) => ids,
    store,
    secret: fixture.secret,
    revisions: { promptVersion: '2' },
    now: () => fixture.now,
  })
  const { entryId } = await revised.wrap('value', (_, { filter }) => filter(['a']))(ann, 'q')
  await gate.purge({ tenantId: 'fernwick', entryId })
  expect([(await open('value')).reason, (await open('chunks')).reason]).toEqual(['purged', 'released'])
})

test('an entry that was purged by its id stays purged', async () => {
  expect((await load().open('value', 'purged')).reason).toBe('purged')
})
