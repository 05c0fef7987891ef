// Builds what a benchmark needs, and runs the one that the first argument names with the others.
import { buildPackage } from './package.js'
import { run } from './run.js'
import { ensurePackages, ensurePrograms, ensureVenv, REDIS } from './setup.js'

const NGINX = { commands: ['nginx'], check: ['-v'], apt: ['nginx-light'], brew: 'brew install nginx' }

const [name, ...args] = process.argv.slice(2)

await ensurePackages()
/** @type {(part: string) => boolean} */
const runs = (part) => name === 'index' && (args.length === 0 || args.includes(part))
if (runs('filter')) await ensurePackages('tests/bench/libraries')
if (name === 'matching/index' || args.includes('prompt')) await ensurePackages('tests/bench/matching/packages')
if (args.includes('litellm')) await ensureVenv('litellm')
if (runs('services') || runs('stress')) ensurePrograms([REDIS])
if (runs('serve')) ensurePrograms([NGINX])
if (runs('services')) await ensurePackages('tests/parts')
await buildPackage()
// The Node among the packages is now first on the PATH.
run('node', ['--expose-gc', `tests/bench/${name}.js`, ...args], { stdout: 1 })
