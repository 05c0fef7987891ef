// The records that matching and further views add to format 1. A release that fails here cannot read those of the one before it.
import { createGate } from 'mayread'
import { kvStore } from 'mayread/kv'
import { similar } from 'mayread/similar'
import { expect, test } from 'vitest'
import fixture from '../../fixtures/store-format-1-matching.json'
import { fail } from '../../support/world.js'

/** Each person may read the one document that has the first letter of their id as its own. The origin always fails. */
function openerOn(records, ttlSeconds = 300) {
  const store = kvStore({ get: async () => records, put: async (key, text) => void records.set(key, text) })
  const authorize = ({ principalId }) => [principalId[0]]
  const now = () => fixture.now + 10_000
  const gate = createGate({
    authorize,
    store,
    secret: fixture.secret,
    share: 'tenant',
    ttlSeconds,
    timeoutMs: 60_000,
    now,
  })
  function send(principalId, question, parts) {
    const handle = gate.handler(fail, {
      identify: () => ({ tenantId: 'fernwick', principalId }),
      match: parts ? similar(parts) : 'wording',
    })
    return handle(new Request('https://rag.test/ask', { method: 'POST', body: JSON.stringify({ question, k: 1 }) }))
  }
  return { gate, send }
}

const stored = () => new Map(Object.entries(fixture.records))

const open = async (principalId, question, parts, ttlSeconds) =>
  (await openerOn(stored(), ttlSeconds).send(principalId, question, parts)).text()

test('an entry opens by its wording, for a gate whose TTL its age allows', async () => {
  expect(await open('0', 'how do i  book leave', undefined, 11)).toBe('from 0')
  await expect(open('0', 'How do I book leave?', undefined, 10)).rejects.toThrow('down')
})

test('a further view opens through the directory', async () => {
  expect(await open('9 too', 'How do I book leave?')).toBe('from 9')
})

test('a confirmed pair opens with no call to a model', async () => {
  expect(await open('0', 'How can I reserve leave?', { embed: fail, confirm: fail })).toBe('from 0')
})

test('a question opens by the id that an index was given', async () => {
  const index = { add: fail, search: (scope) => fixture.index[scope] ?? [] }
  const confirm = (_, earlier) => earlier === 'How do I book leave?'
  expect(await open('0', 'How may I request leave?', { embed: () => [3, 4], confirm, index })).toBe('from 0')
})

test('a purge by the id of a further view ends every view, and the confirmed pair leads to none', async () => {
  const { gate, send } = openerOn(stored())
  const entryId = (await send('9 too', 'How do I book leave?')).headers.get('mayread-entry')
  await gate.purge({ tenantId: 'fernwick', entryId })
  for (const who of ['0', '9', '9 too']) await expect(send(who, 'How do I book leave?')).rejects.toThrow('down')
  await expect(send('0', 'How can I reserve leave?', { embed: fail, confirm: fail })).rejects.toThrow('down')
})
