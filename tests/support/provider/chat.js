import { wordsOf } from './words.js'

export function chat({ text, reasoning, calls, isCut }, newId, { model, stream_options }) {
  const head = { id: newId('chatcmpl-'), created: 1_798_000_000, model, system_fingerprint: 'fp_1' }
  const finish_reason = isCut ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop'
  const usage = {
    prompt_tokens: 120,
    completion_tokens: 30,
    total_tokens: 150,
    completion_tokens_details: { reasoning_tokens: 5 },
  }
  const toolCalls = calls.map(({ name, input = {} }) => ({
    id: newId('call_'),
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }))
  const message = {
    role: 'assistant',
    content: text || null,
    refusal: null,
    reasoning_content: reasoning,
    tool_calls: calls.length > 0 ? toolCalls : undefined,
  }
  const chunk = (delta, finish_reason = null) => ({
    ...head,
    object: 'chat.completion.chunk',
    choices: [{ index: 0, delta, finish_reason }],
  })
  return {
    whole: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage },
    events: [
      chunk({ role: 'assistant', content: '' }),
      ...wordsOf(reasoning).map((reasoning_content) => chunk({ reasoning_content })),
      ...wordsOf(text).map((content) => chunk({ content })),
      ...toolCalls.flatMap((call, index) => [
        chunk({ tool_calls: [{ index, ...call, function: { ...call.function, arguments: '' } }] }),
        chunk({ tool_calls: [{ index, function: { arguments: call.function.arguments } }] }),
      ]),
      chunk({}, finish_reason),
      ...(stream_options?.include_usage ? [{ ...chunk({}), choices: [], usage }] : []),
      '[DONE]',
    ],
  }
}
