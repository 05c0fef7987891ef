import type { Writer } from '../../worker/knowledge/answer.ts'
import { INSTRUCTIONS, messagesOf, sourcesOf } from '../../worker/knowledge/prompt.ts'
import { STAND_IN_URL } from '../../worker/knowledge/stand-in.ts'
import type { World } from './world.ts'

/** The gate replied in the model's place. `code` is the reason that it gave. */
export class PromptRefused extends Error {
  readonly code: string

  constructor({ type, message }: { type: string; message: string }) {
    super(message)
    this.code = type
  }
}

/** Asks the page's model as an SDK would, through the `fetch` that `fetchFor` gives for the prompt's sources. */
export function createWriter(world: World, fetchFor: (sources: Set<string>) => typeof fetch): Writer {
  return async (question, passages) => {
    const instructions = `${INSTRUCTIONS} (Version ${world.revisions.promptVersion})`
    const response = await fetchFor(sourcesOf(passages))(STAND_IN_URL, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ model: 'stand-in', messages: messagesOf(question, passages, instructions) }),
    })
    const body = await response.json()
    if (!response.ok) throw new PromptRefused(body.error)
    return body.choices[0].message.content
  }
}
