import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { buildCommand } from './command.js'
import { run, say, unlessDone } from './run.js'
import { CARGO_HOME, ensureRust } from './setup.js'

const GENERATED = 'www/harness/wasm/generated'
const WASM = `${GENERATED}/mayread_bg.wasm`
const DIST = 'www/harness/dist'
/** The package is made here and then moved, so that a failed build leaves no half of one. */
const STAGE = '.target/package'
/** esbuild adds these in case a chunk has side effects. A user's bundler drops them, and warns of each. */
const BARE_IMPORT = /^import "\.\/chunk-\w+\.js";\n/gm

/**
 * Builds the wasm module and the npm package, if their sources changed.
 * @returns {Promise<void>}
 */
export async function buildPackage() {
  const script = 'www/scripts/package.js'
  await unlessDone(`${GENERATED}/.stamp`, ['src', 'Cargo.toml', 'Cargo.lock', '.cargo/config.toml', script], buildWasm)
  await unlessDone(
    `${DIST}/.stamp`,
    ['www/harness', 'www/adapters', 'www/proxy', 'package.json', 'www/scripts/command.js', script],
    buildHarness,
  )
}

function buildWasm() {
  ensureRust()
  say('building the wasm module')
  const target = ['--target', 'wasm32-unknown-unknown', '--target-dir', '.target']
  // The module would otherwise hold the path of its builder's home.
  const flags = JSON.stringify([`--remap-path-prefix=${CARGO_HOME}=cargo`])
  const remap = ['--config', `target.wasm32-unknown-unknown.rustflags=${flags}`]
  // Cargo skips link-time optimisation if it also builds the `rlib` that the tests need.
  run('cargo', ['rustc', '--lib', '--crate-type', 'cdylib', '--release', '--locked', '--quiet', ...target, ...remap])
  const built = '.target/wasm32-unknown-unknown/release/mayread.wasm'
  const glue = ['--target', 'web', '--omit-default-module-path', '--experimental-reset-state-function']
  run('wasm-bindgen', [built, ...glue, '--out-dir', GENERATED])
  run('wasm-opt', [WASM, '-Os', '--strip-debug', '--strip-producers', '-o', WASM])
  // It describes the raw exports, and would hide the module's own type.
  rmSync(`${WASM}.d.ts`)
}

/** @returns {Promise<void>} */
async function buildHarness() {
  say('building the package')
  const { build } = await import('esbuild')
  const { exports, imports } = JSON.parse(readFileSync('package.json', 'utf8'))
  // The path of an entry's types mirrors that of its source.
  const sources = Object.values({ ...exports, ...imports }).flatMap(
    ({ types }) => types?.replace(`./${DIST}/types`, 'www') ?? [],
  )
  rmSync(STAGE, { recursive: true, force: true })
  for (const [condition, loader] of /** @type {const} */ ([
    ['workerd', 'copy'],
    ['default', 'binary'],
  ])) {
    const { outputFiles } = await build({
      entryPoints: sources.map((path) => path.replace('.d.ts', '.ts')),
      entryNames: '[name]',
      outdir: `${STAGE}/${condition}`,
      bundle: true,
      splitting: true,
      packages: 'external',
      format: 'esm',
      target: 'es2023',
      loader: { '.wasm': loader },
      assetNames: '[name]',
      logLevel: 'warning',
      write: false,
    })
    mkdirSync(`${STAGE}/${condition}`, { recursive: true })
    for (const { path, contents, text } of outputFiles) {
      writeFileSync(path, path.endsWith('.js') ? text.replace(BARE_IMPORT, '') : contents)
    }
  }
  await buildCommand(`${STAGE}/serve`)
  run('tsc', ['--project', 'www/harness', '--noEmit', 'false', '--outDir', `${STAGE}/types`])
  // The public types name the rules' own. The loader's types, which follow those, would need the DOM's.
  const [types = ''] = readFileSync(`${GENERATED}/mayread.d.ts`, 'utf8').split('export type InitInput')
  mkdirSync(`${STAGE}/types/harness/wasm/generated`, { recursive: true })
  writeFileSync(`${STAGE}/types/harness/wasm/generated/mayread.d.ts`, types)
  rmSync(DIST, { recursive: true, force: true })
  renameSync(STAGE, DIST)
}
