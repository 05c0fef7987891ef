import { standInModel } from '../../worker/knowledge/stand-in.ts'

/** What the assistant did for one request. */
export interface Work {
  searches: number
  modelCalls: number
  /** The documents that the tool found and the search did not, readable or not. */
  toolIds: string[]
}

const noWork = (): Work => ({ searches: 0, modelCalls: 0, toolIds: [] })

/** Counts the work behind one cache where it is done, so the page's counts do not rest on what a cache reports. */
export class Meter {
  #work = noWork()

  /** The page's model. A call counts when a prompt reaches it. */
  readonly model: typeof fetch = (input, init) => {
    this.#work.modelCalls++
    return standInModel(input, init)
  }

  noteSearch(toolIds: string[] = []): void {
    this.#work.searches++
    this.#work.toolIds.push(...toolIds)
  }

  /** Gives the work since the last call. */
  take(): Work {
    const work = this.#work
    this.#work = noWork()
    return work
  }
}
