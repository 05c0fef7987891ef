import { gzipSync } from 'node:zlib'
import { bundle } from './workerd.js'

/** In bytes: the script and the wasm module of a Worker in `tests/bench/start`, each gzipped. */
export async function gzippedSizeOf(name, options) {
  const { outputFiles } = await bundle(new URL(`../bench/start/${name}.js`, import.meta.url), options)
  return outputFiles.reduce((sum, { contents }) => sum + gzipSync(contents).length, 0)
}
