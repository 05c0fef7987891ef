import { createGate } from 'mayread'
import { memoryIndex, similar } from 'mayread/similar'

/** Gives a function that asks a real gate. An answer is the number of the request that made it. */
export function asker(match) {
  const reader = { tenantId: 'company', principalId: 'reader' }
  const onError = (error) => console.error(error)
  const gate = createGate({
    authorize: (_, ids) => ids,
    ttlSeconds: 86_400,
    timeoutMs: 60_000,
    limits: { memoryBytes: 2 ** 30 },
    onError,
  })
  const ask = gate.wrap('ask', async (_, { filter, env }) => (await filter(['document'])) && env, { match })
  return (question, number) => ask(reader, question, { env: number })
}

/** Each hit, as the item that was asked and the one whose answer it got. */
async function replay(items, match) {
  const [ask, hits] = [asker(match), []]
  for (const [number, item] of items.entries()) {
    const { hit, value } = await ask(item.question, number)
    if (hit) hits.push([item, items[value]])
  }
  return hits
}

export async function throughGate(items, models) {
  const [spent, known] = [{ embed: 0, confirm: 0, confirms: 0 }, new Map()]
  async function timed(name, work) {
    const start = performance.now()
    return work().finally(() => (spent[name] += performance.now() - start))
  }
  const match = similar({
    embed: (text) => timed('embed', async () => known.set(text, await models.embed(text)).get(text)),
    confirm: (...pair) => timed('confirm', () => ++spent.confirms && models.confirm(...pair)),
    index: memoryIndex({ maxBytes: 2 ** 28 }),
  })
  const start = performance.now()
  const hits = await replay(items, match)
  const each = (total) => Number((total / items.length).toFixed(2))
  const cost = {
    'embed, ms': each(spent.embed),
    'calls to confirm': each(spent.confirms),
    'confirm, ms': each(spent.confirm),
    'the gate, ms': each(performance.now() - start - spent.embed - spent.confirm),
  }
  const vectors = []
  for (const { question } of items) vectors.push(known.get(question) ?? (await models.embed(question)))
  return { exact: await replay(items, 'exact'), wording: await replay(items, 'wording'), similar: hits, cost, vectors }
}

/** A plain semantic cache: the nearest stored question hits if it is near enough, and a miss is stored. */
export function byCosine(items, vectors, threshold) {
  const [stored, hits] = [[], []]
  for (const [number, vector] of vectors.entries()) {
    let [best, nearest] = [threshold, -1]
    for (const other of stored) {
      const cosine = dot(vector, vectors[other])
      if (cosine >= best) [best, nearest] = [cosine, other]
    }
    if (nearest < 0) stored.push(number)
    else hits.push([items[number], items[nearest]])
  }
  return hits
}

export function dot(one, other) {
  let sum = 0
  for (let n = 0; n < one.length; n++) sum += one[n] * other[n]
  return sum
}
