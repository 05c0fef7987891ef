import { wordsOf } from './words.js'

export function gemini({ text, reasoning, calls, isCut }, newId) {
  const head = { modelVersion: 'gemini-test', responseId: newId('') }
  const usageMetadata = {
    promptTokenCount: 120,
    candidatesTokenCount: 25,
    thoughtsTokenCount: 5,
    totalTokenCount: 150,
    promptTokensDetails: [{ modality: 'TEXT', tokenCount: 120 }],
  }
  const finishReason = isCut ? 'MAX_TOKENS' : 'STOP'
  const thoughts = reasoning ? [{ text: reasoning, thought: true }] : []
  const asked = calls.map(({ name, input = {} }) => ({
    functionCall: { id: newId(''), name, args: input },
    thoughtSignature: 'c2lnbmVk',
  }))
  const reply = (parts, finishReason) => ({
    candidates: [{ content: { role: 'model', parts }, finishReason, index: 0 }],
    usageMetadata,
    ...head,
  })
  const pieces = [...thoughts, ...wordsOf(text).map((text) => ({ text })), ...asked]
  return {
    whole: reply([...thoughts, ...(text ? [{ text }] : []), ...asked], finishReason),
    events: pieces.map((part, at) => reply([part], at === pieces.length - 1 ? finishReason : undefined)),
  }
}
