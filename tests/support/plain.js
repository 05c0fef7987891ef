// Helpers that need no test runner, and so also serve in a worker.

export const SECRET = 'a secret for tests, 32 characters or more'
export const ann = { tenantId: 'acme', principalId: 'ann' }
export const bob = { tenantId: 'acme', principalId: 'bob' }
export const cat = { tenantId: 'acme', principalId: 'cat' }

/** A store in a `Map`, which counts its calls and has its methods replaced to fail. */
export function mapStore() {
  const store = {
    map: new Map(),
    gets: 0,
    sets: [],
    async get(keys) {
      store.gets++
      return keys.map((key) => store.map.get(key))
    },
    async set(key, value, ttlSeconds) {
      store.sets.push({ key, ttlSeconds })
      store.map.set(key, value)
    },
  }
  return store
}

export function streamOf(...chunks) {
  return new ReadableStream({
    pull: (controller) => (chunks.length > 0 ? controller.enqueue(chunks.shift()) : controller.close()),
  })
}
