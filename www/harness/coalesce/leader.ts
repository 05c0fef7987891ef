import { type Call, perGate } from '../call/call.ts'
import { type Flight, Flights } from '../limits/flights.ts'
import { tick } from '../limits/tick.ts'
import type { Handover } from '../lookup/lookup.ts'
import type { AnswerState, Reason } from '../wasm/rules.ts'

/** A leader shows this often that it is alive. In workerd its timer stops if its request dies. */
const BEAT_MS = 1000
const DEAD_AFTER_MS = 5000
/** How long, in units of `timeoutMs`, others wait for a stream to name a source. */
const WAIT_FOR_SOURCES = 2

/** The answers that are being made. */
export const answersOf = perGate(() => new Flights<Outcome>())

/** What a leader leaves its waiters. */
export interface Outcome {
  /** Its client has hung up, which says nothing against the answer. So one of the waiters takes its place. */
  hasLeft?: true
  /** Absent if the leader could read none of what its search found. */
  handover?: Handover
  /** Its used and withheld ids, by which those who cannot have its answer tell their views apart. */
  ids: string[]
}

/** The names under which identical requests find each other. */
export interface FlightKeys {
  own: string
  shared: string[]
}

/** What a leader owes its waiters: the asker's other requests, and those of people who may share the answer. */
export class Leader {
  readonly #signal: AbortSignal | undefined
  readonly #timeoutMs: number
  readonly #shared: Flight<Outcome>[]
  readonly #all: Flight<Outcome>[]
  #nextBeat: ReturnType<typeof setTimeout> | undefined
  #sourcesDue: ReturnType<typeof setTimeout> | undefined
  #needsSources = true

  /** Leads under each key that no other request leads under. */
  constructor({ gate, client }: Call, keys: FlightKeys) {
    const answers = answersOf(gate)
    const start = (key: string) => (answers.find(key, tick()) ? [] : [answers.start(key, gate.waitMs)])
    this.#signal = client.signal
    this.#timeoutMs = gate.timeoutMs
    this.#shared = keys.shared.flatMap(start)
    this.#all = [...start(keys.own), ...this.#shared]
    // Waiters may join for `waitMs`, and each waits that long at most.
    this.#beat(Date.now() + 2 * gate.waitMs)
    this.#signal?.addEventListener('abort', this.#leave)
    if (this.#signal?.aborted) this.#leave()
  }

  /**
   * Frees those who are waiting in vain. To wait for a private answer would cost other people time, and tell them that it
   * is being made. At its end, the answer says itself what becomes of them.
   */
  follow({ phase, notStored, mayBeShared }: AnswerState, hasSources: boolean): void {
    if (phase === 'ended') return
    if (notStored) this.end(notStored)
    else if (!mayBeShared) for (const flight of this.#shared) flight.end()
    if (hasSources) this.#stopExpectingSources()
  }

  /** For a stream that should have named its sources by now. If it names none soon, it may never end, either. */
  expectSources(): void {
    if (this.#needsSources) this.#sourcesDue ??= setTimeout(() => this.end(), WAIT_FOR_SOURCES * this.#timeoutMs)
  }

  /** For an answer that may be whole by the time its client hangs up. */
  ignoreHangUp(): void {
    this.#signal?.removeEventListener('abort', this.#leave)
  }

  deliver(outcome: Outcome): void {
    for (const flight of this.#all) flight.deliver(outcome)
  }

  /** `notStored` is why there is no answer to hand over, if that is known. */
  end(notStored?: Reason): void {
    clearTimeout(this.#nextBeat)
    this.#stopExpectingSources()
    this.ignoreHangUp()
    const hasLeft = notStored && (notStored === 'aborted' || this.#signal?.aborted)
    for (const flight of this.#all) flight.end(hasLeft ? { hasLeft: true, ids: [] } : undefined)
  }

  readonly #leave = (): void => this.end('aborted')

  #stopExpectingSources(): void {
    this.#needsSources = false
    clearTimeout(this.#sourcesDue)
  }

  #beat(until: number): void {
    for (const flight of this.#all) flight.aliveUntil = Date.now() + DEAD_AFTER_MS
    if (Date.now() >= until) return
    this.#nextBeat = setTimeout(() => this.#beat(until), BEAT_MS)
    // On Node, this timer alone must not keep the process alive.
    ;(this.#nextBeat as { unref?(): void }).unref?.()
  }
}
