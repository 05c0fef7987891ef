// `mayread report`. It reads its logs once, as a stream: `read.ts` gives their decisions. `tally.ts` adds them up for
// `text.ts` and `page.ts`, with the help of `causes.ts` and `repeats.ts`. Or else `audit.ts` lists them.
import { once } from 'node:events'
import { open, writeFile } from 'node:fs/promises'
import { logLine } from '../../proxy/log.ts'
import { CannotStart, codeOf } from '../../proxy/serve/messages.ts'
import { Audit } from './audit.ts'
import { number, visible } from './format.ts'
import { type ReportOptions, selectorOf } from './options.ts'
import { LogReader } from './read.ts'
import { type Summary, Tally } from './tally.ts'
import { asText } from './text.ts'

const PROGRESS_MS = 200

export async function report(logs: string[], options: ReportOptions): Promise<void> {
  if (logs.length === 0 && process.stdin.isTTY) throw new CannotStart('name a log, or pipe one in. See --help')
  // As when `head` has seen enough.
  process.stdout.on('error', () => process.exit())
  if (options.html !== undefined) await refuseToReplace(options.html)
  const select = selectorOf(options)
  const audit = options.source !== undefined || options.person !== undefined ? new Audit(options) : undefined
  const tallies = new Map<string, Tally>()
  const read = new LogReader()
  const progress = process.stderr.isTTY && setInterval(() => showProgress(`${number(read.lines)} lines`), PROGRESS_MS)
  try {
    for (const log of logs.length > 0 ? logs : ['-']) {
      for await (const decisions of read.decisionsOf(log)) {
        for (const logged of decisions) {
          audit?.notePrompt(logged)
          const decision = select(logged)
          // A request that the options leave out may still explain the misses of those that they select, so it is kept
          // for that. Requests of other tenants are skipped, and so is all of this if no summary is wanted.
          if (!decision && ((audit && !options.html) || (options.tenant ?? logged.tenantId) !== logged.tenantId))
            continue
          // One question may be an answer's miss and then several calls to a model, so each level is counted by itself.
          const key = `${logged.shadow} ${logged.level}`
          if (!tallies.has(key)) tallies.set(key, new Tally(logged))
          if (decision) tallies.get(key)?.add(decision)
          else tallies.get(key)?.addUncounted(logged)
          if (decision) audit?.add(decision)
        }
        if (audit?.isFull) await print(audit.take())
      }
    }
  } finally {
    if (progress) clearInterval(progress)
    if (progress) showProgress('')
  }
  if (read.decisions === 0) {
    const how =
      'The proxy prints them on standard output. In a program, log each as one line: onDecision: (it) => console.log(JSON.stringify(it))'
    throw new CannotStart(`none of the ${number(read.lines)} lines holds a decision that can be read. ${how}`)
  }

  for (const [key, tally] of tallies) if (tally.isEmpty) tallies.delete(key)
  const warnings = warningsOn(read, options, tallies.size > 0)
  const hasModelLevel = [...tallies.keys()].some((key) => key.endsWith('model'))
  const modes = [...tallies]
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([, tally]) => tally.summary(hasModelLevel))
  if (options.html !== undefined && modes.length > 0) await writePage(options.html, modes, options, warnings)
  if (audit) await print(audit.take())
  else if (options.json)
    await print([`${logLine({ lines: read.lines, decisions: read.decisions, warnings, modes })}\n`])
  else await print([modes.map(asText).join('\n')])
  for (const message of [...(audit?.closingWords() ?? []), ...warnings]) console.error(`mayread: ${visible(message)}`)
}

/** Warnings about anything that makes the report or the list incomplete or misleading. */
function warningsOn(read: LogReader, { since, until, source, person }: ReportOptions, hasAny: boolean): string[] {
  return [
    read.warning,
    read.copies > 0 &&
      `at least ${number(read.copies)} decisions are there twice, and are counted twice. Do the logs overlap?`,
    read.withoutTime > 0 && (since ?? until) && `${number(read.withoutTime)} decisions have no time, and were left out`,
    read.withoutSources > 0 &&
      (source ?? person) &&
      `${number(read.withoutSources)} decisions were logged without their sourceIds, so this is incomplete`,
    !hasAny && `none of the ${number(read.decisions)} decisions fits these options. Ids are exact`,
  ].filter((warning) => typeof warning === 'string')
}

/**
 * Refuses to overwrite a file that is not HTML. `report --html a.log b.log` is an easy slip, and would destroy a log.
 */
async function refuseToReplace(file: string): Promise<void> {
  const existing = await open(file, 'r+').catch(() => undefined)
  const start = (await existing?.stat())?.isFile() && (await existing?.read())
  await existing?.close()
  if (start && start.bytesRead > 0 && !/^\s*<(!doctype )?html/i.test(start.buffer.toString())) {
    throw new CannotStart(`${JSON.stringify(file)} exists and is no web page, so --html does not replace it`)
  }
}

async function writePage(file: string, modes: Summary[], options: ReportOptions, warnings: string[]): Promise<void> {
  const { asPage } = await import('./page.ts')
  await writeFile(file, asPage(modes, options, warnings)).catch((error: unknown) => {
    throw new CannotStart(`the page ${JSON.stringify(file)} cannot be written (${codeOf(error)})`)
  })
}

async function print(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) if (!process.stdout.write(piece)) await once(process.stdout, 'drain')
}

/** Writes over the last line of the terminal. */
const showProgress = (text: string): void => void process.stderr.write(`\r\x1b[K${text}`)
