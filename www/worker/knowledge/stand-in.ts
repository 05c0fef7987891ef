import { type Citation, quotePassages } from './answer.ts'
import type { Message } from './prompt.ts'

/** The gate knows the API by this path. No request goes to the host, whose name is reserved and never resolves. */
export const STAND_IN_URL = 'https://stand-in.invalid/v1/chat/completions'

/** Stands where a model would. It is a `fetch` that quotes the prompt's passages, in OpenAI's chat completions format. */
export async function standInModel(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const { messages }: { messages: Message[] } = await new Request(input, init).json()
  const prompt: { question: string; passages: Citation[] } = JSON.parse(messages.at(-1)?.content ?? '')
  const message = { role: 'assistant', content: quotePassages(prompt.question, prompt.passages) }
  return Response.json({
    object: 'chat.completion',
    model: 'stand-in',
    choices: [{ index: 0, message, finish_reason: 'stop' }],
  })
}
