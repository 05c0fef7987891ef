import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { buildCommand } from './command.js'
import { dropDiagnostics } from './diagnostics.js'
import { run, say, unlessDone } from './run.js'
import { CARGO_HOME, ensureRust } from './setup.js'

const GENERATED = 'www/harness/wasm/generated'
const RESTARTS = ['--experimental-reset-state-function']
/** At LLVM's own threshold for size, the gate's module is a sixth larger, and a hit about a twentieth faster. */
const INLINE_LESS = ['inline', 'inlinehint'].flatMap((kind) => ['-C', `llvm-args=--${kind}-threshold=10`])
/** Every user carries one of the first two, so they are built for size. The third needs SIMD, which comes with level 3. */
const MODULES = [
  { feature: 'core', folder: GENERATED, name: 'core', level: 's', rustc: [], glue: RESTARTS },
  { feature: 'gate', folder: GENERATED, name: 'mayread', level: 's', rustc: INLINE_LESS, glue: RESTARTS },
  { feature: 'similar', folder: 'www/adapters/similar/generated', name: 'similar', level: 3, rustc: [], glue: [] },
]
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
  await unlessDone(
    `${GENERATED}/.stamp`,
    ['src', 'Cargo.toml', 'Cargo.lock', '.cargo/config.toml', 'www/scripts/diagnostics.js', script],
    buildWasm,
  )
  await unlessDone(
    `${DIST}/.stamp`,
    ['www/harness', 'www/adapters', 'www/proxy', 'www/command', 'package.json', 'www/scripts/command.js', script],
    buildHarness,
  )
}

/** @returns {Promise<void>} */
async function buildWasm() {
  ensureRust()
  say('building the wasm modules')
  // Cargo skips link-time optimisation if it also builds the `rlib` that the tests need.
  const cargo = [
    'rustc',
    '--lib',
    '--crate-type',
    'cdylib',
    '--release',
    '--locked',
    '--quiet',
    '--no-default-features',
  ]
  const target = ['--target', 'wasm32-unknown-unknown', '--target-dir', '.target']
  // A module would otherwise hold the path of its builder's home.
  const flags = JSON.stringify([`--remap-path-prefix=${CARGO_HOME}=cargo`])
  const remap = ['--config', `target.wasm32-unknown-unknown.rustflags=${flags}`]
  for (const { feature, folder, name, level, rustc, glue } of MODULES) {
    const profile = ['--config', `profile.release.package.mayread.opt-level=${JSON.stringify(level)}`]
    run('cargo', [...cargo, '--features', feature, ...target, ...remap, ...profile, '--', ...rustc])
    const built = '.target/wasm32-unknown-unknown/release/mayread.wasm'
    run('wasm-bindgen', [
      built,
      '--target',
      'web',
      '--omit-default-module-path',
      ...glue,
      '--out-dir',
      folder,
      '--out-name',
      name,
    ])
    const wasm = `${folder}/${name}_bg.wasm`
    await dropDiagnostics(wasm)
    run('wasm-opt', [wasm, `-O${level}`, '--strip-debug', '--strip-producers', '-o', wasm])
    // It describes the raw exports, and would hide the module's own type.
    rmSync(`${wasm}.d.ts`)
  }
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
