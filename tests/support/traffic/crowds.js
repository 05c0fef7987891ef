import { createGate } from 'mayread'
import { ann, mapStore, SECRET, streamOf } from '../plain.js'

const KB = 1000
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)))
const letters = (length) => new Uint8Array(length).fill(120)
const forever = () => new Promise(() => {})

/** A body of this length that then stays open. */
function open(length) {
  let left = length
  function pull(controller) {
    left -= 10 * KB
    return left < 0 ? forever() : controller.enqueue(letters(10 * KB))
  }
  return new ReadableStream({ pull }, { highWaterMark: 0 })
}

async function readUpTo(length, response) {
  const reader = response.body.getReader()
  for (let read = 0; read < length; ) read += (await reader.read()).value.length
  return reader
}

/** Each leaves a crowd of requests open, and gives what keeps them so. */
const CROWDS = {
  streams: (send) => times(200, async (n) => readUpTo(300 * KB, await send(n, () => open(300 * KB)))),
  stalled: (send) => times(200, (n) => send(n, () => open(300 * KB))),
  outgrown: (send) => times(200, async (n) => readUpTo(1100 * KB, await send(n, () => open(1100 * KB)))),
  async hits(send) {
    await (await send(0, () => letters(1000 * KB))).arrayBuffer()
    const responses = []
    while (responses.length < 200) responses.push(await send(0, forever))
    return responses
  },
  async refused(send) {
    const person = (n) => ({ ...ann, principalId: `${n}` })
    for (const n of [0, 1]) await (await send(0, () => streamOf(letters(1000 * KB)), person(n))).arrayBuffer()
    // Each gets to the origin, which never answers.
    return times(60, (n) => new Promise((resolve) => send(0, () => resolve() ?? forever(), person(2 + n))))
  },
}

/** `/NAME` gathers that crowd inside one request, as a socket's buffers would take bodies of this size off the gate. */
export function createCrowds() {
  const kept = []
  const gate = createGate({
    authorize: ({ principalId }, ids) => ids.filter((id) => id === principalId),
    ...{ share: 'tenant', store: mapStore(), secret: SECRET, timeoutMs: 60_000, limits: { waitMs: 0 } },
  })
  async function origin(_, { principal, filter, env }) {
    await filter([principal.principalId])
    return new Response(await env.body())
  }
  const handle = gate.handler(origin, { identify: (_, { env }) => env.who })

  return async ({ url }) => {
    const send = (n, body, who = ann) => handle(new Request(`${url}/${n}`), { body, who })
    kept.push(await CROWDS[new URL(url).pathname.slice(1)](send))
    // In workerd, what a request has started ends with it.
    const ping = (controller) =>
      new Promise((resolve) => setTimeout(resolve, 500)).then(() => controller.enqueue(letters(1)))
    return new Response(new ReadableStream({ pull: ping }))
  }
}
