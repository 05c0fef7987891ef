import { serve } from '@hono/node-server'
import { createApp } from './apps.js'

serve({ fetch: createApp(process.env), hostname: '127.0.0.1', port: 0 }, ({ port }) => process.send(port))

// Each message asks for the bytes that this process holds.
process.on('message', async () => {
  // Buffers that one collection finds dead are freed in the background, by the next at the latest.
  for (let round = 0; round < 2; round++) await gc({ execution: 'async' })
  const { heapUsed, external } = process.memoryUsage()
  process.send(heapUsed + external)
})
process.on('disconnect', () => process.exit())
