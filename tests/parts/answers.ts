// Answers in each API's format. The compiler holds them to its SDK's types, and each table of stop reasons to the SDK's list.
import type { AGUIEvent, EventType } from '@ag-ui/core'
import type { ConverseResponse, ConverseStreamOutput, StopReason } from '@aws-sdk/client-bedrock-runtime'
import type { BlockedReason, FinishReason, GenerateContentResponse, Part } from '@google/genai'
import { type FinishReason as Ai4Reason, formatDataStreamPart as format } from 'ai4'
import type { ChatResponse, GenerateResponse } from 'ollama'
// The types of Cohere's wire format, which its package does not export.
import type * as cohere from './node_modules/cohere-ai/serialization/index.js'

type Body = { type: string; text: string }
type Case = [name: string, body: Body, verdict: string]

const json = (value: unknown): Body => ({ type: 'application/json', text: JSON.stringify(value) })
const framed = (type: string, frame: (json: string) => string) => (records: unknown[]) => ({
  type,
  text: records.map((record) => frame(JSON.stringify(record))).join(''),
})
const events = framed('text/event-stream', (it) => `data: ${it}\r\n\r\n`)
const lines = framed('application/x-ndjson', (it) => `${it}\n`)

/** A case for each stop reason. */
const stops = <Stop extends string>(name: string, verdicts: Record<Stop, string>, body: (stop: Stop) => Body) =>
  Object.entries<string>(verdicts).map(([stop, it]): Case => [`${name} with ${stop}`, body(stop as Stop), it])

/** The stream is whole, and none of its beginnings is. */
const cuts = <Event>(name: string, whole: Event[], frame: (events: Event[]) => Body, verdict = 'whole'): Case[] =>
  whole.map((_, n) => [
    `${name}, ${n + 1} of ${whole.length} events`,
    frame(whole.slice(0, n + 1)),
    n + 1 < whole.length ? 'unfinished' : verdict,
  ])

const [EARLY, UNKNOWN, TOOL, ERROR, BLANK] = [
  'stopped_early',
  'unfinished',
  'tool_call',
  'answer_error',
  'empty_answer',
]

function gemini(): Case[] {
  type Reply = Pick<GenerateContentResponse, 'candidates' | 'promptFeedback' | 'usageMetadata'>
  const reply = (parts: Part[], stop?: `${FinishReason}`, index = 0): Reply => ({
    candidates: [{ content: { role: 'model', parts }, finishReason: stop as FinishReason, index }],
  })
  const text = [{ text: 'Hi' }]
  const blocked: Reply = { promptFeedback: { blockReason: 'SAFETY' satisfies `${BlockedReason}` as BlockedReason } }
  const verdicts: Record<`${FinishReason}`, string> = {
    STOP: 'whole',
    MAX_TOKENS: EARLY,
    SAFETY: EARLY,
    RECITATION: EARLY,
    BLOCKLIST: EARLY,
    PROHIBITED_CONTENT: EARLY,
    FINISH_REASON_UNSPECIFIED: UNKNOWN,
    LANGUAGE: UNKNOWN,
    OTHER: UNKNOWN,
    SPII: UNKNOWN,
    MALFORMED_FUNCTION_CALL: UNKNOWN,
    IMAGE_SAFETY: UNKNOWN,
    UNEXPECTED_TOOL_CALL: UNKNOWN,
    TOO_MANY_TOOL_CALLS: UNKNOWN,
    IMAGE_PROHIBITED_CONTENT: UNKNOWN,
    NO_IMAGE: UNKNOWN,
    IMAGE_RECITATION: UNKNOWN,
    IMAGE_OTHER: UNKNOWN,
    CONTINUATION: UNKNOWN,
  }
  return [
    ...stops('Gemini', verdicts, (stop) => json(reply(text, stop))),
    ...cuts("Gemini's stream", [reply(text), reply(text), reply([{ text: '' }], 'STOP')], events),
    ...cuts("Gemini's stream as an array", [reply(text), reply(text, 'STOP')], json),
    ...cuts('two candidates of Gemini', [reply(text, undefined, 1), reply(text, 'STOP'), reply([], 'STOP', 1)], events),
    ['a prompt that Gemini blocks', json(blocked), EARLY],
    ["Gemini's functionCall", json(reply([...text, { functionCall: { name: 'search' } }], 'STOP')), TOOL],
    ["Gemini's thoughts alone", json(reply([{ text: 'Hm', thought: true }], 'STOP')), BLANK],
    ["Gemini's image", json(reply([{ inlineData: { mimeType: 'image/png', data: 'AA==' } }], 'STOP')), 'whole'],
  ]
}

