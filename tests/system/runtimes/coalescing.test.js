import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { DONE, EVENTS, POLL, RECEIPT, sendWhole, useSite } from '../../support/traffic/site.js'
import { SECRET } from '../../support/world.js'

const FIVE = ['bob', 'cat', 'dan', 'eve', 'fay']

/** Resolves when these people have missed, and so wait: with the memory store, no I/O follows the count. */
async function gather(site, people, path = site.path) {
  const { lookups } = await site.state()
  const replies = Promise.all(people.map((who) => site.ask({ who, path })))
  await expect.poll(async () => (await site.state()).lookups, POLL).toBeGreaterThanOrEqual(lookups + people.length)
  return { replies }
}

/** The origin answers none of the five until it has them all, so waiters in a queue would hang. */
async function expectSideBySide(site, replies) {
  await site.called(1 + FIVE.length)
  for (const { request, response } of site.calls.slice(1)) sendWhole(response, request.headers.authorization)
  expect((await replies).map((reply) => reply.text)).toEqual(FIVE.map((who) => `Bearer ${who}`))
  expect((await site.ask({ who: 'gus' })).cache).toBe('hit')
}

describe.each(['node', 'workerd'])('on %s', (host) => {
  describe('with patient waiters', () => {
    const site = useSite(host)

    test.each(['', '/hono'])('100 requests at once to %j make one origin call, and each is checked', async (prefix) => {
      const people = Array.from({ length: 100 }, (_, n) => `p${n}`)
      const { replies } = await gather(site, people, prefix + site.path)
      const { response } = await site.called(1)
      response.writeHead(200, EVENTS).write('data: one\n\n')
      response.end(DONE)
      expect((await replies).map((reply) => reply.text)).toEqual(Array(100).fill(`data: one\n\n${DONE}`))
      expect(site.calls).toHaveLength(1)
      expect(site.checked.sort()).toEqual(people.sort())
      const waiters = (await site.decisions(100)).filter(({ outcome, coalesced }) => outcome === 'hit' && coalesced)
      expect(waiters).toHaveLength(99)
    })

    test('a leader that is silent for longer than a dead one would be waited for is still waited for', async () => {
      const { replies } = await gather(site, FIVE)
      const { response } = await site.called(1)
      await sleep(6500)
      sendWhole(response, 'answer')
      expect([(await replies).map((reply) => reply.text), site.calls.length]).toEqual([Array(5).fill('answer'), 1])
    })

    test('a waiter who lost access meanwhile does not get that answer', async () => {
      const first = site.ask()
      const { response } = await site.called(1)
      const { replies } = await gather(site, ['bob', 'cat'])
      site.denied.bob = ['a']
      site.origin = (_, later) => later.end('nothing found')
      sendWhole(response, 'from a')
      expect([await first, ...(await replies)].map((reply) => reply.text)).toEqual([
        'from a',
        'nothing found',
        'from a',
      ])
    })

    test('a leader that reads nothing holds up no waiter', async () => {
      const first = site.send()
      const { response } = await site.called(1)
      const { replies } = await gather(site, FIVE)
      const answer = 'x'.repeat(2 ** 20)
      sendWhole(response, answer)
      expect((await replies).map((reply) => reply.text === answer)).toEqual(FIVE.map(() => true))
      expect([(await text(await first)) === answer, site.calls.length]).toEqual([true, 1])
    })

    test('a waiter that hangs up harms no other', async () => {
      const first = site.ask()
      const { response } = await site.called(1)
      const leaving = site.open({ who: 'gus' }).end('{}')
      await expect.poll(async () => (await site.state()).lookups, POLL).toBe(2)
      const { replies } = await gather(site, FIVE)
      leaving.socket.resetAndDestroy()
      sendWhole(response, 'answer')
      expect([await first, ...(await replies)].map((reply) => reply.text)).toEqual(Array(6).fill('answer'))
    })

    const streaming = async ({ origin, client }) => {
      origin.writeHead(200, EVENTS).write('data: one\n\n')
      await new Promise((resolve) => client.once('response', resolve))
    }

    test.each([
      ['answers 500', ({ origin }) => origin.writeHead(500).end()],
      ['has no receipt', ({ origin }) => origin.end('answer')],
      ['loses the origin before it answers', ({ origin }) => origin.destroy()],
      ['loses the origin halfway', (leader) => streaming(leader).then(() => leader.origin.destroy())],
      ['goes on past the size limit', ({ origin }) => origin.writeHead(200, RECEIPT).write(Buffer.alloc(2 ** 20 + 1))],
    ])('waiters go to the origin side by side after a leader that %s', async (_, end) => {
      await expectSideBySide(site, (await afterLeader(end)).replies)
    })

    test.each([
      ['before it answers', ({ client }) => client.socket.resetAndDestroy()],
      ['halfway', (leader) => streaming(leader).then(() => leader.client.socket.resetAndDestroy())],
    ])('one waiter leads after a leader that loses its client %s', async (_, end) => {
      const { replies } = await afterLeader(end)
      ;(await site.called(2)).response.writeHead(200, RECEIPT).end('{"answer":1}')
      expect((await replies).map(({ text }) => text)).toEqual(Array(5).fill('{"answer":1}'))
    })

    async function afterLeader(end) {
      const client = site
        .open()
        .end('{}')
        .on('response', (response) => response.on('error', () => {}).resume())
      const { response: origin } = await site.called(1)
      const { replies } = await gather(site, FIVE)
      await end({ origin, client })
      return { replies }
    }
  })

  describe('with waiters that give up', () => {
    const site = useSite(host, { env: { WAIT_MS: '2000' } })

    test('a leader that hangs strands no one', async () => {
      site.open().end('{}')
      await site.called(1)
      // On a stalled machine one of the five comes late and leads the rest, who then give up on it too.
      await expectSideBySide(site, (await gather(site, FIVE)).replies)
    })
  })
})

describe('in workerd, with a sealed store in KV', () => {
  const site = useSite('workerd', { env: { SECRET } })

  test('100 requests at once to a new isolate make one origin call', async () => {
    const { replies } = await gather(site, Array(100).fill('ann'))
    const { response } = await site.called(1)
    sendWhole(response, 'answer')
    expect([(await replies).map((reply) => reply.text), site.calls.length]).toEqual([Array(100).fill('answer'), 1])
    expect((await site.decisions(100)).filter(({ stored }) => stored)).toHaveLength(1)
  })
})
