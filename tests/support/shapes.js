const events = (make) => (count) => Array.from({ length: count }, (_, n) => `data: ${make(n)}\n\n`).join('')
const list = (count, item) => Array(count).fill(item).join()
const [JSON_TYPE, EVENTS] = ['application/json', 'text/event-stream']

const toolCalls = events((n) =>
  JSON.stringify({ type: `tool-${n % 2 ? 'output' : 'input'}-available`, toolCallId: `call-${n >> 1}`, toolName: 's' }),
)

/** Answers that are hard to judge. Each has a media type, and a function from a number of repeats to a body. */
export const SHAPES = {
  'tool calls of the AI SDK': [EVENTS, (count) => `${toolCalls(2 * count)}data: {"type":"finish"}\n\ndata: [DONE]\n\n`],
  'text whose first line is {a}': ['text/plain', (count) => '{a}\n'.repeat(count)],
  'events with one late CR': [EVENTS, (count) => `${events(() => '{"text":"a"}')(count)}data: {"text":"a"}\r\r`],
  'events that are not JSON': [EVENTS, events(() => '{a')],
  'events of ever new kinds': [EVENTS, events((n) => `{"type":"k${n}","text":"a"}`)],
  'a list of empty objects': [JSON_TYPE, (count) => `[${list(count, '{}')}]`],
  'a list of parts': [JSON_TYPE, (count) => `{"message":{"content":[${list(count, '0')}]}}`],
  'one name, repeated': [JSON_TYPE, (count) => `{${list(count, '"stop_reason":"stop","code":1')},"text":"a"}`],
  'objects in objects': [JSON_TYPE, (count) => `${'{"data":'.repeat(count)}"a"${'}'.repeat(count)}`],
  'arrays in arrays': [JSON_TYPE, (count) => `${'['.repeat(count)}${']'.repeat(count)}`],
}

/** A body of that shape, of nearly this many bytes and no more. */
export function sized(make, bytes) {
  let count = Math.floor((1000 * bytes) / make(1000).length)
  while (make(count).length > bytes) count = Math.floor(count * 0.98)
  return new TextEncoder().encode(make(count))
}
