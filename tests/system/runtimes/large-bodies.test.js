import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { buffer, text } from 'node:stream/consumers'
import { finished } from 'node:stream/promises'
import { describe, expect, test } from 'vitest'
import { POLL, RECEIPT, useSite } from '../../support/traffic/site.js'

const MIB = 2 ** 20
const BLOCK = randomBytes(MIB)
/** Above the copy of 1 MiB and the runtime's own buffers, and far below the body. */
const FLAT = 16 * MIB

/** Writes `count` MiB as fast as they are taken, each unlike the others. */
function pour(stream, count) {
  const it = { bytes: 0, hash: createHash('sha256') }
  it.done = (async () => {
    for (let n = 0; n < count; n++) {
      const block = Buffer.from(BLOCK).fill(n, 0, 1)
      it.hash.update(block)
      it.bytes += MIB
      if (!stream.write(block)) await once(stream, 'drain')
    }
  })()
  return it
}

function drink(stream) {
  const it = { bytes: 0, hash: createHash('sha256'), done: finished(stream) }
  stream.on('data', (chunk) => {
    it.hash.update(chunk)
    it.bytes += chunk.length
  })
  return it
}

describe.each(['node', 'workerd'])('on %s', (host) => {
  const site = useSite(host)

  /**
   * Sends 100 MiB from `writable` to what `far` gives. The gate's memory is taken while the far end
   * reads nothing, which shows a lack of backpressure, and with every byte through and the body
   * still open, which shows a copy.
   */
  async function expectFlat(before, writable, far) {
    const sent = pour(writable, 100)
    const readable = await far()
    let [last, still] = [0, 0]
    const stalled = () => {
      still = sent.bytes === last ? still + 1 : 0
      last = sent.bytes
      return still
    }
    await expect.poll(stalled, POLL).toBeGreaterThan(30)
    // The sockets' buffers in the kernel hold some of it.
    expect(sent.bytes).toBeLessThan(80 * MIB)
    const held = [(await site.memory()) - before]

    const got = drink(readable)
    await expect.poll(() => got.bytes, POLL).toBe(100 * MIB)
    held.push((await site.memory()) - before)
    writable.end('.')
    await got.done
    expect(got.hash.digest('hex')).toBe(sent.hash.update('.').digest('hex'))
    expect(Math.max(...held)).toBeLessThan(FLAT)
  }

  describe.each([
    ['a length', '', { 'content-length': 100 * MIB + 1 }],
    ['chunks', '', {}],
    ['chunks, through Hono', '/hono', {}],
  ])('sent with %s', (_, prefix, framing) => {
    test('a request of 100 MiB passes through whole, with memory flat', async () => {
      const before = await site.memory()
      const request = site.open({ path: prefix + site.path, headers: framing })
      await expectFlat(before, request, async () => (await site.called(1)).request)
      expect(site.calls[0].request.headers['content-length']).toBe(framing['content-length']?.toString())
      site.calls[0].response.writeHead(200, RECEIPT).end('got it')
      const [response] = await once(request, 'response')
      expect([await text(response), response.headers['cache-status']]).toEqual(['got it', 'mayread; fwd=bypass'])
    })

    test('an answer of 100 MiB passes through whole, with memory flat', async () => {
      const before = await site.memory()
      const answered = site.send({ path: prefix + site.path })
      const { response } = await site.called(1)
      await expectFlat(before, response.writeHead(200, { ...RECEIPT, ...framing }), () => answered)
      expect((await site.decisions(1))[0].notStored).toBe('answer_too_large')
    })

    test('a request that breaks off past the limit does not reach the origin as a whole one', async () => {
      const request = site.open({ path: prefix + site.path, headers: framing })
      pour(request, 3)
      const got = drink((await site.called(1)).request)
      await expect.poll(() => got.bytes, POLL).toBe(3 * MIB)
      request.destroy()
      await expect(got.done).rejects.toThrow('aborted')
    })

    test('an answer that breaks off past the limit breaks for the client too', async () => {
      site.origin = (_, response) => pour(response.writeHead(200, { ...RECEIPT, ...framing }), 3)
      const got = drink(await site.send({ path: prefix + site.path }))
      await expect.poll(() => got.bytes, POLL).toBe(3 * MIB)
      site.calls[0].response.destroy()
      await expect(got.done).rejects.toThrow('aborted')
    })
  })

  test.each([
    ['nested arrays', '['.repeat(500_000) + ']'.repeat(500_000), 'hit'],
    ['nested objects', `${'{"data":'.repeat(100_000)}1${'}'.repeat(100_000)}`, 'hit'],
    ['arrays that never close', '['.repeat(MIB), 'fwd=miss'],
    ['cut JSON', '{"question":"q', 'fwd=miss'],
    ['bytes that are no text', Buffer.of(0x7b, 0xff, 0xfe, 0), 'fwd=miss'],
  ])('%s, as the request and as the answer, pass through', async (_, body, again) => {
    site.origin = async (request, response) =>
      response.writeHead(200, { ...RECEIPT, 'content-type': 'application/json' }).end(await buffer(request))
    for (const cache of ['fwd=miss', again]) {
      const reply = await site.ask({ body, headers: { 'content-type': 'application/json' } })
      expect([reply.status, reply.cache, reply.bytes.equals(Buffer.from(body))]).toEqual([200, cache, true])
    }
  })
})
