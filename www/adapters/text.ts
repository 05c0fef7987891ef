import type { Bytes } from '../harness/internal.ts'

/** Upstash's client parses a value as JSON if it can, and plain base64 can be `1234` or `null`. */
const PREFIX = 'b64:'
/** Well below the number of arguments that a call may have. */
const CHUNK = 8192

/** For a store that carries text alone. */
export function toText(bytes: Uint8Array): string {
  let binary = ''
  for (let start = 0; start < bytes.length; start += CHUNK) {
    binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + CHUNK))
  }
  return PREFIX + btoa(binary)
}

/**
 * Gives empty bytes for a value that `toText` did not make. The gate then treats the value as damaged and replaces it,
 * whereas an error would recur on every read.
 */
export function fromText(text: unknown): Bytes {
  if (typeof text !== 'string' || !text.startsWith(PREFIX)) return new Uint8Array()
  let binary: string
  try {
    binary = atob(text.slice(PREFIX.length))
  } catch {
    return new Uint8Array()
  }
  const bytes = new Uint8Array(binary.length)
  for (let position = 0; position < bytes.length; position++) bytes[position] = binary.charCodeAt(position)
  return bytes
}
