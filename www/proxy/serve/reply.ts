import { pipeline, Readable, type Transform } from 'node:stream'
import { text } from 'node:stream/consumers'
import { createBrotliDecompress, createUnzip } from 'node:zlib'

/** How much of a body may wait for its reader before the connection is paused. */
const WAITING_BYTES = 16_384

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
])

interface Head {
  url: string
  method: string
  status: number
  statusText: string
  /** Names and values in turn. */
  fields: string[]
}

interface Connection {
  resume(): void
  cancel(): void
}

/**
 * What `pooledFetch` gives. It makes its `Headers` and its stream when they are asked for, which for an engine's reply
 * is never.
 */
export class Reply {
  readonly url: string
  readonly status: number
  readonly statusText: string
  readonly ok: boolean
  readonly #head: Head
  readonly #connection: Connection
  #waiting: Buffer[] = []
  #waitingBytes = 0
  #ending: 'whole' | { error: unknown } | undefined
  #wake: (() => void) | undefined
  #headers: Headers | undefined
  #body: ReadableStream<Uint8Array> | undefined

  constructor(head: Head, connection: Connection) {
    this.url = head.url
    this.status = head.status
    this.statusText = head.statusText
    this.ok = head.status < 300
    this.#head = head
    this.#connection = connection
  }

  /** Gives whether there is room for more. */
  add(chunk: Buffer): boolean {
    this.#waiting.push(chunk)
    this.#waitingBytes += chunk.length
    this.#wake?.()
    return this.#waitingBytes < WAITING_BYTES
  }

  end(): void {
    this.#ending ??= 'whole'
    this.#wake?.()
  }

  fail(error: unknown): void {
    this.#ending ??= { error }
    this.#wake?.()
  }

  get headers(): Headers {
    const { fields } = this.#head
    this.#headers ??= new Headers(
      fields.flatMap((name, at): [string, string][] => (at % 2 === 0 ? [[name, fields[at + 1] as string]] : [])),
    )
    return this.#headers
  }

  get body(): ReadableStream<Uint8Array> | null {
    if (this.#head.method === 'HEAD' || [204, 205, 304].includes(this.status)) return null
    if (this.#body) return this.#body
    const chunks = this.#decoded()[Symbol.asyncIterator]()
    async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      const { done, value } = await chunks.next()
      if (done) controller.close()
      else controller.enqueue(new Uint8Array(value))
    }
    this.#body = new ReadableStream({ pull, cancel: this.#connection.cancel }, { highWaterMark: 0 })
    return this.#body
  }

  async text(): Promise<string> {
    const isAllHere = this.#ending === 'whole' && this.#decoders().length === 0
    return isAllHere ? new TextDecoder().decode(Buffer.concat(this.#waiting)) : text(this.#decoded())
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text())
  }

  /** None if one of the codings is unknown, as with `fetch`. */
  #decoders(): (() => Transform)[] {
    if (!this.#head.fields.some((it) => /^content-encoding$/i.test(it))) return []
    if (this.headers.get('content-length') === '0') return []
    const codings = (this.headers.get('content-encoding') ?? '').toLowerCase().split(/\s*,\s*/)
    const decoders = codings.reverse().map((it) => DECODERS.get(it))
    return decoders.every((it) => it !== undefined) ? decoders : []
  }

  #decoded(): AsyncIterable<Buffer> {
    const decode = (source: AsyncIterable<Buffer>, create: () => Transform): Transform =>
      pipeline(Readable.from(source), create(), (error) => error && this.#connection.cancel())
    return this.#decoders().reduce(decode, this.#chunks())
  }

  async *#chunks(): AsyncIterable<Buffer> {
    while (this.#waiting.length > 0 || this.#ending === undefined) {
      if (this.#waiting.length > 0) {
        const [chunk, wasPaused] = [Buffer.concat(this.#waiting), this.#waitingBytes >= WAITING_BYTES]
        this.#waiting = []
        this.#waitingBytes = 0
        if (wasPaused) this.#connection.resume()
        yield chunk
      } else {
        await new Promise<void>((resolve) => {
          this.#wake = resolve
        })
      }
    }
    if (this.#ending !== 'whole') throw this.#ending.error
  }
}
