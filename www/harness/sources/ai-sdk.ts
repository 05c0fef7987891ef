// Versions 6 and 7 of the AI SDK report each call to the objects in a global list, in the caller's async context. So
// their calls are watched with no code from the user, and without importing the SDK.
import { LRUCache } from 'lru-cache'
import type { Watcher } from './watcher.ts'

/** The fields of the SDK's events that are read here. */
interface SdkEvent {
  /** Version 6 has neither of these. */
  callId?: string
  operationId?: string
  finishReason?: string
  text?: string
  /** Of all its steps. Version 6 calls that `totalUsage`. */
  usage?: { inputTokens?: number; outputTokens?: number }
  totalUsage?: SdkEvent['usage']
  error?: unknown
  toolCall?: { toolName: string }
  toolOutput?: { type: string }
  content?: Content[]
}

/** A piece of what a model gave. */
interface Content {
  type?: string
  text?: string
  delta?: string
  toolName?: string
  providerExecuted?: boolean
  dynamic?: boolean
}

interface ModelCall extends SdkEvent {
  execute(): PromiseLike<{ stream?: ReadableStream<Content>; content?: Content[] }>
}

const WRITING = /^ai\.(generate|stream)(Text|Object)$/

function integrationFor({ began, report, ended }: Watcher): object {
  /**
   * What each call's latest step has written. The cache is bounded, because the SDK sends no end event for a stream
   * that nobody reads to its end.
   */
  const written = new LRUCache<string, { text: string; isStreamed: boolean }>({ max: 4096 })

  function read({ type, toolName, providerExecuted, dynamic }: Content): void {
    // No event tells of an error in the middle of a model's stream, if a good stop reason follows it.
    if (type === 'error' || type === 'tool-error') report('failed')
    // The app's own tools that the provider ran for it, through MCP.
    if (type === 'tool-call' && providerExecuted && dynamic) report('tool_ran', toolName)
  }

  function onEnd({ callId = '', finishReason, text = '', error, usage, totalUsage = usage }: SdkEvent): void {
    if (error) report('failed')
    const { inputTokens, outputTokens } = totalUsage ?? {}
    const seen = written.get(callId) ?? { text, isStreamed: false }
    // An embedding or a reranking ends with no reason.
    if (finishReason)
      ended(callId, 'call_ended', { finishReason, inputTokens, outputTokens }, { ...seen, text: text || seen.text })
    written.delete(callId)
  }

  const onToolStart = ({ toolCall }: SdkEvent): void => report('tool_ran', toolCall?.toolName)
  return {
    onStart({ callId = '', operationId = 'ai.generateText' }: SdkEvent): void {
      if (WRITING.test(operationId)) began(callId)
      if (callId) written.set(callId, { text: '', isStreamed: operationId.startsWith('ai.stream') })
    },
    onStepFinish: ({ content = [] }: SdkEvent) => content.forEach(read),

    // Version 6
    onToolCallStart: onToolStart,
    onFinish: onEnd,

    // Version 7
    onToolExecutionStart: onToolStart,
    onToolExecutionEnd: ({ toolOutput = { type: '' } }: SdkEvent) => read(toolOutput),
    onEnd,
    onAbort: () => report('stopped'),
    onError: () => report('failed'),
    /** Under `recordOutputs: false` the events have no content, so it is read here, as the model gives it. */
    async executeLanguageModelCall({ callId = '', execute }: ModelCall): Promise<unknown> {
      const result = await execute()
      const step = Object.assign(written.get(callId) ?? {}, { text: '' })
      function see(content: Content): void {
        if (content.type === 'text' || content.type === 'text-delta') step.text += content.delta ?? content.text
        read(content)
      }
      result.content?.forEach(see)
      const transform: Transformer['transform'] = (content, controller) => {
        see(content)
        controller.enqueue(content)
      }
      // Replace the stream on the same object, because the SDK recognises its result by identity.
      if (result.stream) result.stream = result.stream.pipeThrough(new TransformStream({ transform }))
      return result
    },
  }
}

let integration: object | undefined

/** Adds the gate's listener to the SDK's global list. It runs for each fresh answer, as an app may replace the list. */
export function watchAiSdk(watcher: Watcher): void {
  const globals = globalThis as { AI_SDK_TELEMETRY_INTEGRATIONS?: object[] }
  integration ??= integrationFor(watcher)
  globals.AI_SDK_TELEMETRY_INTEGRATIONS ??= []
  if (!globals.AI_SDK_TELEMETRY_INTEGRATIONS.includes(integration))
    globals.AI_SDK_TELEMETRY_INTEGRATIONS.push(integration)
}
