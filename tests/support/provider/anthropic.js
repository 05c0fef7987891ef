import { wordsOf } from './words.js'

export function anthropic({ text, reasoning, calls, isCut }, newId, { model }) {
  const content = [
    ...(reasoning ? [{ type: 'thinking', thinking: reasoning, signature: 'c2lnbmVk' }] : []),
    ...(text ? [{ type: 'text', text }] : []),
    ...calls.map(({ name, input = {} }) => ({ type: 'tool_use', id: newId('toolu_'), name, input })),
  ]
  const stop = { stop_reason: isCut ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn', stop_sequence: null }
  const usage = { input_tokens: 100, cache_read_input_tokens: 20, output_tokens: 30, service_tier: 'standard' }
  const whole = { id: newId('msg_'), type: 'message', role: 'assistant', model, content, ...stop, usage }
  const EMPTY = { thinking: { thinking: '', signature: '' }, text: { text: '' }, tool_use: { input: {} } }
  const deltasOf = ({ type, thinking, signature, text, input }) => [
    ...wordsOf(thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
    ...(signature ? [{ type: 'signature_delta', signature }] : []),
    ...wordsOf(text).map((text) => ({ type: 'text_delta', text })),
    ...(type === 'tool_use' ? [{ type: 'input_json_delta', partial_json: JSON.stringify(input) }] : []),
  ]
  return {
    whole,
    events: [
      {
        type: 'message_start',
        message: { ...whole, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
      },
      ...content.flatMap((block, index) => [
        { type: 'content_block_start', index, content_block: { ...block, ...EMPTY[block.type] } },
        ...deltasOf(block).map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: stop, usage: { output_tokens: 30 } },
      { type: 'message_stop' },
    ],
  }
}
