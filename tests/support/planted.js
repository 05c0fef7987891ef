// A fictional week in which the cause of each miss is planted, and so is known without the log.
import { createGate } from 'mayread'
import { seeded } from './random.js'

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]
const START = Date.parse('2027-01-04T00:00Z')
const PAUSES = [10 * MINUTE, 50 * MINUTE, 3 * HOUR, 20 * HOUR, 2 * DAY]

/** Each story has a question of its own. `cause` is why a request misses with the default settings. */
export function plantedWeek(stories, seed = 5) {
  const random = seeded(seed)
  const pick = (list) => list[Math.floor(random() * list.length)]
  const STORIES = [
    () => [{ cause: 'first_ask' }],
    () => [{ cause: 'first_ask' }, { after: MINUTE, cause: 'hit' }],
    () => [{ cause: 'first_ask' }, { after: pick([MINUTE, ...PAUSES]), who: 'ben', cause: 'colleague_asked' }],
    // This colleague may read less, so no setting lets the two share.
    () => [{ cause: 'first_ask' }, { after: pick(PAUSES), who: 'temp', cause: 'colleague_asked' }],
    () => [
      { cause: 'first_ask' },
      { after: pick(PAUSES), cause: 'expired' },
      { after: pick(PAUSES), cause: 'expired' },
    ],
    () => [
      { more: { sentAt: 1 }, cause: 'first_ask' },
      { after: 2000, more: { sentAt: 2 }, cause: 'other_inputs' },
    ],
    () => [{ cause: 'first_ask' }, { after: MINUTE, purge: true, cause: 'purged' }],
    () => [{ cause: 'first_ask' }, { after: MINUTE, edit: true, cause: 'source_changed' }],
    () => [
      { finds: [], cause: 'no_match' },
      { after: HOUR, finds: [], cause: 'no_match' },
    ],
    () => [{ who: 'temp', finds: ['pay'], cause: 'none_readable' }],
  ]
  const steps = Array.from({ length: stories }, (_, story) => {
    let time = START + Math.floor(random() * 5 * DAY)
    const tenantId = pick(['fernwick', 'saltmarsh'])
    return pick(STORIES)().map(({ after = 0, ...step }) => {
      time += after
      return { who: 'ann', finds: [`doc ${story}`, 'pay'], ...step, story, tenantId, time }
    })
  })
  return steps.flat().sort((one, other) => one.time - other.time)
}

/** Gives the log and the number of hits. With `forgets`, the store drops an entry when it expires, as Redis does. */
export async function playPlanted(steps, { forgets, ...options } = {}) {
  const [lines, values, versions, entryIds] = [[], new Map(), new Map(), new Map()]
  let [now, hits] = [0, 0]
  const store = {
    get: async (keys) => keys.map((key) => (values.get(key)?.until > now ? values.get(key).value : undefined)),
    // A generation is short, and outlives the week.
    set: async (key, value, seconds) =>
      void values.set(key, { value, until: now + (value.length > 64 ? 1000 * seconds : 9 * DAY) }),
  }
  const gate = createGate({
    authorize: ({ principalId }, ids) =>
      ids.filter((id) => id !== 'pay' || principalId !== 'temp').map((id) => ({ id, version: versions.get(id) ?? 1 })),
    ...(forgets && { store, secret: 'a secret that is long enough for a gate' }),
    now: () => now,
    onDecision: (decision) => lines.push(JSON.stringify(decision)),
    onAdvice() {},
    ...options,
  })
  const ask = gate.wrap('ask', async (_, { filter, env }) => `From ${await filter(env.finds)}.`)
  for (const step of steps) {
    const { story, tenantId } = step
    now = step.time
    if (step.purge) await gate.purge({ tenantId, entryId: entryIds.get(story) })
    if (step.edit) versions.set(`doc ${story}`, 2)
    const input = { question: `Question ${story}`, ...step.more }
    const { hit, entryId } = await ask({ tenantId, principalId: step.who }, input, { env: step })
    entryIds.set(story, entryId)
    hits += hit
  }
  return { log: lines.join('\n'), hits }
}
