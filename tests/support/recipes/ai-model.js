import { simulateReadableStream } from 'ai'

/**
 * A scripted model for the AI SDK. It searches, and then repeats all that it was shown, with an id that shows a replay.
 * Asked to be brief, it quotes nothing.
 */
export const model = {
  specificationVersion: 'v4',
  provider: 'scripted',
  modelId: 'echo',
  supportedUrls: {},
  doStream({ prompt }) {
    const id = crypto.randomUUID()
    const question = prompt.findLast(({ role }) => role === 'user').content[0].text
    const searches = prompt.at(-1).role === 'user'
    const delta = question.includes('Be brief') ? 'Found it.' : JSON.stringify({ prompt, id })
    const said = searches
      ? [{ type: 'tool-call', toolCallId: id, toolName: 'searchDocuments', input: JSON.stringify({ query: question }) }]
      : ['text-start', 'text-delta', 'text-end'].map((type) => ({ type, id: '1', delta }))
    const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
    const finish = { type: 'finish', finishReason: { unified: searches ? 'tool-calls' : 'stop' }, usage }
    return { stream: simulateReadableStream({ chunks: [...said, finish], initialDelayInMs: 20 }) }
  },
}
