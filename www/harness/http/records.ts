import { createParser } from 'eventsource-parser'
import { decode } from '../bytes.ts'
import type { Framing } from '../wasm/rules.ts'

interface BodyRecord {
  event?: string | undefined
  data: string
  json: unknown
}

/** Splits a body into its events or lines for the rules to judge. `undefined` if it is not UTF-8. */
export function splitBody(framing: Framing, bytes: Uint8Array): BodyRecord[] | undefined {
  const text = attempt(decode, bytes)
  if (text === undefined) return undefined
  const record = (data: string, event?: string): BodyRecord => ({ event, data, json: parseJson(data) })
  if (framing === 'lines') {
    return text.split('\n').flatMap((line) => (line.trim() === '' ? [] : [record(line)]))
  }
  if (framing !== 'events') return [record(text)]
  const records: BodyRecord[] = []
  const parser = createParser({ onEvent: ({ data, event }) => records.push(record(data.trim(), event)) })
  // The parser skips an event without data, which a bare `event: error` is. It also holds back a last CR
  // until it knows that no LF follows.
  parser.feed(`${text.replace(/(?<=^|[\r\n])event:/g, 'data:\nevent:')}\n`)
  return records
}

/** `undefined` for text that is not JSON. */
export const parseJson = (text: string): unknown => attempt(JSON.parse, text)

function attempt<T, U>(parse: (input: T) => U, input: T): U | undefined {
  try {
    return parse(input)
  } catch {
    return undefined
  }
}
