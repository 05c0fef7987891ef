// The two ways to purge through the proxy: a call with `PURGE_TOKEN`, and a route that changes documents.
import { type Gate, type HandlerContext, MayreadError } from 'mayread'
import { BodyRecorder, copyOf, problem, unauthorized } from '#internal'
import { fromJson, isObject } from '../kinds.ts'
import { log } from '../log.ts'
import { isToken } from '../token.ts'

export const PURGE_PATH = '/_mayread/purge'

/** Room for the longest tenant and principal, with every character escaped. */
const MAX_BYTES = 32_768

type Purger = Pick<Gate, 'purge'>
type Target = Parameters<Gate['purge']>[0]

export async function servePurge(gate: Purger, token: string, request: Request): Promise<Response> {
  const logged = (response: Response, fields?: object): Response => {
    log('purge', { time: new Date().toJSON(), status: response.status, ...fields })
    return response
  }
  if (request.method !== 'POST') return logged(new Response(null, { status: 405, headers: { allow: 'POST' } }))
  const [, given = ''] = request.headers.get('authorization')?.match(/^bearer +(.+)$/i) ?? []
  if (!isToken(given, token)) return logged(unauthorized())
  const target = await readTarget(request)
  if (!target) return logged(problem(400, {}, `the body must be a JSON object of at most ${MAX_BYTES} bytes`))

  const { tenantId, principalId, entryId } = target
  const failure = await failureOf(gate, target)
  const response = failure
    ? problem(failure.code === 'store_failed' ? 503 : 400, {}, failure.message)
    : new Response(null, { status: 204 })
  return logged(response, { tenantId, principalId, entryId, detail: failure?.message })
}

/** Makes a change through `send`, and ends the asker's tenant's entries before the client hears that it was made. */
export function withPurge(
  gate: Purger,
  { principal, ctx }: Pick<HandlerContext, 'principal' | 'ctx'>,
  request: Request,
  send: (request: Request) => Promise<Response>,
): Promise<Response> {
  const { tenantId, principalId } = principal
  async function purge(): Promise<MayreadError | undefined> {
    const failure = await failureOf(gate, { tenantId, only: 'answers' })
    const fields = { status: failure ? 503 : 204, tenantId, by: principalId, detail: failure?.message }
    log('purge', { time: new Date().toJSON(), ...fields })
    return failure
  }

  async function change(): Promise<Response> {
    const response = await send(outlivingClient(request))
    // Any other status may come with a change: a redirect after an upload, a conflict halfway, or a failure afterwards.
    if (response.status === 401 || response.status === 403) return response
    if (await purge()) {
      response.body?.cancel().catch(() => {})
      return problem(
        503,
        {},
        `${response.ok ? 'the change was made' : 'a change may have been made'}, but the cache could not be purged and may give older answers`,
      )
    }
    // A service that streams its progress has made the change only when that stream ends.
    const isStreamed = response.body && !response.headers.has('content-length')
    return isStreamed ? new Response(purgingAtEnd(response.body.getReader(), purge, ctx), response) : response
  }
  const changing = change()
  ctx?.waitUntil(changing.catch(() => {}))
  return changing
}

/**
 * A copy of the request that is not aborted when the client hangs up. The service would go on with its change, so the
 * proxy must wait for it and then purge. The copy is aborted only if its upload breaks off.
 */
function outlivingClient(request: Request): Request {
  const broken = new AbortController()
  const { FixedLengthStream } = globalThis as { FixedLengthStream?: new (length: number) => TransformStream }
  const { body, headers } = request
  if (!body || !FixedLengthStream) return copyOf(request, { signal: broken.signal })
  // workerd's `fetch` ends a body that breaks as if it were whole, unless the request is aborted first.
  const watched = new BodyRecorder(body.getReader(), 0).stream(undefined, (error) => broken.abort(error))
  const length = headers.get('content-length')
  const sent = length === null ? watched : watched.pipeThrough(new FixedLengthStream(Number(length)))
  return copyOf(request, { body: sent, signal: broken.signal })
}

/** It purges however the stream ends, and reads it to that end even if the client does not. */
function purgingAtEnd(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  purge: () => Promise<MayreadError | undefined>,
  ctx: HandlerContext['ctx'],
): ReadableStream<Uint8Array> {
  const purged = reader.closed.then(purge, purge)
  ctx?.waitUntil(purged)
  async function dropRest(): Promise<void> {
    while (!(await reader.read()).done);
  }
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read()
      if (!done) return controller.enqueue(value)
      const failure = await purged
      if (failure) throw failure
      controller.close()
    },
    cancel: () => void dropRest().catch(() => {}),
  })
}

const failureOf = (gate: Purger, target: Target): Promise<MayreadError | undefined> =>
  gate.purge(target).then(
    () => undefined,
    (error: unknown) => (error instanceof MayreadError ? error : Promise.reject(error)),
  )

async function readTarget({ body }: Request): Promise<Target | undefined> {
  const recorder = body && new BodyRecorder(body.getReader(), MAX_BYTES)
  const target = recorder && (await recorder.ended) === 'whole' && fromJson(new TextDecoder().decode(recorder.bytes))
  return isObject(target) ? (target as Target) : undefined
}
