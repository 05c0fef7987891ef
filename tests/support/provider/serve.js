import { toNodeHandler } from 'srvx/node'
import { listen } from '../server.js'
import { provider } from './index.js'

/** The mock provider on loopback. */
export async function serveProvider(script) {
  const it = provider(script)
  const { url, stop } = await listen(
    toNodeHandler(async (request) => {
      const { url, method, headers, signal } = request
      return it.fetch(url, { method, headers, signal, body: method === 'GET' ? undefined : await request.text() })
    }),
  )
  return Object.assign(it, { url, stop })
}
