import { BaseChatModel } from '@langchain/core/language_models/chat_models'
import { AIMessage } from '@langchain/core/messages'

/** A scripted model for LangChain.js. It makes one search for every question, and repeats what that found. */
class Scripted extends BaseChatModel {
  _llmType() {
    return 'scripted'
  }

  bindTools() {
    return this
  }

  async _generate(messages) {
    const [last, id] = [messages.at(-1), crypto.randomUUID()]
    const call = { id, name: 'search_documents', args: { query: 'pay' } }
    const message = new AIMessage(last.type === 'tool' ? `${last.text} ${id}` : { content: '', tool_calls: [call] })
    return { generations: [{ text: message.text, message }] }
  }
}

export const chatModel = new Scripted({})
