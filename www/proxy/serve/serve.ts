import { toNodeHandler } from 'mayread/node'
import { createProxy } from '../proxy.ts'
import type { Settings } from '../settings.ts'
import { announce } from './messages.ts'
import { listen } from './server.ts'

/** Serves until a signal. The process then ends by itself, when the last answer has been sent and stored. */
export async function serve(settings: Settings): Promise<void> {
  const { HOST = '127.0.0.1', PORT = 8787, ADMIN_PORT, REDIS_URL } = settings
  // A log collector that goes away must not take the service with it.
  for (const output of [process.stdout, process.stderr]) output.on('error', () => {})
  const store = REDIS_URL === undefined ? undefined : await (await import('./redis.ts')).connectRedis(REDIS_URL)
  const { handle, gate } = createProxy(settings, store)

  let isDraining = false
  async function listenForAdmin(port: number) {
    const { createAdmin } = await import('./admin.ts')
    return listen(
      createAdmin(gate, () => !isDraining),
      HOST,
      port,
      'ADMIN_PORT',
    )
  }
  const admin = ADMIN_PORT === undefined ? undefined : await listenForAdmin(ADMIN_PORT)
  const traffic = await listen(
    toNodeHandler((request) => handle(request)),
    HOST,
    PORT,
    'PORT',
  )

  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.on(signal, async () => {
      if (isDraining) process.exit(1)
      isDraining = true
      announce('draining')
      await traffic.drain()
      await admin?.drain()
    })
  }
  if (settings.MODE === 'shadow') announce('shadow_mode', { warning: 'no answer is refused for its sources' })
  announce('listening', { url: traffic.url, adminUrl: admin?.url })
}
