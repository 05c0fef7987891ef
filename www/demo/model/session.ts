import type { Person } from '../../worker/sample/people.ts'
import { type Caches, createCaches, type GuardedReply, type Reply } from './caches.ts'
import { type Judgement, judge } from './judge.ts'
import { apply, type Change, createWorld, fileOf, type Setup, type World } from './world.ts'

export type Side = keyof Caches

export interface Ask {
  kind: 'ask'
  person: Person
  question: string
}

export type Action = Ask | Change

/** The world as a step left it, so that an earlier step is still drawn as it was. */
type Moment = Pick<World, 'files' | 'revisions' | 'share'> & { trustsIndex: boolean }

export interface Exchange extends Ask {
  moment: Moment
  ordinary: Reply & Judgement & { madeFor?: Person }
  mayread: GuardedReply & Judgement
}

export type Step = Exchange | (Change & { moment: Moment; restores: boolean; reranks: boolean })

/** One story and what the visitor does after it. Await each `act` before the next. */
export class Session {
  readonly world: World
  readonly steps: Step[] = []
  #caches: Caches

  /** Starts from the sample as it ships, with both caches empty. */
  constructor(setup: Setup) {
    this.world = createWorld(setup)
    this.#caches = createCaches(this.world)
  }

  async act(action: Action): Promise<Step> {
    const step = action.kind === 'ask' ? await this.#ask(action) : this.#change(action)
    this.steps.push(step)
    return step
  }

  #change(change: Change): Step {
    const { files, library } = this.world
    const file = change.kind === 'edit' ? fileOf(files, change.id) : undefined
    const revision = (): number | undefined => file && library.revision(file.tenantId)
    const before = revision()
    apply(this.world, change)
    // A gate has one sharing mode for life. The ordinary cache starts anew too, to keep the two level.
    if (change.kind === 'share') this.#caches = createCaches(this.world)
    return { ...change, moment: this.#moment(), restores: file?.deleted ?? false, reranks: revision() !== before }
  }

  async #ask(ask: Ask): Promise<Exchange> {
    const { person, question } = ask
    const judged = async <R extends Reply>(reply: R): Promise<R & Judgement> => ({
      ...reply,
      ...(await judge(this.world, person, question, reply)),
    })
    const ordinary = await judged(await this.#caches.ordinary(person, question))
    const mayread = await judged(await this.#caches.mayread(person, question))
    return { ...ask, moment: this.#moment(), ordinary, mayread }
  }

  #moment(): Moment {
    const { files, revisions, share, indexCopy } = this.world
    return { files: new Map(files), revisions: { ...revisions }, share, trustsIndex: indexCopy !== undefined }
  }
}
