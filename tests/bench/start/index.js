import { strictEqual } from 'node:assert'
import { execFileSync } from 'node:child_process'
import { gzippedSizeOf } from '../../support/sizes.js'
import { startWorker } from '../../support/workerd.js'
import { figure, quantile } from '../measure.js'

const RUNS = 15

/**
 * What a request takes more than an idle one, if it starts the package, stores an answer and has it released.
 * workerd has read the bundle and validated the wasm before any request.
 */
async function inWorkerd(part) {
  const worker = await startWorker(new URL('worker.js', import.meta.url))
  const time = async (path, expected) => {
    const start = performance.now()
    strictEqual(await (await fetch(worker.url + path)).text(), expected)
    return performance.now() - start
  }
  try {
    const idle = []
    for (let n = 0; n < 20; n++) idle.push(await time('/', 'idle'))
    return (await time(`/${part}`, 'released')) - quantile(idle, 0.5)
  } finally {
    await worker.stop()
  }
}

/** With finding, reading and compiling the package's files. */
function inNode(part) {
  const script = `
    await import('../fixture.js')
    const start = performance.now()
    if (await (await import('./${part}.js')).decide() === 'released') console.log(performance.now() - start)`
  const options = { cwd: import.meta.dirname, encoding: 'utf8' }
  return Number.parseFloat(execFileSync(process.execPath, ['--input-type=module', '-e', script], options))
}

export async function start() {
  for (const [label, name] of [
    ['a Worker with createGate and bearer', 'size-worker'],
    ['mayread/core', 'size-core'],
  ]) {
    const [plain, minified] = [await gzippedSizeOf(name), await gzippedSizeOf(name, { minify: true })]
    console.log(`${label}: ${figure(plain / 1000)} KB gzipped, ${figure(minified / 1000)} KB if minified`)
  }
  for (const [name, measure] of Object.entries({ workerd: inWorkerd, Node: inNode })) {
    for (const part of ['core', 'gate']) {
      const times = []
      for (let n = 0; n < RUNS; n++) times.push(await measure(part))
      const median = quantile(times, 0.5)
      console.log(`starting, storing and releasing with the ${part}, in a new ${name}: ${figure(median)} ms`)
    }
  }
}
