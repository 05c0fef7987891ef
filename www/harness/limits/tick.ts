let ticks = 0

/** A moment in this process. A clock will not do, as workerd's stands still between two pieces of I/O. */
export const tick = (): number => ++ticks

/** A tick, and the time by the gate's clock. */
export interface Moment {
  tick: number
  at: number
}
