// Each real SDK, used as its own guide shows. A client takes `{ fetch, url, stream, signal, kind, book }`, and gives the SDK's
// result. `kind` is `tools`, `structured`, `image` or anything else, and `book(id)` is the tool that writes.
import { ChatAnthropic } from '@langchain/anthropic'
import { ChatOpenAI } from '@langchain/openai'
import * as ai7 from 'ai'
import OpenAI from 'openai'
import { z } from 'zod'
import { Anthropic, ai5, ai6, createOpenAI5, createOpenAI6, createOpenAI7, GoogleGenAI } from '../../parts/libraries.js'

const QUESTION = 'How much holiday?'
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='
const IMAGE = `data:image/png;base64,${PIXEL}`
const schema = {
  type: 'object',
  properties: { days: { type: 'number' } },
  required: ['days'],
  additionalProperties: false,
}
const days = z.object({ days: z.number() })
const only = (condition, value) => (condition ? value : undefined)

async function openaiChat({ fetch, url, stream, signal, kind, book }) {
  const { completions } = new OpenAI({ apiKey: 'k', baseURL: `${url}/v1`, fetch, maxRetries: 0 }).chat
  const messages = [
    { role: 'user', content: kind === 'image' ? [{ type: 'image_url', image_url: { url: IMAGE } }] : QUESTION },
  ]
  const tools = only(kind === 'tools', [{ type: 'function', function: { name: 'book', parameters: schema } }])
  const response_format = only(kind === 'structured', { type: 'json_schema', json_schema: { name: 'days', schema } })
  for (;;) {
    const body = { model: 'm', messages, tools, response_format }
    const completion = await (stream
      ? completions.stream({ ...body, stream_options: { include_usage: true } }, { signal }).finalChatCompletion()
      : completions.create(body, { signal }))
    const { message } = completion.choices[0]
    if (!message.tool_calls?.length) return completion
    messages.push(
      message,
      ...message.tool_calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: book(id) })),
    )
  }
}

async function openaiResponses({ fetch, url, stream, signal, kind, book }) {
  const { responses } = new OpenAI({ apiKey: 'k', baseURL: `${url}/v1`, fetch, maxRetries: 0 })
  const input = [{ role: 'user', content: kind === 'image' ? [{ type: 'input_image', image_url: IMAGE }] : QUESTION }]
  const tools = only(kind === 'tools', [{ type: 'function', name: 'book', parameters: schema }])
  const text = only(kind === 'structured', { format: { type: 'json_schema', name: 'days', schema } })
  for (;;) {
    const body = { model: 'm', input, tools, text }
    const response = await (stream
      ? responses.stream(body, { signal }).finalResponse()
      : responses.create(body, { signal }))
    const calls = response.output.filter(({ type }) => type === 'function_call')
    if (calls.length === 0) return response
    input.push(
      ...response.output,
      ...calls.map(({ call_id }) => ({ type: 'function_call_output', call_id, output: book(call_id) })),
    )
  }
}

async function anthropic({ fetch, url, stream, signal, kind, book }) {
  const client = new Anthropic({ apiKey: 'k', baseURL: url, fetch, maxRetries: 0 })
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PIXEL } }
  const messages = [{ role: 'user', content: kind === 'image' ? [image] : QUESTION }]
  const tools = only(kind === 'tools', [{ name: 'book', input_schema: schema }])
  const output_config = only(kind === 'structured', { format: { type: 'json_schema', schema } })
  for (;;) {
    const body = { model: 'm', max_tokens: 100, messages, tools, output_config }
    const message = await (stream
      ? client.messages.stream(body, { signal }).finalMessage()
      : client.messages.create(body, { signal }))
    const calls = message.content.filter(({ type }) => type === 'tool_use')
    if (calls.length === 0) return message
    const results = calls.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: book(id) }))
    messages.push({ role: 'assistant', content: message.content }, { role: 'user', content: results })
  }
}

