import { type Context, createGate } from 'mayread'
import type { NextRequest } from 'next/server'

async function origin(request: NextRequest, { filter }: Context) {
  await filter(['a'])
  const { byteLength } = await request.arrayBuffer()
  return Response.json([request.cookies.get('session')?.value, request.nextUrl.searchParams.get('q'), byteLength])
}

export const echo = createGate({ authorize: (_, ids) => ids }).handler(origin, {
  identify: ({ cookies }) => ({ tenantId: 'acme', principalId: cookies.get('session')?.value ?? 'nobody' }),
})
