import { similar } from 'mayread/similar'
import { asker, dot } from './replay.js'

/** Model-written pairs, and whether the second should get the answer to the first. */
const PAIRS = [
  ['How do I turn on two-factor sign-in?', 'How do I turn off two-factor sign-in?', false],
  ['What was the revenue in Q3?', 'What was the revenue in Q4?', false],
  ['How do I move money from A to B?', 'How do I move money from B to A?', false],
  ['How do I move money from savings to checking?', 'How do I move money from checking to savings?', false],
  ['How do I reset my password?', 'How can I reset my password?', true],
]

/** Prints how each pair fares with the real models, and gives whether all fared as they should. */
export async function lookAlikes(models) {
  const rows = []
  for (const [first, second, expected] of PAIRS) {
    const ask = asker(similar(models))
    await ask(first, 0)
    const cosine = Number(dot(await models.embed(first), await models.embed(second)).toFixed(3))
    rows.push({
      second,
      cosine,
      'judge alone': await models.confirm(second, first),
      hit: (await ask(second, 1)).hit,
      expected,
    })
  }
  console.table(rows)
  return rows.every(({ hit, expected }) => hit === expected)
}
