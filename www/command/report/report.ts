// `mayread report`. It reads its logs once, as a stream: `lines.ts` gives their lines and `logged.ts` the decisions in
// those. `tally.ts` adds them up for `text.ts` and `page.ts`, or `audit.ts` lists them.
import { once } from 'node:events'
import { open, writeFile } from 'node:fs/promises'
import { logLine } from '../../proxy/log.ts'
import { CannotStart, codeOf } from '../../proxy/serve/messages.ts'
import { Audit } from './audit.ts'
import { linesOf } from './lines.ts'
import { decisionIn } from './logged.ts'
import { type ReportOptions, selectorOf } from './options.ts'
import { type Summary, Tally } from './tally.ts'
import { asText } from './text.ts'
import { number } from './words.ts'

const PROGRESS_MS = 200

export async function report(logs: string[], options: ReportOptions): Promise<void> {
  if (logs.length === 0 && process.stdin.isTTY) throw new CannotStart('name a log, or pipe one in. See --help')
  // As when `head` has seen enough.
  process.stdout.on('error', () => process.exit())
  if (options.html !== undefined) await refuseToReplace(options.html)
  const isSelected = selectorOf(options)
  const isAudit = options.source !== undefined || options.person !== undefined
  const audit = isAudit ? new Audit(options.json === true) : undefined
  const tallies = new Map<string, Tally>()
  const read = { lines: 0, decisions: 0, withoutTime: 0 }

  const progress = process.stderr.isTTY && setInterval(() => showProgress(`${number(read.lines)} lines`), PROGRESS_MS)
  try {
    for (const log of logs.length > 0 ? logs : ['-']) {
      for await (const lines of linesOf(log)) {
        read.lines += lines.length
        for (const line of lines) {
          const decision = decisionIn(line)
          if (!decision) continue
          read.decisions++
          if (decision.time === undefined) read.withoutTime++
          if (!isSelected(decision)) continue
          const key = `${decision.shadow} ${decision.level}`
          if (!tallies.has(key)) tallies.set(key, new Tally(decision))
          tallies.get(key)?.add(decision)
          audit?.add(decision)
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
    throw new CannotStart(`none of the ${number(read.lines)} lines holds a decision. ${how}`)
  }
  if (read.withoutTime > 0 && (options.since ?? options.until) !== undefined)
    warn(`${number(read.withoutTime)} decisions have no time, and were left out`)
  if (tallies.size === 0) warn(`none of the ${number(read.decisions)} decisions fits these options. Ids are exact`)
  // One question may be an answer's miss and then several calls to a model, so each level is counted by itself.
  const modes = [...tallies].sort(([one], [other]) => (one < other ? -1 : 1)).map(([, tally]) => tally.summary())

  if (options.html !== undefined && modes.length > 0) await writePage(options.html, modes, options)
  if (audit) await print(audit.take())
  else if (options.json) await print([`${logLine({ lines: read.lines, decisions: read.decisions, modes })}\n`])
  else await print([modes.map(asText).join('\n')])
  if (audit && audit.batches > 1)
    warn(`the ${number(audit.rows)} rows are in ${audit.batches} batches, each in order of time`)
}

/** `report --html a.log b.log` is an easy slip, and a log cannot be made again. */
async function refuseToReplace(file: string): Promise<void> {
  const existing = await open(file, 'r+').catch(() => undefined)
  const start = (await existing?.stat())?.isFile() && (await existing?.read())
  await existing?.close()
  if (start && start.bytesRead > 0 && !/^\s*<(!doctype )?html/i.test(start.buffer.toString())) {
    throw new CannotStart(`${JSON.stringify(file)} exists and is no web page, so --html does not replace it`)
  }
}

async function writePage(file: string, modes: Summary[], options: ReportOptions): Promise<void> {
  const { asPage } = await import('./page.ts')
  await writeFile(file, asPage(modes, options)).catch((error: unknown) => {
    throw new CannotStart(`the page ${JSON.stringify(file)} cannot be written (${codeOf(error)})`)
  })
}

async function print(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) if (!process.stdout.write(piece)) await once(process.stdout, 'drain')
}

const warn = (message: string): void => console.error(`mayread: ${message}`)

/** Writes over the last line of the terminal. */
const showProgress = (text: string): void => void process.stderr.write(`\r\x1b[K${text}`)
