import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('../..', import.meta.url))

process.chdir(root)
addToPath(join(root, 'node_modules', '.bin'))
Object.assign(process.env, {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
})

/**
 * Progress goes to standard error, as `npm pack --json` shares standard output with these scripts.
 * @param {string} message
 */
export function say(message) {
  console.error(`mayread: ${message}`)
  // npm sets this while it builds a git dependency, and shows none of that build's output.
  if (!process.env._PACOTE_NO_PREPARE_) return
  try {
    writeFileSync('/dev/tty', `\rmayread: ${message}\n`, { flag: 'r+' })
  } catch {
    // There is no terminal, and so nobody is watching.
  }
}

/**
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  say(message)
  process.exit(1)
}

/**
 * Runs a command, and ends this process if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {{ cwd?: string, env?: Record<string, string>, stdout?: 1 | 2 }} [options]
 */
export function run(command, args, { cwd = root, env = {}, stdout = 2 } = {}) {
  const { status, error } = spawnSync(command, args, { cwd, env: { ...process.env, ...env }, stdio: [0, stdout, 2] })
  if (status !== 0) stop(`\`${[command, ...args].join(' ')}\` failed${error ? `: ${error.message}` : ''}`)
}

/**
 * What a command prints, or `undefined` if it is missing or fails.
 * @param {string} command
 * @param {string[]} args
 * @param {{ cwd?: string }} [options]
 * @returns {string | undefined}
 */
export function output(command, args, { cwd = root } = {}) {
  const { status, stdout } = spawnSync(command, args, { cwd, encoding: 'utf8' })
  return status === 0 ? stdout : undefined
}

/** @param {string} folder */
export function addToPath(folder) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`
}

/**
 * Does `work` unless `stamp` shows that it was done for the same `inputs`, which are files or folders.
 * @param {string} stamp
 * @param {string[]} inputs
 * @param {() => unknown} work
 * @returns {Promise<void>}
 */
export async function unlessDone(stamp, inputs, work) {
  const hash = createHash('sha256')
  for (const file of inputs.flatMap(filesIn)) hash.update(file).update(readFileSync(file))
  const digest = hash.digest('hex')
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return
  await work()
  mkdirSync(dirname(stamp), { recursive: true })
  writeFileSync(stamp, digest)
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesIn(path) {
  if (!statSync(path).isDirectory()) return [path]
  const names = readdirSync(path).filter((name) => name !== 'dist' && !name.startsWith('.'))
  return names.sort().flatMap((name) => filesIn(join(path, name)))
}
