import { wordsOf } from './words.js'

export function responses({ text, reasoning, calls, isCut }, newId, { model }) {
  const status = isCut ? 'incomplete' : 'completed'
  const output = [
    ...(reasoning
      ? [
          {
            id: newId('rs_'),
            type: 'reasoning',
            summary: [{ type: 'summary_text', text: reasoning }],
            encrypted_content: 'c2VhbGVk',
          },
        ]
      : []),
    ...(text
      ? [
          {
            id: newId('msg_'),
            type: 'message',
            role: 'assistant',
            status,
            content: [{ type: 'output_text', text, annotations: [] }],
          },
        ]
      : []),
    ...calls.map(({ name, input = {} }) => ({
      id: newId('fc_'),
      type: 'function_call',
      call_id: newId('call_'),
      name,
      arguments: JSON.stringify(input),
      status,
    })),
  ]
  const usage = {
    input_tokens: 120,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens: 30,
    output_tokens_details: { reasoning_tokens: 5 },
    total_tokens: 150,
  }
  const head = {
    id: newId('resp_'),
    object: 'response',
    created_at: 1_798_000_000,
    model,
    error: null,
    previous_response_id: null,
  }
  const whole = { ...head, status, incomplete_details: isCut ? { reason: 'max_output_tokens' } : null, output, usage }
  const EMPTY = {
    reasoning: { summary: [] },
    message: { content: [], status: 'in_progress' },
    function_call: { arguments: '', status: 'in_progress' },
  }
  const STEPS = {
    reasoning: ({ summary: [part] }) => [
      { type: 'response.reasoning_summary_part.added', summary_index: 0, part: { ...part, text: '' } },
      { type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: part.text },
      { type: 'response.reasoning_summary_part.done', summary_index: 0, part },
    ],
    message: ({ content: [part] }) => [
      { type: 'response.content_part.added', content_index: 0, part: { ...part, text: '' } },
      ...wordsOf(part.text).map((delta) => ({ type: 'response.output_text.delta', content_index: 0, delta })),
      { type: 'response.output_text.done', content_index: 0, text: part.text },
      { type: 'response.content_part.done', content_index: 0, part },
    ],
    function_call: (item) => [
      { type: 'response.function_call_arguments.delta', delta: item.arguments },
      { type: 'response.function_call_arguments.done', arguments: item.arguments },
    ],
  }
  const events = [
    { type: 'response.created', response: { ...head, status: 'in_progress', output: [], usage: null } },
    ...output.flatMap((item, output_index) => [
      { type: 'response.output_item.added', output_index, item: { ...item, ...EMPTY[item.type] } },
      ...STEPS[item.type](item).map((step) => ({ ...step, item_id: item.id, output_index })),
      { type: 'response.output_item.done', output_index, item },
    ]),
    { type: `response.${status}`, response: whole },
  ]
  return { whole, events: events.map((event, sequence_number) => ({ ...event, sequence_number })) }
}
