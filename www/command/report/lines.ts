import { createReadStream } from 'node:fs'
import { Readable } from 'node:stream'
import { constants, createGunzip } from 'node:zlib'
import { CannotStart, codeOf } from '../../proxy/serve/messages.ts'

/** Longer than any decision. The rest of such a line is dropped as it comes, so that no input fills the memory. */
export const MAX_LINE = 16 * 2 ** 20

/** The lines of a log, a batch at a time. The name `-` is standard input. */
export async function* linesOf(name: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder()
  let begun = ''
  try {
    for await (const chunk of await plainBytesOf(name === '-' ? process.stdin : createReadStream(name))) {
      const lines = decoder.decode(chunk, { stream: true }).split(/\r\n?|\n/)
      lines[0] = begun.length > MAX_LINE ? begun : begun + lines[0]
      begun = lines.pop() as string
      yield lines
    }
  } catch (error) {
    throw new CannotStart(
      `the log ${JSON.stringify(name)} cannot be read (${codeOf(error) ?? (error as Error).message})`,
    )
  }
  yield begun ? [begun] : []
}

/** Goes by the first bytes and not by the name, as a log may come through a pipe. */
async function plainBytesOf(input: Readable): Promise<AsyncIterable<Uint8Array>> {
  const chunks: AsyncIterableIterator<Buffer> = input[Symbol.asyncIterator]()
  const { value: first = Buffer.alloc(0) } = await chunks.next()
  async function* all(): AsyncGenerator<Buffer> {
    yield first
    yield* chunks
  }
  const start = first.toString('hex', 0, 2)
  if (start === 'fffe' || start === 'feff')
    throw new Error('it is in UTF-16, as Windows PowerShell writes it. Save it as UTF-8')
  // A log that is still being written ends in the middle of a block.
  return start === '1f8b' ? Readable.from(all()).compose(createGunzip({ finishFlush: constants.Z_SYNC_FLUSH })) : all()
}
