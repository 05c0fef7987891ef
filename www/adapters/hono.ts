import type { Context as HonoContext, MiddlewareHandler, Next } from 'hono'
import {
  type Awaitable,
  copyOf,
  credentialHeaders,
  type Exchange,
  type Gate,
  type HandlerContext,
  type HandlerOptions,
  type Mount,
  mount,
  NEVER_CACHE,
  type Principal,
  RECEIPT,
  withoutGateHeaders,
} from '../harness/internal.ts'

export interface MayreadOptions<Env> extends Omit<HandlerOptions<Env>, 'identify'> {
  /** As for `gate.handler`, with Hono's context too, to read what earlier middleware found. */
  identify(request: Request, io: { env: Env; c: HonoContext }): Awaitable<Principal | Response | null>
}

/** The gate as middleware. The routes behind it are its origin, and find their context in `c.var.mayread`. */
export function mayread<Env = unknown>(
  gate: Gate<Env>,
  options: MayreadOptions<NoInfer<Env>>,
): MiddlewareHandler<{ Variables: { mayread: HandlerContext<Env> } }> {
  const mounted = mount(gate, options)
  const identify = async (c: HonoContext) => options.identify(c.req.raw, { env: c.env, c })

  return async (c, next) => {
    c.req.raw = withoutGateHeaders(await unread(c))
    // `identify` runs before the gate, because it may read the body or set a header through `c`. If it fails, the gate
    // gets the same failure from the promise.
    const identity = identify(c)
    await identity.catch(() => {})
    const request = await unread(c)
    const credential = credentialHeaders.get(c.req.raw)
    if (credential) credentialHeaders.set(request, credential)

    const outer = takeHeaders(c)
    const origin: Exchange['origin'] = (request, context) => route(c, next, request, context, outer)
    try {
      const response = await mounted.serve({
        request,
        env: c.env,
        ctx: executionContext(c),
        identify: () => identity,
        origin,
      })
      replace(c, withHeaders(response, outer, mounted))
    } catch (error) {
      // For the app's error handler, whose response starts from these headers.
      replace(c, withHeaders(new Response(null, { status: 500 }), outer, mounted))
      throw error
    }
  }
}

async function route(
  c: HonoContext,
  next: Next,
  request: Request,
  context: HandlerContext,
  outer: Headers,
): Promise<Response> {
  let filterFailed = false
  const filter: typeof context.filter = (...args) =>
    context.filter(...args).catch((error: unknown) => {
      filterFailed = true
      throw error
    })
  c.req.raw = request
  c.set('mayread', { ...context, filter })
  await next()

  if (!c.finalized) throw new Error('the route behind mayread gave no response')
  // Hono has already turned the route's error into a response. If `filter` failed, throw the error again so that the
  // gate sends its 503. The response for any other error is passed on, but not stored.
  if (c.error && filterFailed) throw c.error
  if (c.error) context.noStore()
  const receipt = outer.get(RECEIPT)
  if (receipt !== null) c.header(RECEIPT, receipt, { append: true })
  return c.res
}

/** Earlier middleware, such as a validator, may have read the body. Hono keeps what it read. */
async function unread(c: HonoContext): Promise<Request> {
  const { raw } = c.req
  return raw.bodyUsed ? copyOf(raw, { body: await c.req.arrayBuffer() }) : raw
}

function executionContext(c: HonoContext): unknown {
  try {
    return c.executionCtx
  } catch {
    // The getter throws where the runtime has none.
    return undefined
  }
}

/**
 * Sets aside what middleware further out, such as CORS, has set. Hono would lay it over the route's
 * headers, where it could be stored, or hide a `Cache-Control: private`.
 */
function takeHeaders(c: HonoContext): Headers {
  const { headers } = c.res
  const taken = new Headers(headers)
  for (const name of taken.keys()) headers.delete(name)
  return taken
}

/**
 * Sets the response, clearing the old one first. Otherwise Hono would merge the old headers into the new response,
 * including the receipt and the headers of a blocked answer.
 */
function replace(c: HonoContext, response: Response): void {
  c.res = undefined
  c.res = response
}

function withHeaders(response: Response, outer: Headers, { isOuterCacheHeader }: Mount): Response {
  const own = response.headers
  const belongs = ([name]: [string, string]): boolean => {
    if (name === RECEIPT || (isOuterCacheHeader(name) && own.get('cache-control') === NEVER_CACHE)) return false
    return name === 'vary' || name === 'set-cookie' || !own.has(name)
  }
  // A response that `identify` made through `c` has them already.
  const isNew = ([name, value]: [string, string]): boolean =>
    name === 'set-cookie' ? !own.getSetCookie().includes(value) : own.get(name) !== value
  const missing = [...outer].filter((header) => belongs(header) && isNew(header))
  if (missing.length === 0) return response
  const merged = new Response(response.body, response)
  for (const [name, value] of missing) merged.headers.append(name, value)
  return merged
}