async function google({ fetch, url, stream, signal, kind, book }) {
  const { models } = new GoogleGenAI({ apiKey: 'k', httpOptions: { baseUrl: url, fetch } })
  const contents = [
    {
      role: 'user',
      parts: [kind === 'image' ? { inlineData: { mimeType: 'image/png', data: PIXEL } } : { text: QUESTION }],
    },
  ]
  const config = {
    abortSignal: signal,
    tools: only(kind === 'tools', [{ functionDeclarations: [{ name: 'book', parametersJsonSchema: schema }] }]),
    ...only(kind === 'structured', { responseMimeType: 'application/json', responseJsonSchema: schema }),
  }
  for (;;) {
    const body = { model: 'gemini-test', contents, config }
    const replies = stream
      ? await Array.fromAsync(await models.generateContentStream(body))
      : [await models.generateContent(body)]
    const parts = replies.flatMap(({ candidates }) => candidates[0].content.parts)
    const calls = parts.flatMap(({ functionCall }) => functionCall ?? [])
    if (calls.length === 0) return replies
    const results = calls.map(({ id, name }) => ({ functionResponse: { id, name, response: { output: book(id) } } }))
    contents.push({ role: 'model', parts }, { role: 'user', parts: results })
  }
}

const langchain = (modelOf) => async (call) => {
  const { stream, signal, kind, book } = call
  const plain = modelOf(call)
  if (kind === 'structured') {
    const model = plain.withStructuredOutput(days, { method: 'jsonSchema' })
    return stream ? Array.fromAsync(await model.stream(QUESTION, { signal })) : model.invoke(QUESTION, { signal })
  }
  const model = kind === 'tools' ? plain.bindTools([{ name: 'book', description: 'Books leave', schema: days }]) : plain
  const messages = [
    { role: 'user', content: kind === 'image' ? [{ type: 'image_url', image_url: { url: IMAGE } }] : QUESTION },
  ]
  for (;;) {
    const pieces = stream
      ? await Array.fromAsync(await model.stream(messages, { signal }))
      : [await model.invoke(messages, { signal })]
    const message = pieces.reduce((whole, piece) => whole.concat(piece))
    if (message.tool_calls.length === 0) return message
    messages.push(
      message,
      ...message.tool_calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: book(id) })),
    )
  }
}

const aiSdk =
  (ai, createOpenAI, api) =>
  async ({ fetch, url, stream, signal, kind, book }) => {
    const errors = []
    const call = {
      model: createOpenAI({ apiKey: 'k', baseURL: `${url}/v1`, fetch })[api]('gpt-5'),
      messages: [
        {
          role: 'user',
          content: kind === 'image' ? [{ type: 'file', mediaType: 'image/png', data: PIXEL }] : QUESTION,
        },
      ],
      tools: only(kind === 'tools', {
        book: ai.tool({ inputSchema: days, execute: (_, { toolCallId }) => book(toolCallId) }),
      }),
      [ai === ai5 ? 'experimental_output' : 'output']: only(kind === 'structured', ai.Output.object({ schema: days })),
      stopWhen: ai.stepCountIs(3),
      abortSignal: signal,
      maxRetries: 0,
      onError: ({ error }) => void errors.push(error),
    }
    const result = stream ? ai.streamText(call) : await ai.generateText(call)
    const steps = await Promise.resolve(result.steps).catch((error) => Promise.reject(errors[0] ?? error))
    return steps.map(({ content, finishReason, usage, providerMetadata, response: { id, modelId, timestamp } }) => ({
      content,
      finishReason,
      usage,
      providerMetadata,
      id,
      modelId,
      timestamp,
    }))
  }

export const CLIENTS = {
  "OpenAI's chat completions": openaiChat,
  "OpenAI's Responses": openaiResponses,
  Anthropic: anthropic,
  Google: google,
  "LangChain's ChatOpenAI": langchain(
    ({ fetch, url }) =>
      new ChatOpenAI({ model: 'm', apiKey: 'k', maxRetries: 0, configuration: { baseURL: `${url}/v1`, fetch } }),
  ),
  "LangChain's ChatAnthropic": langchain(
    ({ fetch, url }) =>
      new ChatAnthropic({ model: 'm', apiKey: 'k', maxRetries: 0, clientOptions: { baseURL: url, fetch } }),
  ),
  'AI SDK 5 with chat completions': aiSdk(ai5, createOpenAI5, 'chat'),
  'AI SDK 5 with Responses': aiSdk(ai5, createOpenAI5, 'responses'),
  'AI SDK 6 with chat completions': aiSdk(ai6, createOpenAI6, 'chat'),
  'AI SDK 6 with Responses': aiSdk(ai6, createOpenAI6, 'responses'),
  'AI SDK 7 with chat completions': aiSdk(ai7, createOpenAI7, 'chat'),
  'AI SDK 7 with Responses': aiSdk(ai7, createOpenAI7, 'responses'),
}
