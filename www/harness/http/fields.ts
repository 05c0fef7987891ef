import type { Bytes } from '../bytes.ts'
import { type BodyReading, type HeaderList, type Refusal, type Route, rules } from '../wasm/rules.ts'
import { parseJson } from './records.ts'

// Headers, queries and bodies in the shapes in which the rules search them for history.

const decoder = new TextDecoder()

export const listOf = (headers: Headers): HeaderList => ({ names: [...headers.keys()], values: headers })

/** A query or a form, as an object. Clients often put a JSON object into one of its values. */
export function fieldsOf(entries: Iterable<[string, unknown]>): object {
  const parsed = (value: unknown) => (typeof value === 'string' && /^\s*\{/.test(value) && parseJson(value)) || value
  return Object.fromEntries(Array.from(entries, ([name, value]) => [name, parsed(value)]))
}

/** Why a request with this body bypasses the cache, if it does. */
export async function judgeFields(
  body: Bytes,
  reading: BodyReading,
  headers: Headers,
  route: Route,
): Promise<Refusal | undefined> {
  if (reading === 'skip') return undefined
  let fields = parseJson(decoder.decode(body))
  if (fields === undefined && reading === 'form') {
    const copy = new Response(body, { headers: { 'content-type': headers.get('content-type') ?? '' } })
    fields = await copy.formData().then(fieldsOf, () => undefined)
    if (fields === undefined) return { reason: 'encoded', detail: 'the form cannot be read' }
  }
  return rules.judgeRequestBody(fields, route)
}
