#!/usr/bin/env node
import { parseArgs } from 'node:util'
import { settingNames } from '../settings.ts'
import { loadSettings } from './load.ts'
import { CannotStart } from './messages.ts'

const USAGE = `Usage: mayread serve [file]

Runs the answer cache as a proxy in front of a RAG service.

  file           Settings, as NAME=value lines. The environment overrides them.
  -h, --help     Shows this text.
  -v, --version  Shows the version.

The settings are described in node_modules/mayread/docs/deploy.md:

${settingNames('serve')
  .join(' ')
  .replace(/(.{1,76})(?: |$)/g, '  $1\n')}`

async function main(): Promise<void> {
  const { values, positionals } = readArguments()
  if (values.help) return console.log(USAGE.trimEnd())
  if (values.version) return console.log(require('mayread/package.json').version)
  const [command, file, ...more] = positionals
  if (command !== 'serve' || more.length > 0) throw new CannotStart('the command is: mayread serve [file]. See --help')
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
  if (major === 20 ? minor < 16 : major < 20) throw new CannotStart('it needs Node 20.16 or later')
  const settings = loadSettings(file, process.env)
  const { serve } = await import('./serve.ts')
  await serve(settings)
}

function readArguments() {
  try {
    const options = { help: { type: 'boolean', short: 'h' }, version: { type: 'boolean', short: 'v' } } as const
    return parseArgs({ options, allowPositionals: true })
  } catch {
    throw new CannotStart('the options are --help and --version. Settings come from a file or the environment')
  }
}

main().catch((error: unknown) => {
  const problems = error instanceof CannotStart ? error.problems : [String(error)]
  // A port that is open already would keep the process alive.
  process.stderr.write(problems.map((problem) => `mayread: ${problem}\n`).join(''), () => process.exit(1))
})