function bedrock(): Case[] {
  type Content = NonNullable<NonNullable<ConverseResponse['output']>['message']>['content']
  const reply = (content: Content, stopReason: StopReason = 'end_turn'): Partial<ConverseResponse> => ({
    output: { message: { role: 'assistant', content } },
    stopReason,
  })
  const verdicts: Record<StopReason, string> = {
    end_turn: 'whole',
    stop_sequence: 'whole',
    max_tokens: EARLY,
    model_context_window_exceeded: EARLY,
    content_filtered: EARLY,
    guardrail_intervened: EARLY,
    tool_use: TOOL,
    malformed_model_output: UNKNOWN,
    malformed_tool_use: UNKNOWN,
  }
  const begun: ConverseStreamOutput[] = [
    { messageStart: { role: 'assistant' } },
    { contentBlockDelta: { contentBlockIndex: 0, delta: { text: 'Hi' } } },
  ]
  const stop: ConverseStreamOutput = { messageStop: { stopReason: 'end_turn' } }
  const throttled: Partial<Record<keyof ConverseStreamOutput, object>> = { throttlingException: { message: 'busy' } }
  const toolUse = { toolUseId: '1', name: 'search', input: {} }
  return [
    ...stops('Converse', verdicts, (stop) => json(reply([{ text: 'Hi' }], stop))),
    ...cuts("Converse's events", [...begun, stop], lines),
    ["an exception among Converse's events", lines([...begun, throttled, stop]), ERROR],
    ["Converse's toolUse", json(reply([{ text: 'Hi' }, { toolUse }])), TOOL],
    ["Converse's reasoning alone", json(reply([{ reasoningContent: { reasoningText: { text: 'Hm' } } }])), BLANK],
    ["Converse's cited text", json(reply([{ citationsContent: { content: [{ text: 'Hi' }] } }])), 'whole'],
    ["Bedrock's binary stream", { type: 'application/vnd.amazon.eventstream', text: 'Hi' }, 'binary'],
  ]
}

function cohere2(): Case[] {
  type Stop = cohere.ChatFinishReason.Raw
  const reply = (message: Partial<cohere.AssistantMessageResponse.Raw>, stop: Stop = 'COMPLETE') =>
    json({
      id: '1',
      finish_reason: stop,
      message: { role: 'assistant', ...message },
    } satisfies cohere.V2ChatResponse.Raw)
  const stream = (finish_reason: Stop): cohere.V2ChatStreamResponse.Raw[] => [
    { type: 'message-start', delta: { message: { role: 'assistant' } } },
    { type: 'content-delta', index: 0, delta: { message: { content: { text: 'Hi' } } } },
    { type: 'content-end', index: 0 },
    { type: 'message-end', delta: { finish_reason } },
  ]
  const verdicts: Record<Stop, string> = {
    COMPLETE: 'whole',
    STOP_SEQUENCE: 'whole',
    MAX_TOKENS: EARLY,
    TOOL_CALL: TOOL,
    ERROR,
    TIMEOUT: UNKNOWN,
  }
  return [
    ...stops('Cohere', verdicts, (stop) => reply({ content: [{ type: 'text', text: 'Hi' }] }, stop)),
    ...stops("Cohere's stream", verdicts, (stop) => events(stream(stop))),
    ...cuts("Cohere's stream", stream('COMPLETE'), events),
    ["Cohere's tool call", reply({ tool_calls: [{ id: '1', type: 'function' }] }), TOOL],
    ["Cohere's thinking alone", reply({ content: [{ type: 'thinking', thinking: 'Hm' }] }), BLANK],
    ["Cohere's message with no content", reply({}), BLANK],
  ]
}

function cohere1(): Case[] {
  const reply = (more: Partial<cohere.NonStreamedChatResponse.Raw>): cohere.NonStreamedChatResponse.Raw => ({
    text: 'Hi',
    finish_reason: 'COMPLETE',
    ...more,
  })
  const stream: cohere.StreamedChatResponse.Raw[] = [
    { event_type: 'stream-start', generation_id: '1' },
    { event_type: 'text-generation', text: 'Hi' },
    { event_type: 'stream-end', finish_reason: 'COMPLETE', response: reply({}) },
  ]
  const verdicts: Record<cohere.FinishReason.Raw, string> = {
    COMPLETE: 'whole',
    STOP_SEQUENCE: 'whole',
    MAX_TOKENS: EARLY,
    ERROR,
    ERROR_TOXIC: UNKNOWN,
    ERROR_LIMIT: UNKNOWN,
    USER_CANCEL: UNKNOWN,
    TIMEOUT: UNKNOWN,
  }
  return [
    ...stops("Cohere's version 1", verdicts, (finish_reason) => json(reply({ finish_reason }))),
    ...cuts("Cohere's version 1", stream, (it) => ({ ...lines(it), type: 'application/stream+json' })),
    ["a tool call in Cohere's version 1", json(reply({ tool_calls: [{ name: 'search', parameters: {} }] })), TOOL],
  ]
}

