import { execFile } from 'node:child_process'
import { mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { QUIET } from './parts.js'
import { ROOT } from './root.js'

export { ROOT }

export const MANIFEST = JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8'))

/** Each subpath as a user imports it. */
export const SUBPATHS = Object.keys(MANIFEST.exports)
  .filter((path) => path !== './package.json')
  .map((path) => MANIFEST.name + path.slice(1))

/** The path of a tool among the checkout's packages. */
export const tool = (name) => join(ROOT, 'node_modules/.bin', name)

/** Gives what a command prints. If it fails, the error holds all that it printed. */
export function execute(command, args, { cwd = ROOT, env } = {}) {
  return new Promise((resolve, reject) => {
    execFile(command, args, { cwd, env: { ...QUIET, ...env } }, (error, stdout, stderr) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve({ stdout, stderr }),
    )
  })
}

/** A project with the packed tarball installed, by default outside the checkout. */
export async function createConsumer(parent = tmpdir()) {
  const folder = await realpath(await mkdtemp(join(parent, 'mayread-consumer-')))
  const run = (command, args, env) => execute(command, args, { cwd: folder, env })
  const write = (name, value) =>
    writeFile(join(folder, name), typeof value === 'string' ? value : JSON.stringify(value))

  // The package is built already, and other tests are running it.
  await execute('npm', ['pack', '--pack-destination', folder], { env: { MAYREAD_SKIP_PREPARE: '1' } })
  const tarball = join(folder, `${MANIFEST.name}-${MANIFEST.version}.tgz`)
  await write('package.json', { private: true, type: 'module' })
  // With a shell that always fails, any script fails the install, and without a script nothing can call Rust.
  await run('npm', ['install', tarball, '--prefer-offline', '--script-shell=false'], {
    MAYREAD_SKIP_PREPARE: '',
  })

  return {
    folder,
    tarball,
    run,
    write,
    read: (name) => readFile(join(folder, name), 'utf8'),
    remove: () => rm(folder, { recursive: true, force: true }),
  }
}
