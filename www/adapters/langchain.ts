// Importing this file has the gate watch LangChain's and LangGraph's calls, as it watches the AI SDK's.
import { BaseCallbackHandler } from '@langchain/core/callbacks/base'
import { CallbackManager } from '@langchain/core/callbacks/manager'
import type { Serialized } from '@langchain/core/load/serializable'
import type { AIMessage } from '@langchain/core/messages'
import type { ChatGeneration, LLMResult } from '@langchain/core/outputs'
import { type Watcher, watching } from '../harness/internal.ts'

class Handler extends BaseCallbackHandler {
  name = 'mayread'
  /** In the background, a callback would lose the answer's async context, and could come after its end. */
  override awaitHandlers = true
  readonly #watcher: Watcher
  readonly #streaming = new Set<string>()

  constructor(watcher: Watcher) {
    super()
    this.#watcher = watcher
    // LangGraph calls `handleInterrupt` on handlers that have this symbol. Extending LangGraph's base class would make
    // LangGraph a dependency.
    Object.assign(this, { [Symbol.for('langgraph.graph_callback_handler')]: true })
  }

  /** A graph that waits for a person returns as if it had ended, and the app may send its last message alone. */
  handleInterrupt(): void {
    this.#watcher.report('stopped')
  }

  override handleLLMStart(_model: Serialized, _prompts: string[], runId: string): void {
    this.#watcher.began(runId)
  }

  override handleLLMNewToken(_token: string, _position: unknown, runId: string): void {
    this.#streaming.add(runId)
  }

  override handleLLMEnd({ generations }: LLMResult, runId: string): void {
    const isStreamed = this.#streaming.delete(runId)
    for (const { text, generationInfo, message } of generations.flat() as Partial<ChatGeneration>[]) {
      const usage_metadata = (message as AIMessage | undefined)?.usage_metadata
      const outcome = { ...generationInfo, ...stopOf(message), ...message?.response_metadata, usage_metadata }
      this.#watcher.ended(runId, 'step_ended', outcome, { text: text ?? '', isStreamed })
    }
  }

  override handleToolStart(
    ...[tool, , , , , , name]: Parameters<NonNullable<BaseCallbackHandler['handleToolStart']>>
  ): void {
    this.#watcher.report('tool_ran', name ?? tool.name)
  }

  override handleChainStart(chain: Serialized, ...[, , , , metadata = {}, , name]: unknown[]): void {
    const { thread_id: thread, langgraph_node: node } = metadata as Record<string, unknown>
    // A chain inside a node inherits the graph's `thread_id`, but gets its history as an argument and loads none. Only
    // a graph, or a chain outside any node, may load a thread. The parent run cannot tell these apart: a node has none
    // if its graph began outside the answer, and a graph may have one.
    const mayLoadThread = node === undefined || chain.id?.[0] === 'langgraph'
    if (thread !== undefined && mayLoadThread) this.#watcher.report('thread_continued', 'thread_id')
    if (name === 'RunnableWithMessageHistory') this.#watcher.report('thread_continued', 'sessionId')
  }

  override handleChainError(error: unknown, _runId: string, parentRunId?: string): void {
    // A LangGraph that has no `handleInterrupt` shows a pause in this way alone.
    if (/^(Graph|Node)Interrupt$/.test((error as Error | undefined)?.name ?? '')) this.handleInterrupt()
    // Inside a graph, an error is also how a step hands control to another.
    else if (parentRunId === undefined) this.handleLLMError()
  }

  override handleLLMError(): void {
    this.#watcher.report('failed')
  }

  override handleToolError(): void {
    this.handleLLMError()
  }

  override handleRetrieverError(): void {
    this.handleLLMError()
  }
}

/** Some models, such as `ChatAnthropic`, put their stop reason among the fields that they have no other place for. */
function stopOf(message: ChatGeneration['message'] | undefined): object {
  return Object.fromEntries(Object.entries(message?.additional_kwargs ?? {}).filter(([name]) => /reason$/i.test(name)))
}

/**
 * Every run gets its callbacks from this function. LangChain's own hook for it needs `enterWith`, which workerd lacks.
 */
function watch(Manager: typeof CallbackManager): void {
  const configure = Manager._configureSync
  Manager._configureSync = function (...given) {
    const configured = configure.apply(this, given)
    if (!watching.watcher) return configured
    const handler = new Handler(watching.watcher)
    const manager = configured ?? configure.call(this, [handler], ...(given.slice(1) as []))
    if (!manager?.handlers.some((it) => it instanceof Handler)) manager?.addHandler(handler)
    return manager
  }
}

/** `require` gives an app another copy of LangChain than `import` does. A bundle has no such copy to load. */
function requiredManager(): typeof CallbackManager | undefined {
  type Modules = { createRequire(from: string): (name: string) => { CallbackManager: typeof CallbackManager } }
  const { process } = globalThis as { process?: { getBuiltinModule?(name: string): Modules } }
  try {
    return process?.getBuiltinModule?.('node:module').createRequire(import.meta.url)(
      '@langchain/core/callbacks/manager',
    ).CallbackManager
  } catch {
    return undefined
  }
}

for (const Manager of new Set([CallbackManager, requiredManager() ?? CallbackManager])) watch(Manager)