function ollama(): Case[] {
  const chat = (message: Partial<ChatResponse['message']>, done_reason?: string): Partial<ChatResponse> => ({
    model: 'm',
    message: { role: 'assistant', content: '', ...message },
    done: done_reason !== undefined,
    done_reason,
  })
  const generated = (response: string, done: boolean): Partial<GenerateResponse> => ({ model: 'm', response, done })
  const call = { tool_calls: [{ function: { name: 'search', arguments: {} } }] }
  const hi = chat({ content: 'Hi' })
  return [
    ...stops('Ollama', { stop: 'whole', length: EARLY, unload: UNKNOWN }, (stop) => lines([hi, chat({}, stop)])),
    ...cuts("Ollama's chat", [hi, hi, chat({}, 'stop')], lines),
    ...cuts("Ollama's generate", [generated('Hi', false), generated('', true)], lines),
    ["Ollama's tool call", lines([hi, chat(call), chat({}, 'stop')]), TOOL],
    ["Ollama's thinking alone", lines([chat({ thinking: 'Hm' }), chat({}, 'stop')]), BLANK],
    ['thinking alone, in tags', lines([generated('<think>Hm', false), generated('</think>\n', true)]), BLANK],
    ['thinking in tags, and an answer', json(generated('<think>Hm</think>Hi', true)), 'whole'],
  ]
}

function agUi(): Case[] {
  type Plain<Event> = Event extends { type: EventType } ? Omit<Event, 'type'> & { type: `${Event['type']}` } : never
  type Event = Plain<AGUIEvent>
  const run = { threadId: 't', runId: 'r' }
  const text: Event = { type: 'TEXT_MESSAGE_CONTENT', messageId: '1', delta: 'Hi' }
  const stream = (...inside: Event[]): Event[] => [
    { type: 'RUN_STARTED', ...run },
    ...inside,
    { type: 'RUN_FINISHED', ...run },
  ]
  const call = (toolCallName: string): Event => ({ type: 'TOOL_CALL_START', toolCallId: '1', toolCallName })
  const result: Event = { type: 'TOOL_CALL_RESULT', toolCallId: '1', messageId: '2', content: 'found' }
  const ended = (outcome: Extract<Event, { type: 'RUN_FINISHED' }>['outcome']) =>
    events([text, { type: 'RUN_FINISHED', ...run, outcome } satisfies Event])
  // Its thread's id, which the tests list in `ignore`, keeps it private.
  return [
    ...cuts('AG-UI', stream(text), events, 'private'),
    ["AG-UI's error", events(stream(text, { type: 'RUN_ERROR', message: 'busy' })), ERROR],
    ["AG-UI's tool for the client", events(stream(call('search'), text)), TOOL],
    ["AG-UI's tool that reads", events(stream(call('search'), result, text)), 'private'],
    ["AG-UI's tool that writes", events(stream(call('book'), result, text)), 'tool_ran'],
    [
      "AG-UI's reasoning alone",
      events(stream({ type: 'REASONING_MESSAGE_CONTENT', messageId: '1', delta: 'Hm' })),
      BLANK,
    ],
    [
      "AG-UI's state with a status",
      events(stream({ type: 'STATE_SNAPSHOT', snapshot: { status: 'failed' } }, text)),
      'private',
    ],
    ["AG-UI's success", ended({ type: 'success' }), 'private'],
    ["AG-UI's cancelled run", ended({ type: 'cancelled' }), UNKNOWN],
    ["AG-UI's interrupt", ended({ type: 'interrupt', interrupts: [{ id: '1', reason: 'approval' }] }), TOOL],
  ]
}

function aiSdk4(): Case[] {
  const body = (parts: string[]): Body => ({ type: 'text/plain; charset=utf-8', text: parts.join('') })
  const [start, text] = [format('start_step', { messageId: '1' }), format('text', 'Twen')]
  const step = (finishReason: Ai4Reason) => format('finish_step', { finishReason, isContinued: false })
  const finish = (finishReason: Ai4Reason = 'stop') => format('finish_message', { finishReason })
  const call = (toolName: string) => format('tool_call', { toolCallId: '1', toolName, args: {} })
  const ran = (name: string) => [call(name), format('tool_result', { toolCallId: '1', result: [] }), step('tool-calls')]
  const verdicts: Record<Ai4Reason, string> = {
    stop: 'whole',
    length: EARLY,
    'content-filter': EARLY,
    'tool-calls': TOOL,
    error: ERROR,
    other: UNKNOWN,
    unknown: UNKNOWN,
  }
  return [
    ...stops('AI SDK 4', verdicts, (stop) => body([text, finish(stop)])),
    ...cuts('AI SDK 4', [start, text, step('stop'), finish()], body),
    ["AI SDK 4's error", body([text, format('error', 'busy')]), ERROR],
    ["AI SDK 4's tool for the client", body([text, call('search'), finish()]), TOOL],
    ["AI SDK 4's tool that reads", body([start, ...ran('search'), text, finish()]), 'whole'],
    ["AI SDK 4's tool that writes", body([start, ...ran('book'), text, finish()]), 'tool_ran'],
    ["AI SDK 4's reasoning alone", body([format('reasoning', 'Hm'), finish()]), BLANK],
    ["AI SDK 4's data with a status", body([format('data', [{ status: 'failed' }]), text, finish()]), 'whole'],
  ]
}

export const CASES = [gemini, bedrock, cohere2, cohere1, ollama, agUi, aiSdk4].flatMap((cases) => cases())
