import type { GateOptions, Part } from '../types.ts'

const PAUSE_MS = 60_000

const printLine = (part: Part, code: string): void =>
  console.error(`mayread: ${part} failed${code && ` with ${code}`}. Give createGate an onError to see the error.`)

/**
 * The default `onError`. It prints one line a minute for each part, and never a message, which could quote a question.
 */
export function printErrors(print = printLine): NonNullable<GateOptions['onError']> {
  const printedAt = new Map<Part, number>()
  return (error, { part }) => {
    // An error of the origin is not printed, because it already reaches whoever called the gate.
    if (part === 'origin' || Math.abs(Date.now() - (printedAt.get(part) ?? -PAUSE_MS)) < PAUSE_MS) return
    printedAt.set(part, Date.now())
    const { name, code } = Object(error) as { name?: unknown; code?: unknown }
    print(part, [name, code].filter((it) => typeof it === 'string' && /^\w{1,40}$/.test(it)).join(' '))
  }
}
