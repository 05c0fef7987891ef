// Takes the place of `mayread` in a recipe, so that one build runs with no cache, as it is written, or with sharing.
import { createGate as createRealGate } from 'mayread'

export function createGate(options) {
  const { CACHE, SHARE = 'tenant' } = process.env
  const onDecision = (decision) => console.error(JSON.stringify(decision))
  if (CACHE !== 'none') return createRealGate({ onDecision, ...options, ...(CACHE === 'shared' && { share: SHARE }) })

  const contextOf = (principal, { signal }) => ({
    principal,
    signal,
    used() {},
    async filter(ids) {
      const readable = await options.authorize(principal, ids)
      return ids.filter((id) => readable.some((it) => it.id === id))
    },
  })
  const calling = (field) => (_, compute) => async (principal, input, call) => ({
    [field]: await compute(input, contextOf(principal, call)),
  })
  return { wrap: calling('value'), stream: calling('chunks'), modelFetch: () => fetch, purge() {} }
}
