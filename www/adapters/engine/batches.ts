import type { Entity } from './options.ts'

/** A resource to ask about, and the document ids that were mapped to it. */
export interface Item<Named> {
  resource: Named
  ids: string[]
}

/** No batch holds a resource id twice: Cerbos would give the second the decision of the first. */
export function toBatches<Named extends Entity>(named: [string, Named][], size: number): Item<Named>[][] {
  const items = new Map<string, Item<Named>>()
  const uses = new Map<string, number>()
  const rounds: Item<Named>[][] = []
  for (const [id, resource] of named) {
    const whole = JSON.stringify(resource)
    let item = items.get(whole)
    if (!item) {
      item = { resource, ids: [] }
      items.set(whole, item)
      const round = uses.get(resource.id) ?? 0
      uses.set(resource.id, round + 1)
      rounds[round] ??= []
      rounds[round].push(item)
    }
    item.ids.push(id)
  }
  return rounds.flatMap((round) => chunksOf(round, size))
}

export const chunksOf = <T>(items: T[], size: number): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, n) => items.slice(n * size, (n + 1) * size))

/** Works through `jobs`, `width` at a time. The first failure cancels the rest, as no result is then of use. */
export async function inParallel<Job>(
  jobs: Job[],
  width: number,
  outer: AbortSignal,
  work: (job: Job, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  outer.throwIfAborted()
  const controller = new AbortController()
  const cancel = (): void => controller.abort()
  const queue = jobs.values()
  const lane = async (): Promise<void> => {
    for (const job of queue) {
      controller.signal.throwIfAborted()
      await work(job, controller.signal)
    }
  }
  outer.addEventListener('abort', cancel)
  try {
    await Promise.all(jobs.slice(0, width).map(lane))
  } catch (error) {
    cancel()
    throw error
  } finally {
    outer.removeEventListener('abort', cancel)
  }
}
