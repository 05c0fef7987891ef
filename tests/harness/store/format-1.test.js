// A release that fails these tests cannot read what the one before it stored, or see its purges.
import { createGate } from 'mayread'
import { kvStore } from 'mayread/kv'
import { expect, test } from 'vitest'
import fixture from '../../fixtures/store-format-1.json'
import { fail } from '../../support/world.js'

const { secret, revisions, ttlSeconds, grants, versions } = fixture
const documents = new Map(Object.entries(versions).map(([id, version]) => [id, { tenantId: 'fernwick', version }]))

function load() {
  const records = new Map(Object.entries(fixture.records))
  const read = new Set()
  const store = kvStore({
    get: async (keys) => new Map(keys.map((key) => [key, read.add(key) && (records.get(key) ?? null)])),
    put: async (key, text) => void records.set(key, text),
  })
  const gateFor = (options) =>
    createGate({
      ...{ store, secret, revisions, ttlSeconds, timeoutMs: 60_000 },
      authorize: ({ principalId }) => grants[principalId],
      catalog: () => documents,
      ...options,
    })

  /** Gives the decision, and what came of the request. The origin always fails. */
  async function open({ share, principal, request, wrap, input }, now = fixture.now, options = {}) {
    const found = {}
    const gate = gateFor({
      ...options,
      share,
      now: () => now,
      onDecision: (decision) => Object.assign(found, decision),
    })
    try {
      if (wrap) {
        found.answer = (await gate.wrap(wrap, fail)(principal, input)).value
      } else {
        const response = await gate.handler(fail, { identify: () => principal })(new Request(request.url, request.init))
        Object.assign(found, { answer: await response.text(), headers: Object.fromEntries(response.headers) })
      }
    } catch (error) {
      found.error = error
    }
    return found
  }
  return { records, read, open, gate: gateFor() }
}

test.each(fixture.entries)('$name opens whole, until the instant of its expiry', async (entry) => {
  const { answer, headers, shared, used: sourceIds, withheld: withheldIds } = entry
  // The id that 0.1.0 gave it is the start of today's.
  const entryId = expect.stringMatching(`^${entry.entryId}`)
  const expiry = fixture.now + ttlSeconds * 1000
  const found = await load().open(entry, expiry - 1)
  expect(found).toMatchObject({ outcome: 'hit', shared, entryId, sourceIds, withheldIds, ...(headers && { headers }) })
  expect(found.answer).toEqual(answer)
  expect((await load().open(entry, expiry)).reason).toBe('expired')
})

test('an entry that does not say when it was made is refused while it has more left than the TTL', async () => {
  expect((await load().open(fixture.entries[0], fixture.now, { ttlSeconds: 60 })).reason).toBe('expired')
})

test('the entries need every record, and opening them writes none', async () => {
  const { records, read, open } = load()
  for (const entry of fixture.entries) await open(entry)
  expect([...records.keys()].filter((key) => !read.has(key))).toEqual([])
  expect(Object.fromEntries(records)).toEqual(fixture.records)
})

test.each([
  [{ tenantId: 'fernwick' }, fixture.entries],
  [{ tenantId: 'fernwick', principalId: 'ann' }, fixture.entries.slice(0, 1)],
])('a purge of %j reaches the stored entries', async (target, purged) => {
  const { gate, open } = load()
  await gate.purge(target)
  for (const entry of fixture.entries) {
    expect((await open(entry)).reason).toBe(purged.includes(entry) ? 'purged' : 'released')
  }
})

test.each(fixture.entries)(
  '$name is purged by its id, with the other answers to its question and no other',
  async (entry) => {
    const { gate, open } = load()
    const questionOf = ({ request, input }) => JSON.stringify(request ?? input)
    await gate.purge({ tenantId: 'fernwick', entryId: (await open(entry)).entryId })
    for (const other of fixture.entries) {
      expect((await open(other)).reason).toBe(questionOf(other) === questionOf(entry) ? 'purged' : 'released')
    }
  },
)

test("someone else's miss on a question leaves its entries open, and a hit on one has no known saving", async () => {
  const { open } = load()
  for (const entry of fixture.entries) {
    await open({ ...entry, principal: { ...entry.principal, principalId: 'zoe' } }, fixture.now, {
      authorize: () => [],
    })
    const found = await open(entry)
    expect([found.reason, found.saved]).toEqual(['released', undefined])
  }
})

test("a tenant's generation opens by the steps in docs/formats.md", async () => {
  const { subtle } = crypto
  const bytes = (text) => new TextEncoder().encode(text)
  const hex = (buffer) => Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, '0')).join('')
  const parts = ['generation', 'fernwick', ''].flatMap((part) => [part.length, 0, 0, 0, ...bytes(part)])
  const recordKey = hex(await subtle.digest('SHA-256', Uint8Array.from(parts)))

  const material = await subtle.importKey('raw', bytes(secret), 'HKDF', false, ['deriveBits'])
  const hkdf = { name: 'HKDF', hash: 'SHA-256', salt: bytes('mayread'), info: bytes('seal 1') }
  const hmac = { name: 'HMAC', hash: 'SHA-512' }
  const root = await subtle.importKey('raw', await subtle.deriveBits(hkdf, material, 512), hmac, false, ['sign'])
  const mac = await subtle.sign('HMAC', root, bytes(recordKey))
  const name = `mayread:${hex(mac.slice(0, 32))}`

  const value = Uint8Array.from(atob(fixture.records[name].replace(/^b64:/, '')), (it) => it.charCodeAt(0))
  const key = await subtle.importKey('raw', mac.slice(32), 'AES-GCM', false, ['decrypt'])
  const cipher = { name: 'AES-GCM', iv: value.slice(1, 13), additionalData: bytes(`1 ${name}`) }
  expect([value[0], (await subtle.decrypt(cipher, key, value.slice(13))).byteLength]).toEqual([1, 16])
})
