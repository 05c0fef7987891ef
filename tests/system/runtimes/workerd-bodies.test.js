import { request } from 'node:http'
import { brotliCompressSync } from 'node:zlib'
import { afterAll, expect, test } from 'vitest'
import { startWorker } from '../../support/workerd.js'

const bindings = { BROTLI: [...brotliCompressSync('compressed ahead')] }
const worker = await startWorker(new URL('../../support/bodies-worker.js', import.meta.url), { bindings })
afterAll(worker.stop)

test('an answer that is encoded already is not encoded again', async () => {
  const response = await fetch(`${worker.url}/brotli`, { headers: { 'accept-encoding': 'br' } })
  expect([await response.text(), response.headers.get('cache-control')]).toEqual([
    'compressed ahead',
    'private, no-store',
  ])
  expect(response.headers.has('mayread-receipt')).toBe(false)
})

test.each([
  ['', 'mayread; fwd=miss'],
  ['body', 'mayread; fwd=bypass'],
])('a GET that declares the body %j reaches an origin that copies its request', async (body, status) => {
  const response = await new Promise((resolve, reject) => {
    const headers = { 'content-length': body.length }
    request(`${worker.url}/copy`, { headers }, resolve).on('error', reject).end(body)
  })
  expect([response.resume().statusCode, response.headers['cache-status']]).toEqual([200, status])
})
