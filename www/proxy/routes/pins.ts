import { BodyRecorder, copyOf, type MemoryBudget, originProblem, pinFields } from '#internal'

const BODY_BYTES = 2 ** 20

/** The request with the route's fields set, or a refusal if that cannot be made sure of. */
export async function withPins(request: Request, pins: string, budget: MemoryBudget): Promise<Request | Response> {
  const headers = new Headers(request.headers)
  if (!/^application\/([\w.-]+\+)?json\s*(;|$)/i.test(headers.get('content-type') ?? '') || !request.body) {
    return originProblem(415, 'This route takes a JSON body, with Content-Type: application/json.')
  }
  if (!/^(identity)?$/i.test(headers.get('content-encoding') ?? '')) {
    return originProblem(415, 'This route takes no compressed body.')
  }
  // Some servers let the query override the body, so `pinFields` refuses a query that names a pinned field.
  const query = new URLSearchParams(new URL(request.url).search.replaceAll(';', '&'))
  const names = [...query.keys()].map((name) => name.match(/[^[\].\s]+/)?.[0] ?? '')

  const recorder = new BodyRecorder(request.body.getReader(), BODY_BYTES, { budget, isRequest: true })
  const ending = await recorder.ended
  recorder.giveBack()
  if (ending === 'too_large' || ending === 'no_room') {
    recorder.dropCopy()
    // Read and drop the rest of the body, or the next request on this connection would be stuck behind it.
    recorder
      .stream()
      .pipeTo(new WritableStream())
      .catch(() => {})
    if (ending === 'no_room') return originProblem(503, 'Too many long requests are under way.')
    return originProblem(413, 'This route takes a body of at most 1 MiB.')
  }
  const body = pinFields(ending === 'whole' ? recorder.bytes : new Uint8Array(), names, pins)
  if (body === 'query_names_pin') return originProblem(400, 'The query names a field that this route sets.')
  if (body === 'no_json_object') return originProblem(400, 'The body must be one JSON object, in UTF-8.')
  // Under another charset, the origin would read other fields than the proxy did.
  headers.set('content-type', 'application/json')
  headers.set('content-length', String(body.length))
  headers.delete('transfer-encoding')
  return copyOf(request, { body, headers })
}
