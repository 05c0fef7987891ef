import {
  type Evidence,
  type ModelEvent,
  type ModelReply,
  type ModelText,
  type Refusal,
  type Route,
  rules,
  type Usage,
} from '../wasm/rules.ts'
import { watchAiSdk } from './ai-sdk.ts'
import { type Watcher, watching } from './watcher.ts'

/** How often a watched call in this process has been cut short, has failed or has run a tool. */
let badEvents = 0

/** The model calls that libraries have reported in one answer's async context. */
export class ModelCalls implements Watcher {
  /** Of each call, and of each inner answer whose usage is known. */
  readonly usages: Usage[] = []
  /** Of the replies that came through `modelFetch`. */
  readonly itemIds: string[] = []
  /** The ids of those that have not ended. They may yet fail, or run a tool. */
  readonly #running: string[] = []
  /** Of those that ended well. */
  readonly #texts: ModelText[] = []
  readonly #fetchUsages: Usage[] = []
  readonly #badEventsBefore = badEvents
  readonly #route: Route
  readonly #refuse: (refusal: Refusal) => void
  #hasAny = false

  constructor(route: Route = {}, refuse: (refusal: Refusal) => void = () => {}) {
    this.#route = route
    this.#refuse = refuse
  }

  get evidence(): Evidence {
    return {
      modelTexts: this.#texts,
      callUsages: this.usages,
      fetchUsages: this.#fetchUsages,
      hasWatchedCall: this.#hasAny,
      hasRunningCall: this.#running.length > 0,
      hasBadCallNearby: badEvents > this.#badEventsBefore,
    }
  }

  began(id: string): void {
    this.#hasAny = true
    this.#running.push(id)
  }

  report(event: ModelEvent, about = '', written?: ModelText): void {
    let verdict: ReturnType<typeof rules.judgeModelEvent> = { reason: 'rules_failed' }
    try {
      verdict = rules.judgeModelEvent(event, about, this.#route)
    } catch {
      // A library swallows what its listeners throw. So the verdict stays `rules_failed`, which refuses the answer.
    }
    if ('reason' in verdict) {
      this.#fail(verdict)
    } else {
      if (verdict.hasStoppedWell && written) this.#texts.push(written)
      if (verdict.usage) this.usages.push(verdict.usage)
    }
  }

  ended(id: string, event: ModelEvent, outcome: object, written: ModelText): void {
    this.#stopRunning(id)
    this.report(event, JSON.stringify(outcome), written)
  }

  /** The end of a call through `modelFetch`. The app is taken to run each tool that the reply asks for. */
  fetched(id: string, reply: ModelReply | Refusal): void {
    this.#stopRunning(id)
    if ('reason' in reply) {
      this.#fail(reply)
      return
    }
    for (const name of reply.tools) this.report('tool_ran', name)
    this.#texts.push({ text: reply.text, isStreamed: reply.isStreamed })
    this.#fetchUsages.push(reply.usage)
    this.itemIds.push(...reply.itemIds)
  }

  #stopRunning(id: string): void {
    if (this.#running.includes(id)) this.#running.splice(this.#running.indexOf(id), 1)
  }

  #fail(refusal: Refusal): void {
    badEvents++
    this.#refuse(refusal)
  }
}

/** For each fresh answer. `innermost` gives the calls of the answer that is being made in the current async context. */
export function watchModelCalls(innermost: () => ModelCalls | undefined): void {
  const calls = (): ModelCalls => innermost() ?? new ModelCalls()
  watching.watcher ??= {
    began: (id) => calls().began(id),
    report: (event, about) => calls().report(event, about),
    ended: (...given) => calls().ended(...given),
  }
  watchAiSdk(watching.watcher)
}
