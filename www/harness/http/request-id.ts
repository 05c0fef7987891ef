/** A client chooses these, and they go to a log. */
const MAX_LENGTH = 200

/** The app's own ids come first, then a trace's, and then those that a host adds. */
const HEADERS = [
  'x-request-id',
  'request-id',
  'x-correlation-id',
  'traceparent',
  'x-b3-traceid',
  'x-amzn-trace-id',
  'x-cloud-trace-context',
  'cf-ray',
  'x-vercel-id',
]

export function requestIdOf(headers: Headers): string | undefined {
  for (const name of HEADERS) {
    const value = headers.get(name)
    // A `traceparent` looks like `00-TRACE-SPAN-01`. Tracing services are searched by its `TRACE` field.
    const id = name === 'traceparent' ? value?.split('-')[1] : value
    if (id) return id.slice(0, MAX_LENGTH)
  }
  return undefined
}
