import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { addToPath, output, run, say, stop, unlessDone } from './run.js'

export const CARGO_HOME = process.env.CARGO_HOME || join(homedir(), '.cargo')
const WASM_TARGET = 'wasm32-unknown-unknown'
/** Outside the checkout, so that a second clone does not build the tools again. */
const TOOLS = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'mayread')

/**
 * Installs the npm packages of a folder, unless they match its lockfile.
 * @param {string} [folder]
 * @returns {Promise<void>}
 */
export function ensurePackages(folder = '.') {
  return unlessDone(join(folder, 'node_modules/.mayread-stamp'), [join(folder, 'package-lock.json')], () => {
    say(`installing the npm packages of ${join(folder, 'package.json')}`)
    run('npm', ['ci', '--include=dev', '--loglevel=error'], { cwd: folder, env: { MAYREAD_SKIP_PREPARE: '1' } })
  })
}

/**
 * Makes a Python environment in `.target/venv`, with the packages that `tests/python` lists under that name.
 * @param {string} name
 * @returns {Promise<void>}
 */
export function ensureVenv(name) {
  const [folder, list] = [`.target/venv/${name}`, `tests/python/${name}.txt`]
  return unlessDone(`${folder}/.stamp`, [list], () => {
    say(`installing the Python packages of ${list}`)
    run('python3', ['-m', 'venv', '--clear', folder])
    run(`${folder}/bin/pip`, ['install', '--quiet', '--no-compile', '--disable-pip-version-check', '-r', list])
  })
}

/**
 * A program, the commands that it may go by, the arguments that show it to work, and what installs it.
 * @typedef {{ commands: string[], check?: string[], apt: string[], brew: string }} Program
 */

/**
 * Installs what is missing as root on Debian or Ubuntu, and otherwise stops with the command to run.
 * @param {Program[]} programs
 */
export function ensurePrograms(programs) {
  const missing = programs.filter(({ commands, check = ['--version'] }) =>
    commands.every((it) => output(it, check) === undefined),
  )
  if (missing.length === 0) return
  const names = missing.map(({ commands }) => commands[0]).join(', ')
  const packages = missing.flatMap(({ apt }) => apt)
  if (process.platform === 'darwin') stop(`missing: ${names}. Run:\n  ${missing.map(({ brew }) => brew).join(' && ')}`)
  if (!existsSync('/etc/debian_version')) stop(`missing: ${names}. Install what Debian calls: ${packages.join(' ')}`)
  if (process.getuid?.() !== 0) {
    stop(`missing: ${names}. Run:\n  sudo apt-get update && sudo apt-get install -y ${packages.join(' ')}`)
  }
  say(`installing ${packages.join(', ')}`)
  const env = { DEBIAN_FRONTEND: 'noninteractive' }
  run('apt-get', ['update', '-qq'], { env })
  run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...packages], { env })
}

/** @type {Program} */
export const LINKER = { commands: ['cc'], apt: ['build-essential'], brew: 'xcode-select --install' }
/** @type {Program} */
export const REDIS = { commands: ['redis-server'], apt: ['redis-server'], brew: 'brew install redis' }

/** Makes sure of a toolchain that builds wasm, and of the `wasm-bindgen` that matches the crate. */
export function ensureRust() {
  process.env.PATH += `:${join(CARGO_HOME, 'bin')}`
  if (output('rustup', ['--version']) === undefined) stop('rustup is missing. Get it from https://rustup.rs')
  ensurePrograms([LINKER])
  if (output('cargo', ['--version']) === undefined) {
    say('installing the stable Rust toolchain')
    run('rustup', ['default', 'stable'])
  }
  if (!output('rustup', ['target', 'list', '--installed'])?.includes(WASM_TARGET)) {
    say(`adding the ${WASM_TARGET} target`)
    run('rustup', ['target', 'add', WASM_TARGET])
  }
  const [, version] = readFileSync('Cargo.lock', 'utf8').match(/name = "wasm-bindgen"\s+version = "(.+)"/) ?? []
  ensureCargoTool('wasm-bindgen-cli', version ?? stop('Cargo.lock does not list wasm-bindgen'), 'wasm-bindgen')
}

/**
 * @param {string} component
 * @param {string} subcommand
 */
export function ensureRustComponent(component, subcommand) {
  if (output('cargo', [subcommand, '--version']) !== undefined) return
  say(`adding ${component}`)
  run('rustup', ['component', 'add', component])
}

/**
 * Builds a tool from its crate, once for each user, and puts it on the PATH.
 * @param {string} crate
 * @param {string} version
 * @param {string} command
 */
export function ensureCargoTool(crate, version, command) {
  const folder = join(TOOLS, `${crate}-${version}`)
  if (!existsSync(join(folder, 'bin', command))) {
    say(`building ${crate} ${version} into ${folder} (a few minutes, once)`)
    // Without optimisation a tool builds several times faster, and is fast enough.
    const quick = ['--debug', '--config', 'profile.dev.debug=false']
    const install = ['install', crate, '--version', version, '--root', folder, '--quiet', ...quick]
    // The newest dependencies may need a newer Rust than this one, and a registry may lack the locked ones.
    if (output('cargo', [...install, '--locked'], { cwd: homedir() }) === undefined) {
      say(`${crate} did not build from its lockfile; trying the newest versions of its dependencies`)
      run('cargo', install, { cwd: homedir() })
    }
  }
  addToPath(join(folder, 'bin'))
}
