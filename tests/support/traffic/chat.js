import { DefaultChatTransport, generateId, readUIMessageStream } from 'ai'

/** Sends turns, as texts or messages, with random ids as `useChat` does, and gives the assistant's message. */
export async function chat(api, token, turns, trigger = 'submit-message') {
  const transport = new DefaultChatTransport({ api, headers: { authorization: `Bearer ${token}` } })
  const messages = turns.map((turn, n) => ({
    id: generateId(),
    role: n % 2 ? 'assistant' : 'user',
    parts: turn.parts ?? [{ type: 'text', text: turn }],
  }))
  const stream = await transport.sendMessages({ chatId: generateId(), messages, trigger })
  return (await Array.fromAsync(readUIMessageStream({ stream, terminateOnError: true }))).at(-1)
}
