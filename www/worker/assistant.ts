import { createGate, type HandlerContext, type Identify } from 'mayread'
import { HttpError, MAX_BODY_BYTES, readJsonObject, requirePost, toProblem } from './http.ts'
import { answerQuestion, type Writer } from './knowledge/answer.ts'
import type { Knowledge } from './knowledge/index.ts'
import { sourcesOf } from './knowledge/prompt.ts'
import { askModel, type Model } from './model.ts'

export type Handler = (request: Request, env: unknown, ctx: unknown) => Promise<Response>

const MAX_QUESTION_LENGTH = 2_000

/**
 * Serves `POST /ask` behind the gate, which caches at two levels. A hit in `gate.handler` skips the search and the model.
 * After a miss there, a hit in `gate.modelFetch` still skips the model. Make it once: the gate holds the cache.
 */
export function createAssistant({ library, grants }: Knowledge, identify: Identify, model: Model): Handler {
  const gate = createGate({
    authorize: (principal, ids) => grants.readable(principal, ids),
    catalog: (_, ids) => library.catalog(ids),
    revisions: ({ tenantId }) => ({ corpusRevision: `${library.revision(tenantId)}` }),
    limits: { requestBytes: MAX_BODY_BYTES },
    // A decision holds no question or answer text, and as JSON no id can forge a line of the log.
    onDecision: ({ timings, ...decision }) => console.log(JSON.stringify(decision)),
  })

  async function origin(request: Request, context: HandlerContext): Promise<Response> {
    const question = await readQuestion(request)
    const write: Writer = (_, passages) => {
      const modelFetch = gate.modelFetch(context.principal, { sources: sourcesOf(passages), fetch: model.fetch })
      return askModel(modelFetch, model, question, passages)
    }
    return Response.json(await answerQuestion(question, context, library, write))
  }

  const ask = gate.handler((request, context) => origin(request, context).catch(toProblem), {
    identify,
    match: 'wording',
  })

  return async (request, env, ctx) => {
    if (new URL(request.url).pathname !== '/ask') throw new HttpError(404, 'There is no such route.')
    requirePost(request)
    return ask(request, env, ctx)
  }
}

async function readQuestion(request: Request): Promise<string> {
  const { question } = await readJsonObject(request)
  if (typeof question !== 'string' || question.trim() === '' || [...question].length > MAX_QUESTION_LENGTH) {
    throw new HttpError(400, `"question" must be a string of 1 to ${MAX_QUESTION_LENGTH} characters, and not blank.`)
  }
  return question
}
