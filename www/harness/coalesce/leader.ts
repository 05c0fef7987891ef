import { type Call, perGate } from '../call/call.ts'
import { type Flight, Flights } from '../limits/flights.ts'
import { tick } from '../limits/tick.ts'
import type { Handover } from '../lookup/lookup.ts'
import type { AnswerState, Reason } from '../wasm/rules.ts'

/** How often a leader tells its waiters that it is alive. In workerd, the timer stops if the leader's request dies. */
const BEAT_MS = 1000
const DEAD_AFTER_MS = 5000
/** How long, in units of `timeoutMs`, others wait for a stream to name a source. */
const WAIT_FOR_SOURCES = 2

/** The answers that are being made. */
export const answersOf = perGate(() => new Flights<Outcome>())

/** What a leader leaves its waiters. */
export interface Outcome {
  /** The leader's client hung up. Nothing is wrong with the question, so one of the waiters becomes the new leader. */
  hasLeft?: true
  /** Absent if the leader could read none of what its search found. */
  handover?: Handover
  /**
   * The ids that the leader's answer used or withheld. Waiters who are refused that answer form groups by which of
   * these ids they may read.
   */
  ids: string[]
}

/** The names under which identical requests find each other. */
export interface FlightKeys {
  own: string
  shared: string[]
}

/**
 * The request that calls the origin while identical requests wait. The waiters are the same person's other requests,
 * and those of people who may share the answer.
 */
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
   * Called on each change of the answer's state, to release waiters as soon as they cannot get the answer. Suppose
   * Ann's answer turns out to be private. If Ben kept waiting, he would lose time, and learn that someone is asking the
   * same question. Once the answer has ended, `FreshAnswer.end` deals with the waiters.
   */
  follow({ phase, notStored, mayBeShared }: AnswerState, hasSources: boolean): void {
    if (phase === 'ended') return
    if (notStored) this.end(notStored)
    else if (!mayBeShared) for (const flight of this.#shared) flight.end()
    if (hasSources) this.#stopExpectingSources()
  }

  /**
   * Call this when a stream should have named its sources. If it names none soon, the waiters are released, because
   * such a stream may never end.
   */
  expectSources(): void {
    if (this.#needsSources) this.#sourcesDue ??= setTimeout(() => this.end(), WAIT_FOR_SOURCES * this.#timeoutMs)
  }

  /** Keeps the waiters waiting when the leader's client hangs up, because the answer may be complete by then. */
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
