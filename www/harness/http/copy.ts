type Changes = Pick<RequestInit, 'body' | 'headers' | 'signal'>

/**
 * A real `Request` with these changes, which still offers what a framework added to the given one.
 *
 * It is built from public properties. `new Request(request)` reads private ones, which a proxy such as
 * Next.js's or a server's own class does not have.
 */
export function copyOf(request: Request, changes: Changes): Request {
  const { url, method, headers, signal, redirect, credentials, cf } = request as Request & { cf?: unknown }
  const body = method === 'GET' || method === 'HEAD' ? null : (changes.body ?? request.body)
  const init = { method, headers, signal, redirect, credentials, cf, duplex: 'half', ...changes, body }
  const copy = new Request(url, init as RequestInit)
  for (let level = request; level && level !== Request.prototype; level = Object.getPrototypeOf(level)) {
    for (const name of Object.getOwnPropertyNames(level)) {
      // A server keeps its own copy of the request under a name such as `_request`.
      if (!(name in copy || name.startsWith('_'))) Object.defineProperty(copy, name, delegated(request, name))
    }
  }
  return copy
}

/** A controller that aborts when `signal` does. Next.js's edge runtime has no `AbortSignal.any`. */
export function following(signal: AbortSignal): AbortController {
  const controller = new AbortController()
  if (signal.aborted) controller.abort(signal.reason)
  signal.addEventListener('abort', () => controller.abort(signal.reason))
  return controller
}

function delegated(request: Request, name: string): PropertyDescriptor {
  return {
    configurable: true,
    get() {
      const value: unknown = Reflect.get(request, name)
      return typeof value === 'function' ? value.bind(request) : value
    },
    set: (value) => Reflect.set(request, name, value),
  }
}
