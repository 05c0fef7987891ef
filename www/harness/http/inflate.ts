import { RUNTIME } from '../runtime.ts'

/** Deflate packs at most about 1,000 to 1, so no more than 2 MB is inflated ahead of its reader. */
const SLICE_BYTES = 2048

/**
 * Decodes a body no faster than it is read. Node does that by itself. workerd inflates all that it is given at once,
 * so it is given the next slice only when a read has found nothing for a whole turn of the event loop.
 */
export function inflated(body: ReadableStream<Uint8Array>, format: CompressionFormat): ReadableStream<Uint8Array> {
  const decoded = (source: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> =>
    (source as ReadableStream<BufferSource>).pipeThrough(new DecompressionStream(format))
  if (!RUNTIME) return decoded(body)

  const input = body.getReader()
  let rest: Uint8Array | undefined = new Uint8Array()
  let reading: Promise<unknown> | undefined
  let onRead = (): void => {}

  async function untilStarved(): Promise<void> {
    for (let before: unknown; !reading || reading !== before; ) {
      before = reading
      await new Promise<void>((resolve) => {
        if (before) setTimeout(resolve)
        else onRead = resolve
      })
    }
  }

  const slices = pulled(input, async () => {
    while (rest?.length === 0) rest = (await input.read()).value
    if (rest) await untilStarved()
    const slice = rest?.subarray(0, SLICE_BYTES)
    rest = rest?.subarray(SLICE_BYTES)
    return slice
  })
  const output = decoded(slices).getReader()
  return pulled(output, async () => {
    const read = output.read()
    reading = read
    onRead()
    const { value } = await read
    reading = undefined
    return value
  })
}

/** A stream of what `next` gives, until that is `undefined`. */
function pulled(
  source: { cancel(reason: unknown): Promise<void> },
  next: () => Promise<Uint8Array | undefined>,
): ReadableStream<Uint8Array> {
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const chunk = await next()
    if (chunk) controller.enqueue(chunk)
    else controller.close()
  }
  return new ReadableStream({ pull, cancel: (reason) => source.cancel(reason) }, { highWaterMark: 0 })
}
