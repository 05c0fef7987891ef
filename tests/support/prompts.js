import { provider } from './provider/index.js'

/**
 * Gives a function that sends a prompt through `modelFetch` in a random history. It gives `{ reply, hit, wasSent }`, or no
 * reply for a refusal. The model's reply says all about the call that made it.
 */
export const prompter = (gate, model, secret) =>
  async function send(reader, prompt, options) {
    const made = { prompt, asker: reader, share: options?.share, secret }
    // A reply is as old as the call that made it. A purge or a jump of the clock may have come since this prompt was sent.
    const { fetch, requests } = provider(() => ({
      text: JSON.stringify({ ...made, number: ++model.begun, at: model.now }),
    }))
    const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: prompt }] })
    const response = await gate.modelFetch(reader, { fetch, ...options })('https://api.test/v1/chat/completions', {
      method: 'POST',
      body,
    })
    const { choices } = await response.json()
    const wasSent = requests.length > 0
    return { reply: choices && JSON.parse(choices[0].message.content), hit: Boolean(choices) && !wasSent, wasSent }
  }
