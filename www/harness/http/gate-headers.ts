import { copyOf } from './copy.ts'

export const RECEIPT = 'mayread-receipt'
export const ENTRY = 'mayread-entry'

/** A client must not be able to speak in the gate's name. WSGI and CGI read `_` in a name as `-`. */
export function withoutGateHeaders(request: Request): Request {
  let headers: Headers | undefined
  request.headers.forEach((_, name) => {
    if (!name.startsWith('mayread-') && !name.startsWith('mayread_')) return
    headers ??= new Headers(request.headers)
    headers.delete(name)
  })
  return headers ? copyOf(request, { headers }) : request
}

/** For each request, the header that `bearer` took its token from. Like `Authorization`, that one is not in the key. */
export const credentialHeaders = new WeakMap<Request, string>()
