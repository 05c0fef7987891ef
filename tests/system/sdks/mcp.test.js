// The MCP SDK's own client and server, with the gate between them.
import { expect, onTestFinished, test } from 'vitest'
import {
  Client,
  McpServer,
  StreamableHTTPClientTransport,
  WebStandardStreamableHTTPServerTransport,
} from '../../parts/libraries.js'
import { ann, world } from '../../support/world.js'

/** Each call comes from a new client, so that the same call has the same bytes, its JSON-RPC id included. */
function serve(w, tool, transportOptions) {
  async function origin(request, context) {
    if (request.method !== 'POST') return new Response(null, { status: 405 })
    const server = new McpServer({ name: 'hr', version: '1' })
    server.registerTool('run', {}, () => tool(context))
    const transport = new WebStandardStreamableHTTPServerTransport(transportOptions)
    await server.connect(transport)
    return transport.handleRequest(request)
  }
  const handle = w.gate.handler(origin, { identify: () => ann })
  const fetch = (url, init) => handle(new Request(url, init))
  return async () => {
    const client = new Client({ name: 'test', version: '1' })
    onTestFinished(() => client.close())
    await client.connect(new StreamableHTTPClientTransport(new URL('https://rag.test/mcp'), { fetch }))
    return (await client.callTool({ name: 'run' })).content[0].text
  }
}

const said = (text) => ({ content: [{ type: 'text', text }] })

test.each([
  ['JSON', { enableJsonResponse: true }],
  ['events', {}],
])('a tool that writes runs each time, with replies as %s', async (_, options) => {
  const w = world()
  const call = serve(w, async ({ filter }) => (await filter(['a'])) && said(`booking ${++w.calls}`), options)
  expect([await call(), await call()]).toEqual(['booking 1', 'booking 2'])
})

test('a cached function inside a tool hits, unless its result is an error', async () => {
  const w = world()
  const search = w.gate.wrap('search', async (_, { filter }) => {
    await filter(['a'])
    return { ...said(`search ${++w.calls}`), isError: w.calls === 1 }
  })
  const call = serve(w, async ({ principal }) => (await search(principal, 'q')).value, {})
  expect([await call(), await call(), await call()]).toEqual(['search 1', 'search 2', 'search 2'])
})
