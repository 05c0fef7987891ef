// The real SDKs, pointed at the scripted model.
import { createOpenAI } from '@ai-sdk/openai'

export const modelWith = (fetch) => createOpenAI({ fetch, apiKey: 'k', baseURL: process.env.MODEL_URL }).chat('week')
