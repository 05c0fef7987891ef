import { deepStrictEqual } from 'node:assert'

const ROUNDS = 61
const BATCH_MS = 50

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)]

/**
 * Times contenders in turns, so that a machine's drift falls on all alike. Each is a function that does
 * its work `count` times and gives the last result, and all must give the same.
 * Returns the microseconds that one piece of work took in each round.
 */
export async function interleave(contenders) {
  const list = Object.entries(contenders).map(([name, run]) => ({ name, run, count: 1, times: [] }))
  const expected = await list[0].run(1)
  const batch = async ({ name, run, count }) => {
    const start = performance.now()
    const result = await run(count)
    const elapsed = performance.now() - start
    deepStrictEqual(result, expected, `${name} gives another result than ${list[0].name}`)
    return elapsed
  }
  for (const it of list) {
    while ((await batch(it)) < BATCH_MS / 2) it.count *= 2
    for (let warming = 0; warming < 30; warming++) it.count = Math.ceil((it.count * BATCH_MS) / (await batch(it)))
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const it of round % 2 ? list.toReversed() : list) it.times.push((1000 * (await batch(it))) / it.count)
  }
  return Object.fromEntries(list.map(({ name, times }) => [name, times]))
}

export const figure = (value) => String(Number(value.toPrecision(3)))

/** Prints how `over` compares with `under`: the median of the rounds' ratios, and their middle half. */
export function printRatio(label, over, under, words) {
  const ratios = over.map((time, round) => time / under[round])
  const [low, ratio, high] = [0.25, 0.5, 0.75].map((share) => quantile(ratios, share))
  const times = [over, under].map((it) => `${figure(quantile(it, 0.5))} µs`).join(' / ')
  console.log(`${label}: ${figure(ratio)}× ${words} (${figure(low)} to ${figure(high)}; ${times})`)
}
