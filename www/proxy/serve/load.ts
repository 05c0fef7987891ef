import { isUtf8 } from 'node:buffer'
import { readFileSync } from 'node:fs'
import util from 'node:util'
import { type Env, isEmpty, tidy } from '../env.ts'
import { readSettings, type Settings } from '../settings.ts'
import { CannotStart, codeOf } from './messages.ts'

/** One entry, which may span lines inside its quotes, or else any one line. */
const ENTRY_OR_LINE =
  /^[^\S\n]*(?:export[^\S\n]+)?([\w.-]+)[^\S\n]*=[^\S\n]*("[^"]*"|'[^']*'|`[^`]*`|(?![\s"'`])[^#\n]*?|)(?:[^\S\n]+#.*|[^\S\n]*)$|^.+$/gm

/** Reads the file, if there is one, and then the environment. Throws `CannotStart` with all that is wrong. */
export function loadSettings(file: string | undefined, environment: Env): Settings {
  const { values, problems } = file === undefined ? { values: {}, problems: [] } : parse(readText(file))
  const overrides = Object.entries(environment).filter(([, value]) => !isEmpty(tidy(value)))
  const read = readSettings({ ...values, ...Object.fromEntries(overrides) }, 'serve', Object.keys(values))
  if ('problems' in read) problems.push(...read.problems)
  if ('problems' in read || problems.length > 0) throw new CannotStart(...problems)
  return read.settings
}

function readText(file: string): string {
  let bytes: Buffer
  try {
    bytes = readFileSync(file)
  } catch (error) {
    throw new CannotStart(`the settings file ${JSON.stringify(file)} cannot be read (${codeOf(error)})`)
  }
  if (!isUtf8(bytes) || bytes.includes(0)) throw new CannotStart('the settings file is not in UTF-8. Save it as UTF-8')
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n')
}

/** `parseEnv` gets one entry at a time, as it would skip a line that it cannot read, or cut a value short at a `#`. */
function parse(text: string): { values: Env; problems: string[] } {
  const values: Env = {}
  const problems: string[] = []
  for (const { 0: whole, 1: name, 2: value, index } of text.matchAll(ENTRY_OR_LINE)) {
    const complain = (flaw: string) => problems.push(`line ${text.slice(0, index).split('\n').length} ${flaw}`)
    if (!name) {
      if (!/^\s*(#|$)/.test(whole)) complain(flawOf(whole))
      continue
    }
    const parsed = util.parseEnv(`${name}=${value}\n`)[name]
    // A second value, or an empty `ROUTES`, could silently replace the list of routes and so open every path.
    if (values[name] && values[name] !== parsed) complain('of the settings file gives a setting a second value')
    if (name === 'ROUTES' && !parsed)
      complain('of the settings file has an empty ROUTES. Leave it out to allow every path')
    values[name] = parsed
  }
  return { values, problems }
}

function flawOf(line: string): string {
  if (/^[^="]+=\s*["'`]/.test(line))
    return 'of the settings file has a quote that is not closed, or text after its quotes'
  if (/^[^="]+=.*#/.test(line)) return 'of the settings file has a # in its value. Put the value in quotes'
  return 'of the settings file is not NAME=value. A value of several lines goes in single quotes'
}
