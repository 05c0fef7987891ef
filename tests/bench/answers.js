import { createGate } from 'mayread'
import { SHAPES, sized } from '../support/shapes.js'
import { startWorker } from '../support/workerd.js'
import { READER } from './fixture.js'
import { figure, interleave, printRatio, quantile } from './measure.js'
import { memories } from './memories.js'
import { STREAMED } from './streamed.js'

/** A streamed miss of 500 events, in the process and in workerd. */
export async function stream() {
  const onNode = await interleave(STREAMED)
  printRatio('a streamed miss on Node', onNode.gate, onNode.plain, 'the time')
  const worker = await startWorker(new URL('streamed-worker.js', import.meta.url))
  const remote = (kind) => async (count) => (await fetch(`${worker.url}/?kind=${kind}&count=${count}`)).text()
  const inWorkerd = await interleave({ plain: remote('plain'), gate: remote('gate') }).finally(worker.stop)
  printRatio('the same in workerd', inWorkerd.gate, inWorkerd.plain, 'the time')
}

/** A miss with each shape at 100 KB and at 1 MB. If the time is linear, the ratio is about 10. */
export async function shapes() {
  const gate = createGate({ authorize: (_, ids) => ids })
  let asked = 0
  async function time(name, type, body) {
    const origin = (_, { used }) => new Response(body, { headers: { 'content-type': type } }, used(['a']))
    const handle = gate.handler(origin, { identify: () => READER, tools: name.includes('tool') ? ['s'] : undefined })
    const times = []
    while (times.length < 7) {
      const start = performance.now()
      await (await handle(new Request(`https://rag.test/${asked++}`))).arrayBuffer()
      times.push(performance.now() - start)
    }
    return quantile(times, 0.5)
  }
  for (const [name, [type, make]] of Object.entries(SHAPES)) {
    const [large, small] = [await time(name, type, sized(make, 1e6)), await time(name, type, sized(make, 1e5))]
    console.log(`${name}: ${figure(large)} ms for 1 MB, ${figure(large / small)}× the time of 100 KB`)
  }
  console.log(`the module's memory has grown to ${figure(memories[0].buffer.byteLength / 1e6)} MB`)
}
