import { globSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from './root.js'

const INSTALLED = join(ROOT, 'tests/parts/node_modules')

/** Each has a package for every platform, of which npm installs one. */
const PROGRAMS = {
  bun: '@oven/bun-*/bin/bun',
  cerbos: '@cerbos/cerbos-*/cerbos-*',
  deno: '@deno/*/deno',
  node20: 'node-*/bin/node',
}

/** The environment for these programs: no telemetry, crash reports or update checks. */
export const QUIET = {
  ...process.env,
  DO_NOT_TRACK: '1',
  BUN_ENABLE_CRASH_REPORTING: '0',
  CERBOS_NO_TELEMETRY: '1',
  DENO_NO_UPDATE_CHECK: '1',
  LANGSMITH_TRACING: 'false',
  NEXT_TELEMETRY_DISABLED: '1',
  NO_COLOR: '1',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_SEND_METRICS: 'false',
}

/** The path of a program from `tests/parts`. */
export function part(name) {
  const [path] = globSync(PROGRAMS[name], { cwd: INSTALLED })
  if (path) return join(INSTALLED, path)
  throw new Error(`no ${name} for ${process.platform} on ${process.arch}. To install it: npm ci --prefix tests/parts`)
}

/** The path of a program in one of the Python environments that `npm test` makes. */
export const inVenv = (name, program) => join(ROOT, '.target/venv', name, 'bin', program)
