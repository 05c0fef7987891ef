// What `mayread serve` sends, how long it waits, and how it stops.
import { once } from 'node:events'
import { Agent, request } from 'node:http'
import { createServer as createSecureServer } from 'node:https'
import { text } from 'node:stream/consumers'
import { brotliCompressSync } from 'node:zlib'
import { expect, onTestFinished, test, vi } from 'vitest'
import { certificateFor } from '../../support/certificate.js'
import { ASK, NO_TOKENS, startBehind, startServe } from '../../support/proxy-entries.js'
import { signedIn } from '../../support/proxy-mocks.js'
import { startRelay } from '../../support/relay.js'
import { listen } from '../../support/server.js'
import { POLL } from '../../support/traffic/site.js'

const token = await signedIn()
const start = (settings) => startBehind(startServe, () => settings)
const eventOf = ({ events }, name) => events.map((line) => JSON.parse(line)).find(({ event }) => event === name)

function open(proxy, options) {
  const sent = request(`${proxy.url}/ask`, {
    method: 'POST',
    agent: false,
    ...options,
    headers: { ...token, ...options?.headers },
  })
  const replied = once(sent, 'response').then(([response]) => response)
  replied.catch(() => {})
  return { sent, replied }
}

function ask(proxy, options) {
  const { sent, replied } = open(proxy, options)
  sent.end('{}')
  return replied
}

async function stop(proxy) {
  proxy.child.kill('SIGTERM')
  await vi.waitUntil(() => eventOf(proxy, 'draining'), POLL)
}

test("the origin gets the client's headers, and the documented ones", async () => {
  const { send, seen } = await start()
  await send('/ask', { body: Buffer.from('{}'), headers: { 'x-name': 'caf\xe9', 'sec-fetch-mode': 'navigate' } })
  const {
    host,
    connection,
    authorization,
    'mayread-principal': pass,
    'x-forwarded-host': name,
    ...others
  } = seen('/')[0].headers
  expect(others).toEqual({
    ...{ 'content-type': 'application/json', 'content-length': '2', 'x-name': 'caf\xe9', 'sec-fetch-mode': 'navigate' },
    ...{ 'accept-encoding': 'identity', 'x-forwarded-proto': 'http' },
    ...{ 'x-forwarded-for': '127.0.0.1', 'x-real-ip': '127.0.0.1' },
  })
})

test("the client gets the origin's header bytes and each cookie, and a body that was compressed unasked", async () => {
  const { mocks, send } = await start()
  const disposition = Buffer.from('attachment; filename="ราคา"').toString('latin1')
  const headers = { 'set-cookie': ['a=1', 'b=2'], 'x-latin': 'caf\xe9', 'x-file': disposition }
  mocks.respond = (response) =>
    response.writeHead(200, { ...headers, 'content-encoding': 'br' }).end(brotliCompressSync('answer'))
  expect(await send('/ask')).toMatchObject({ headers, text: 'answer' })
})

test('one connection to the origin serves many misses', async () => {
  const { mocks, send } = await start()
  const sockets = new Set()
  mocks.respond = (response, { socket }) => sockets.add(socket) && response.end('answer')
  for (let n = 0; n < 20; n++) await send('/ask', { body: `${n}` })
  expect(sockets.size).toBeLessThan(5)
})

test('ORIGIN_TIMEOUT_SECONDS ends the wait for a silent origin, and IDLE_SECONDS is what clients are told', async () => {
  const agent = new Agent({ keepAlive: true })
  onTestFinished(() => agent.destroy())
  const hintOf = async ({ proxy }) => (await ask(proxy, { agent })).headers['keep-alive']
  const [usual, brief] = [await start(), await start({ ORIGIN_TIMEOUT_SECONDS: 1, IDLE_SECONDS: 90 })]
  expect([await hintOf(usual), await hintOf(brief)]).toEqual(['timeout=620', 'timeout=90'])
  brief.mocks.respond = () => {}
  expect((await brief.send('/ask')).status).toBe(502)
  await expect.poll(() => brief.proxy.lines.at(-1), POLL).toContain('UND_ERR_HEADERS_TIMEOUT')
})

test('a client that hangs up while it is being identified does not end the process', async () => {
  const { mocks, proxy, send } = await startBehind(startServe, (url) => ({ ...NO_TOKENS, IDENTITY_URL: `${url}/me` }))
  const { sent } = open(proxy, { method: 'DELETE', headers: { 'content-length': 100 } })
  mocks.respond = (response) => {
    sent.destroy()
    setTimeout(() => response.end('{"org":"acme","sub":"ann"}'), 100)
  }
  sent.write('begun')
  await vi.waitUntil(() => proxy.lines[0] || proxy.child.exitCode, POLL)
  expect([(await send('/ask')).status, proxy.child.exitCode]).toEqual([200, null])
})

test('after an upload that the origin refused early, the connection serves the next request', async () => {
  const origin = await listen(({ url }, response) => response.writeHead(url === '/big' ? 413 : 200).end())
  const agent = new Agent({ keepAlive: true, maxSockets: 1 })
  onTestFinished(() => agent.destroy() ?? origin.stop())
  const { proxy } = await start({ ORIGIN_URL: origin.url })
  for (let round = 0; round < 3; round++) {
    const { sent, replied } = open(proxy, { agent, path: '/big' })
    sent.end(Buffer.alloc(3e6))
    expect([(await replied).resume().statusCode, (await ask(proxy, { agent })).resume().statusCode]).toEqual([413, 200])
  }
})

