import { existsSync, readFileSync, rmSync } from 'node:fs'
import { say, unlessDone } from './run.js'

const DIST = 'www/demo/dist'
/** Not in `DIST`, all of which is served. */
const STAMP = '.target/demo.stamp'
const INPUTS = ['www/demo', 'www/worker', 'www/harness/dist/default', 'www/scripts/demo.js', 'package-lock.json']

/**
 * The package holds its wasm as base64, which hides repeated bytes from gzip. As hex, the page downloads a tenth less.
 * @type {import('esbuild').Plugin}
 */
const wasmAsHex = {
  name: 'wasm-as-hex',
  setup(build) {
    /** @type {(call: string, base64: string) => string} */
    const asHex = (_, base64) =>
      `((hex) => new Uint8Array(hex.length / 2).map((_, at) => parseInt(hex.slice(2 * at, 2 * at + 2), 16)))("${Buffer.from(base64, 'base64').toString('hex')}")`
    build.onLoad({ filter: /harness.dist.default.*\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/__toBinary\("([^"]+)"\)/g, asHex),
    }))
  },
}

/**
 * Leaves the page that `npm start` serves as static files, if its sources changed. It needs the built package.
 * @returns {Promise<void>}
 */
export function buildDemo() {
  if (!existsSync(`${DIST}/index.html`)) rmSync(STAMP, { force: true })
  return unlessDone(STAMP, INPUTS, async () => {
    say(`building the demo into ${DIST}`)
    const { build } = await import('esbuild')
    rmSync(DIST, { recursive: true, force: true })
    await build({
      entryPoints: ['index.html', 'icon.svg', 'style.css', 'main.ts'].map((name) => `www/demo/${name}`),
      outdir: DIST,
      bundle: true,
      minify: true,
      // Not a module, which a browser would refuse to load from a file.
      format: 'iife',
      target: 'es2023',
      charset: 'utf8',
      loader: { '.html': 'copy', '.svg': 'copy', '.md': 'text' },
      plugins: [wasmAsHex],
      logLevel: 'warning',
    })
  })
}
