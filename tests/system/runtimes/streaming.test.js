import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { DONE, EVENTS, RECEIPT, useSite } from '../../support/traffic/site.js'

describe.each(['node', 'workerd'])('on %s', (host) => {
  const site = useSite(host)

  test("a late source that is not readable breaks the client's connection, and ends the origin's", async () => {
    site.denied.ann = ['secret']
    site.origin = (_, response) => response.writeHead(200, EVENTS).write('data: text of b\n\n')
    const chunks = (await site.send({ path: `/late${site.path}` }))[Symbol.asyncIterator]()
    expect(`${(await chunks.next()).value}`).toBe('data: text of b\n\n')
    const closed = once(site.calls[0].response, 'close')
    site.calls[0].response.write('data: text of secret\n\n')
    await expect(chunks.next()).rejects.toThrow('aborted')
    await closed
    expect(await site.decisions(1)).toMatchObject([{ outcome: 'blocked', reason: 'source_unreadable', stored: false }])
  })

  test('an answer with a part of its receipt in a trailer is delivered and not stored', async () => {
    site.origin = (_, response) => {
      response.writeHead(200, { ...EVENTS, trailer: 'Mayread-Receipt' }).write('data: one\n\n')
      response.addTrailers({ 'mayread-receipt': '{"used":["b"]}' })
      response.end()
    }
    expect(await site.ask()).toMatchObject({ status: 200, text: 'data: one\n\n' })
    expect(await site.decisions(1)).toMatchObject([{ stored: false, notStored: 'receipt_trailer' }])
  })

  describe.each(['', '/hono'])('at %j', (prefix) => {
    /** Has the origin send one event, and resolves when the client has it. */
    async function begin(headers = EVENTS) {
      const path = prefix + site.path
      site.origin = (_, response) => response.writeHead(200, headers).write('data: one\n\n')
      const response = await site.send({ path })
      const chunks = response[Symbol.asyncIterator]()
      expect(`${(await chunks.next()).value}`).toBe('data: one\n\n')
      site.origin = (_, response) => response.writeHead(200, EVENTS).end('data: again\n\n')
      return { response, chunks, origin: site.calls[0].response, again: () => site.ask({ path }) }
    }

    test('each chunk reaches the client before the next is made, and a hit replays them', async () => {
      const { chunks, origin, again } = await begin()
      origin.write('data: two\n\n')
      expect(`${(await chunks.next()).value}`).toBe('data: two\n\n')
      origin.end(DONE)
      expect(`${(await chunks.next()).value}`).toBe(DONE)
      expect((await chunks.next()).done).toBe(true)
      expect(await again()).toMatchObject({ cache: 'hit', text: `data: one\n\ndata: two\n\n${DONE}` })
    })

    test.each([
      ['is closed', EVENTS, (socket) => socket.end()],
      ['is reset', EVENTS, (socket) => socket.resetAndDestroy()],
      ['ends short of its length', { ...EVENTS, 'content-length': 99 }, (socket) => socket.end()],
      ['is closed on an answer that is not for storing', { ...EVENTS, vary: '*' }, (socket) => socket.end()],
    ])("when the origin's connection %s, the client's breaks too, and nothing is stored", async (_, headers, cut) => {
      const { chunks, origin, again } = await begin(headers)
      cut(origin.socket)
      await expect(chunks.next()).rejects.toThrow('aborted')
      expect(await again()).toMatchObject({ cache: 'fwd=miss', text: 'data: again\n\n' })
    })

    test("a client whose connection is reset halfway ends the origin's stream, and nothing is stored", async () => {
      const { response, origin, again } = await begin()
      response.socket.resetAndDestroy()
      await once(origin, 'close')
      expect((await site.decisions(1))[0].notStored).toBe('aborted')
      expect(await again()).toMatchObject({ cache: 'fwd=miss', text: 'data: again\n\n' })
    })

    // workerd takes a closed connection for a half-closed one, until a write to it fails.
    test('a client that closes its connection is noticed as the stream goes on, and nothing is stored', async () => {
      const { response, origin, again } = await begin()
      response.destroy()
      const timer = setInterval(() => origin.write('data: more\n\n'), 10)
      await once(origin, 'close').finally(() => clearInterval(timer))
      expect((await site.decisions(1))[0].notStored).toBe('aborted')
      expect(await again()).toMatchObject({ cache: 'fwd=miss', text: 'data: again\n\n' })
    })

    test('a client whose connection is reset before the answer begins ends the call to the origin', async () => {
      const request = site.open({ path: prefix + site.path }).end('{}')
      const { response } = await site.called(1)
      request.socket.resetAndDestroy()
      await once(response, 'close')
      expect((await site.decisions(1))[0].stored).toBe(false)
    })

    test.each([
      ['a length', { 'content-length': 99 }],
      ['chunks', {}],
    ])('half of a request sent with %s is not taken for a whole one', async (_, headers) => {
      const bodies = []
      site.origin = (request, response) =>
        text(request).then(
          (body) => response.writeHead(200, RECEIPT).end(`${bodies.push(body)}`),
          () => {},
        )
      const path = prefix + site.path
      const request = site.open({ path, headers })
      await new Promise((resolve) => request.write('{}', resolve))
      // A round trip, for the server to take the request up.
      await site.state()
      request.destroy()
      expect((await site.decisions(1))[0].notStored).toBe('aborted')
      expect(await site.ask({ path })).toMatchObject({ cache: 'fwd=miss', text: '1' })
      expect(bodies).toEqual(['{}'])
    })
  })
})
