import { HttpError } from './http.ts'
import type { Citation } from './knowledge/answer.ts'
import { messagesOf } from './knowledge/prompt.ts'
import { STAND_IN_URL, standInModel } from './knowledge/stand-in.ts'

/** A server that speaks OpenAI's chat completions API. */
export interface Model {
  url: URL
  name?: string | undefined
  apiKey?: string | undefined
  /** What reaches it, if the global `fetch` does not. */
  fetch?: typeof fetch
}

/** It writes the answers while no model is set. */
export const STAND_IN: Model = { url: new URL(STAND_IN_URL), fetch: standInModel }

interface Completion {
  choices?: { finish_reason?: unknown; message?: { content?: unknown } }[]
}

const TIMEOUT_MS = 60_000

/**
 * `modelFetch` is what `gate.modelFetch` gave for this asker and these passages.
 * Throws unless the model finished its answer, so that a failed or cut-off one is never cached.
 */
export async function askModel(
  modelFetch: typeof fetch,
  { url, name, apiKey }: Model,
  question: string,
  passages: Citation[],
): Promise<string> {
  const response = await modelFetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
    body: JSON.stringify({ model: name, messages: messagesOf(question, passages) }),
    // A redirect would take the passages and the key to another server.
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => fail('could not be reached in time'))
  if (!response.ok) await failWith(response)
  const completion: Completion | null = await response.json().catch(() => fail('did not send whole JSON'))
  const choice = completion?.choices?.[0]
  const text = choice?.message?.content
  if (choice?.finish_reason !== 'stop' || typeof text !== 'string' || text.trim() === '')
    fail('did not finish an answer')
  return text
}

/** The gate replies in the model's place if it stops a prompt. The client never sees the model's own error. */
async function failWith(response: Response): Promise<never> {
  const body: { error?: { type?: unknown } } | null = await response.json().catch(() => null)
  if (body?.error?.type === 'source_unreadable') throw new HttpError(403, 'You may not read a source of this answer.')
  fail(`answered with status ${response.status}`)
}

function fail(problem: string): never {
  throw new HttpError(502, `The model ${problem}.`)
}
