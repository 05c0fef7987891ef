// Headers, queries and forms, in the shapes in which the rules take them.
import type { Bytes } from '../bytes.ts'
import type { RequestHead } from '../wasm/rules.ts'

export function linesOf(headers: Headers): string {
  let lines = ''
  // In workerd, this takes far less time than an iterator.
  headers.forEach((value, name) => {
    lines += `${name}:${value}\n`
  })
  return lines
}

export function headOf(
  { method, url, headers }: Pick<Request, 'method' | 'url' | 'headers'>,
  hasBody: boolean,
  credential?: string,
): RequestHead {
  const query = url.includes('?') ? entriesAsJson(new URL(url).searchParams) : ''
  return { method, url, hasBody, headers: linesOf(headers), credential, query }
}

/** A query or a form, as a JSON object. Clients often put a JSON object into one of its values. */
function entriesAsJson(entries: Iterable<[string, unknown]>): string {
  const json = (value: unknown): string =>
    typeof value === 'string' && /^\s*\{/.test(value) && parseJson(value) ? value : JSON.stringify(value)
  return `{${Array.from(entries, ([name, value]) => `${JSON.stringify(name)}:${json(value)}`)}}`
}

/** Empty if the form cannot be read. */
export const formOf = (body: Bytes, contentType: string): Promise<string> =>
  new Response(body, { headers: { 'content-type': contentType } }).formData().then(entriesAsJson, () => '')

/** `undefined` for text that is not JSON. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
