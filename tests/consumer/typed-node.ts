// Compiled, never run.
import { createServer, type IncomingMessage } from 'node:http'
import Fastify from 'fastify'
import { createGate } from 'mayread'
import { toNodeHandler } from 'mayread/node'

const gate = createGate<{ req: IncomingMessage }>({ authorize: () => [] })
const identify = (_: Request, { env }: { env: { req: IncomingMessage } }) => (env.req.url ? null : new Response())
const handler = toNodeHandler(gate.handler(() => new Response(), { identify }))

createServer(handler)
Fastify().post('/ask', handler)
