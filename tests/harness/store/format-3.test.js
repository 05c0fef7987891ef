// A release that fails these tests cannot read the guards, the replies or the ids of record format 3.
import { expect, test } from 'vitest'
import fixture from '../../fixtures/record-format-3.json'
import { appOn } from '../../support/record-format-3.js'
import { fail } from '../../support/world.js'

test.each(fixture.entries)('the $way opens whole, and is purged by its id', async (entry) => {
  const { gate, ask } = appOn(new Map(Object.entries(fixture.records)), fixture, fail)
  expect(await ask(entry.way)).toMatchObject({ ...entry, outcome: 'hit' })
  await gate.purge({ tenantId: 'fernwick', entryId: entry.entryId })
  expect((await ask(entry.way)).reason).toBe('purged')
})
