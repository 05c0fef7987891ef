#!/usr/bin/env node
import { parseArgs } from 'node:util'
import { loadSettings } from '../proxy/serve/load.ts'
import { CannotStart } from '../proxy/serve/messages.ts'
import { settingNames } from '../proxy/settings.ts'
import { REPORT_OPTIONS } from './report/options.ts'

const USAGE = `Usage: mayread serve [file]
       mayread report [options] [log...]

  -h, --help     Shows this text.
  -v, --version  Shows the version.

report reads decisions as JSON lines, from files or standard input, and says what the cache saved and why it missed.

  --html FILE    Also writes that as one page, with plots.
  --source ID    Lists who was given an answer from this document, at which version, and when.
  --person ID    Lists what this person was given.
  --tenant ID    Counts this tenant alone.
  --since TIME   From this day or time, such as 2027-01-31 or 2027-01-31T09:00Z. With no zone it is UTC.
  --until TIME   To the end of this day, or up to this time.
  --json         Prints for a program.

serve runs the answer cache as a proxy in front of a model or a RAG service. Its file has settings as NAME=value lines,
and the environment overrides them. They are described in node_modules/mayread/docs/deploy.md:

${settingNames('serve')
  .join(' ')
  .replace(/(.{1,76})(?: |$)/g, '  $1\n')}`

const FLAGS = { help: { type: 'boolean', short: 'h' }, version: { type: 'boolean', short: 'v' } } as const

async function main(): Promise<void> {
  const isReport = process.argv[2] === 'report'
  const { values, positionals } = readArguments(isReport)
  if (values.help) return console.log(USAGE.trimEnd())
  if (values.version) return console.log(require('mayread/package.json').version)
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
  if (major === 20 ? minor < 16 : major < 20) throw new CannotStart('it needs Node 20.16 or later')
  const [command, ...files] = positionals
  if (isReport) return (await import('./report/report.ts')).report(files, values)
  if (command !== 'serve' || files.length > 1) {
    throw new CannotStart('the command is: mayread serve [file], or mayread report [log...]. See --help')
  }
  const settings = loadSettings(files[0], process.env)
  await (await import('../proxy/serve/serve.ts')).serve(settings)
}

function readArguments(isReport: boolean) {
  try {
    const options = { ...FLAGS, ...REPORT_OPTIONS }
    return parseArgs({ options: isReport ? options : (FLAGS as typeof options), allowPositionals: true })
  } catch (error) {
    if (isReport) throw new CannotStart(`${(error as Error).message.split('. ')[0]}. See --help`)
    throw new CannotStart('the options are --help and --version. Settings come from a file or the environment')
  }
}

main().catch((error: unknown) => {
  const problems = error instanceof CannotStart ? error.problems : [String(error)]
  // A port that is open already would keep the process alive.
  process.stderr.write(problems.map((problem) => `mayread: ${problem}\n`).join(''), () => process.exit(1))
})
