import type { Exchange, Session, Side } from './session.ts'
import type { Story } from './stories.ts'

export type Counts = Record<'hits' | 'saved' | 'stale' | 'leaks', number>

export function countsOf(exchanges: readonly Exchange[], side: Side): Counts {
  const replies = exchanges.map((exchange) => exchange[side])
  const hits = replies.filter(({ hit }) => hit)
  return {
    hits: hits.length,
    saved: hits.filter(({ verdict }) => verdict === 'safe').length,
    stale: replies.filter(({ verdict }) => verdict === 'stale').length,
    leaks: replies.filter(({ verdict }) => verdict === 'leak').length,
  }
}

/** The requests behind the running counts. A story's own requests count once, however often it is played. */
export class Tally {
  readonly #scripted = new Map<Story, Exchange[]>()
  readonly #visitors: Exchange[] = []

  /** Keeps the requests of a story that is being left. */
  add(story: Story, { steps }: Session): void {
    this.#scripted.set(
      story,
      steps.slice(0, story.actions.length).filter((step) => step.kind === 'ask'),
    )
    this.#visitors.push(...steps.slice(story.actions.length).filter((step) => step.kind === 'ask'))
  }

  /** Those of earlier stories, and of this one up to the request that is shown. */
  upTo(story: Story, { steps }: Session, shown: Exchange): Exchange[] {
    const earlier = [...this.#scripted].flatMap(([it, exchanges]) => (it === story ? [] : exchanges))
    const sofar = steps.slice(0, steps.indexOf(shown) + 1).filter((step) => step.kind === 'ask')
    return [...earlier, ...this.#visitors, ...sofar]
  }
}
