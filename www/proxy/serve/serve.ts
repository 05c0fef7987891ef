import type { RequestListener } from 'node:http'
import { NodeRequest, sendNodeResponse } from 'srvx/node'
import { announce } from '../log.ts'
import { createProxy } from '../proxy.ts'
import type { Handler } from '../routes/router.ts'
import type { Settings } from '../settings.ts'
import { peers } from './peers.ts'
import { setUpRuntime } from './runtime.ts'
import { listen } from './server.ts'

const DEFAULTS = {
  /** Longer than the 10 minutes for which the OpenAI and Anthropic SDKs wait. */
  originTimeout: 900,
  /** Longer than the 600 s of Google's load balancers, which would otherwise reuse a connection as it closes. */
  idle: 620,
  /** Shorter than the 30 s after which Kubernetes and ECS kill a container. */
  stop: 25,
}

/** Serves until a signal. The process then ends when the last answer has been sent and stored, or at its deadline. */
export async function serve(settings: Settings): Promise<void> {
  const { HOST: host = '127.0.0.1', PORT = 8787, ADMIN_PORT, REDIS_URL } = settings
  const { ORIGIN_TIMEOUT_SECONDS = DEFAULTS.originTimeout, IDLE_SECONDS = DEFAULTS.idle } = settings
  setUpRuntime(1000 * ORIGIN_TIMEOUT_SECONDS)
  const peerAt = peers(settings.TRUSTED_PROXIES)
  const store = REDIS_URL && (await (await import('./redis/store.ts')).keepRedis(REDIS_URL, settings))
  const { handle, gate } = createProxy(settings, store)

  let isDraining = false
  const options = { host, idleMs: 1000 * IDLE_SECONDS }
  async function listenForAdmin(port: number) {
    const { createAdmin } = await import('./admin.ts')
    const listener = createAdmin(gate, () => !isDraining)
    return listen(listener, { ...options, port, setting: 'ADMIN_PORT' })
  }
  const admin = ADMIN_PORT === undefined ? undefined : await listenForAdmin(ADMIN_PORT)
  const traffic = await listen(listenerOf(handle, peerAt), { ...options, port: PORT, setting: 'PORT' })

  function giveUp(): never {
    announce('stopped_early', { requests: traffic.openRequests() })
    process.exit(1)
  }
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.on(signal, async () => {
      if (isDraining) giveUp()
      isDraining = true
      announce('draining')
      setTimeout(giveUp, 1000 * (settings.STOP_SECONDS ?? DEFAULTS.stop)).unref()
      await traffic.drain()
      await admin?.drain()
      store?.close()
    })
  }
  if (settings.MODE === 'shadow') announce('shadow_mode', { warning: 'no answer is refused for its sources' })
  announce('listening', { url: traffic.url, adminUrl: admin?.url })
}

/** A `NodeRequest` makes no `Request` and no stream until one is needed, which on a hit is never. */
function listenerOf(handle: Handler, peerAt: ReturnType<typeof peers>): RequestListener {
  return async (req, res) => {
    // No `Request` can have this method.
    if (req.method === 'TRACE') return res.writeHead(501).end()
    try {
      const request = Object.assign(new NodeRequest({ req, res }), { peer: peerAt(req.socket) })
      return await sendNodeResponse(res, await handle(request))
    } catch (error) {
      console.warn(error)
      return res.headersSent ? res.destroy() : res.writeHead(500).end()
    }
  }
}