test.each([
  ['before the reply', () => {}],
  ['during a streamed reply', (response) => response.write('working')],
])('a route purges when its change is done, though the client hung up %s', async (_, begin) => {
  const { mocks, proxy, send } = await start({ ROUTES: [ASK, { path: '/edit', purge: true }] })
  const { respond } = mocks
  let edit
  mocks.respond = (response, incoming) => {
    if (incoming.url !== '/origin/edit') return respond(response, incoming)
    edit = response.removeHeader('mayread-receipt') ?? response
    begin(response)
  }
  const { sent, replied } = open(proxy, { path: '/edit' })
  sent.end('{}')
  await vi.waitUntil(() => edit, POLL)
  if (edit.headersSent) await replied
  sent.destroy()
  expect([(await send('/ask')).cache, (await send('/ask')).cache]).toEqual(['miss', 'hit'])
  edit.end('done')
  await expect.poll(async () => (await send('/ask')).cache, POLL).toBe('miss')
})

test('an https service is reached through HTTPS_PROXY, and an http one directly', async () => {
  const { key, cert, certFile } = certificateFor('localhost')
  const origin = createSecureServer({ key, cert }, (_, response) => response.end('answer')).listen(0, '127.0.0.1')
  onTestFinished(() => origin.close().closeAllConnections())
  await once(origin, 'listening')
  const tunnels = []
  const port = await startRelay(async (socket) => {
    tunnels.push(
      String(await once(socket, 'data'))
        .split(' ', 2)
        .join(' '),
    )
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    return origin.address().port
  })
  const target = `localhost:${origin.address().port}`
  const settings = {
    ORIGIN_URL: `https://${target}`,
    HTTPS_PROXY: `http://127.0.0.1:${port}`,
    NODE_EXTRA_CA_CERTS: certFile,
  }
  for (const NO_PROXY of ['', 'localhost'])
    expect((await (await start({ ...settings, NO_PROXY })).send('/ask')).text).toBe('answer')
  expect(tunnels).toEqual([`CONNECT ${target}`])
})

test('at SIGTERM, 50 busy clients are each told to close, and none is reset', async () => {
  const { proxy } = await start()
  let answered = 0
  async function keepBusy() {
    const agent = new Agent({ keepAlive: true })
    for (;;) {
      const response = await ask(proxy, { agent })
      await text(response)
      answered++
      if (response.statusCode !== 200 || response.headers.connection === 'close') return response.statusCode
    }
  }
  const clients = Promise.all(Array.from({ length: 50 }, keepBusy))
  await vi.waitUntil(() => answered > 500, POLL)
  await stop(proxy)
  expect([await clients, await proxy.closed]).toEqual([Array(50).fill(200), [0, null]])
  expect(proxy.lines).toHaveLength(answered)
})

test('an upload that goes on for six seconds after SIGTERM is answered', async () => {
  const { proxy, seen } = await start()
  const { sent, replied } = open(proxy, { headers: { expect: '100-continue' } })
  await once(sent, 'continue')
  sent.write('begun, ')
  await stop(proxy)
  setTimeout(() => sent.end('ended'), 6000)
  expect([(await replied).statusCode, seen('/')[0].body, await proxy.closed]).toEqual([200, 'begun, ended', [0, null]])
})

test('a stream that never ends is cut at STOP_SECONDS', async () => {
  const { mocks, proxy } = await start({ STOP_SECONDS: 1 })
  mocks.respond = (response) => response.write('and so on')
  const reading = text(await ask(proxy)).catch((error) => error.code)
  await stop(proxy)
  expect([await reading, await proxy.closed]).toEqual(['ECONNRESET', [1, null]])
  expect(eventOf(proxy, 'stopped_early').requests).toBe(1)
})

test('while nobody reads the log, requests are served, dropped lines are counted, and the process still ends', async () => {
  const { proxy } = await start({ ROUTES: [{ path: '/ask' }], STOP_SECONDS: 1 })
  const agent = new Agent({ keepAlive: true, maxSockets: 16 })
  onTestFinished(() => agent.destroy())
  /** Each line has about 270 bytes. */
  const flood = (count) =>
    Promise.all(
      Array.from({ length: count }, async () => text(await ask(proxy, { agent, path: `/${'x'.repeat(200)}` }))),
    )
  const dropped = () => proxy.events.reduce((sum, line) => sum + (JSON.parse(line).lines ?? 0), 0)

  proxy.child.stdout.pause()
  await flood(20_000)
  proxy.child.stdout.resume()
  await expect.poll(() => proxy.lines.length + dropped(), POLL).toBe(20_000)
  expect(proxy.lines.join('\n').length).toBeLessThan(5e6)

  proxy.child.stdout.pause()
  await flood(3000)
  await stop(proxy)
  await vi.waitUntil(() => proxy.child.exitCode === 1, POLL)
  await expect.poll(() => proxy.events.at(-1), POLL).toMatch(/log_dropped.*bytes/)
  proxy.child.stdout.resume()
})
