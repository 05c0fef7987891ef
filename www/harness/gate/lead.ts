import { type Handover, type Keys, rules, type Terms } from '../wasm/rules.ts'
import type { Caller } from './call.ts'
import type { Flight } from './flights.ts'

/** How long, in units of `timeoutMs`, others wait for a stream to name a source. */
const WAIT_FOR_SOURCES = 2

/** What a leader owes its waiters: the asker's other requests, and those of people who may share the answer. */
export class Lead {
  readonly #caller: Caller
  readonly #own: Flight<Handover> | undefined
  readonly #shared: Flight<Handover> | undefined
  #sourcesDue: ReturnType<typeof setTimeout> | undefined

  /** Leads under each key that no other request leads under. */
  constructor(caller: Caller, keys: Keys) {
    const { answers } = caller.gate
    const start = (key: string) => (answers.find(key, answers.tick()) ? undefined : answers.start(key))
    this.#caller = caller
    this.#own = start(keys.own)
    this.#shared = keys.shared === undefined ? undefined : start(keys.shared)
    caller.client.signal?.addEventListener('abort', this.end)
    if (caller.client.signal?.aborted) this.end()
  }

  /** Tells the waiters that the work goes on. */
  beat(): void {
    this.#own?.beat()
    this.#shared?.beat()
  }

  /**
   * Frees those whom a note shows to be waiting in vain. To wait for a private answer would cost
   * other people time, and tell them that it is being made.
   */
  hear(terms: Terms): void {
    const audience = rules.audience(terms, this.#caller.gate.share)
    if (audience === 'nobody') this.end()
    else if (audience === 'asker') this.#shared?.end()
  }

  /** The answer is a stream, which may yet call `filter`. One that names no source soon may never end, either. */
  expectSources(hasSources: () => boolean): void {
    if (hasSources()) return
    this.#sourcesDue = setTimeout(() => hasSources() || this.end(), WAIT_FOR_SOURCES * this.#caller.gate.timeoutMs)
  }

  deliver(handover: Handover): void {
    this.#own?.deliver(handover)
    this.#shared?.deliver(handover)
  }

  readonly end = (): void => {
    clearTimeout(this.#sourcesDue)
    this.#caller.client.signal?.removeEventListener('abort', this.end)
    this.#own?.end()
    this.#shared?.end()
  }
}
