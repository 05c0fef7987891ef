// A shared queue runs one request's job in the async context of another, or of none.
import { generateText } from 'ai'
import { MockLanguageModelV4 } from 'ai/test'
import { describe, expect, test } from 'vitest'
import { Bottleneck, DataLoader, fastq, PQueue } from '../../parts/libraries.js'
import { ann, deferred, sleep, world } from '../../support/world.js'

/** Each makes a queue, and gives the function that runs a job in it. */
const QUEUES = {
  'p-queue':
    (queue = new PQueue({ concurrency: 1 })) =>
    (job) =>
      queue.add(job),
  Bottleneck:
    (limiter = new Bottleneck({ maxConcurrent: 1 })) =>
    (job) =>
      limiter.schedule(job),
  fastq:
    (queue = fastq.promise(async (job) => job(), 1)) =>
    (job) =>
      queue.push(job),
  DataLoader:
    (loader = new DataLoader((jobs) => Promise.all(jobs.map((job) => job())))) =>
    (job) =>
      loader.load(job),
}

/** Gives a function that resolves once it has been called `count` times. */
function meeting(count) {
  const all = deferred()
  let arrived = 0
  return () => (++arrived >= count ? all.resolve() : all.promise)
}

const asking = (question) => ({ body: JSON.stringify({ question }) })

describe.each(Object.entries(QUEUES))('%s', (_, createQueue) => {
  test.each([
    ["gate.filter with the app's own user", (w, user, _, ids) => w.gate.filter(user, ids)],
    ['gate.filter with context.principal', (w, _, { principal }, ids) => w.gate.filter(principal, ids)],
    ['context.filter', (_w, _, { filter }, ids) => filter(ids)],
    ["a cached function with the app's own user", async (w, user, _, ids) => (await w.search(user, ids)).value],
  ])('a source that a job finds through %s guards its answer', async (_, find) => {
    const w = world()
    w.search = w.gate.wrap('search', (ids, { filter }) => filter(ids))
    const users = Array.from({ length: 20 }, (_, n) => ({ tenantId: 'acme', principalId: `user${n}` }))
    const [enqueue, meet] = [createQueue(), meeting(users.length)]
    let isRevoked = false
    w.authorize = ({ principalId }, ids) => ids.filter((id) => id === 'handbook' || (id === principalId && !isRevoked))
    w.origin = async (_, context) => {
      const user = users.find(({ principalId }) => principalId === context.principal.principalId)
      await context.filter(['handbook'])
      await meet()
      const own = await enqueue(() => find(w, user, context, [user.principalId]))
      return Response.json({ answer: `from ${['handbook', ...own]}` })
    }
    const askAll = () => Promise.all(users.map((user) => w.ask(user)))
    expect(await askAll()).toMatchObject(users.map((it) => ({ text: `{"answer":"from handbook,${it.principalId}"}` })))
    expect(w.events.filter(({ route, stored }) => route === '/ask' && stored).length).toBeGreaterThan(0)

    isRevoked = true
    expect(await askAll()).toMatchObject(users.map(() => ({ hit: false, text: '{"answer":"from handbook"}' })))
  })

  /** Two requests of Ann's, which stay open until both jobs have run. Each question lists the ids that its job uses. */
  async function askTogether(questions, options) {
    const w = world()
    w.route(options)
    const [enqueue, meet, leave] = [createQueue(), meeting(2), meeting(2)]
    w.origin = async (request, { used }) => {
      const { question: ids } = await request.json()
      await meet()
      await enqueue(() => sleep(1).then(() => ids.length > 0 && used(ids)))
      await leave()
      return Response.json({ answer: 'yes' })
    }
    const answers = await Promise.all(questions.map((ids) => w.ask(ann, asking(ids))))
    return { w, statuses: answers.map(({ status }) => status) }
  }

  test("a request is not refused for another's source", async () => {
    const { w, statuses } = await askTogether([['a'], ['secret']])
    expect(statuses).toEqual([200, 403])
    expect((await w.ask(ann, asking(['a']))).hit).toBe(true)
    expect(w.last.sourceIds).toEqual(['a'])
  })

  test("a request does not pass requireReceipt on another's receipt", async () => {
    expect((await askTogether([[], ['a']], { requireReceipt: true })).statuses).toEqual([502, 200])
  })
})

describe('a revocation ends an answer whose search ran', () => {
  /** `route` is given the cached steps, and gives the result of the last. */
  async function check(route, share) {
    const w = world({ share })
    const retrieve = w.gate.wrap('retrieve', (_, { filter }) => filter(['b']))
    const step = (name) =>
      w.gate.wrap(name, async (_, context) => [...(await context.filter(['a'])), ...(await context.env(context))])
    const steps = {
      gate: w.gate,
      search: async (user) => (await retrieve(user, 'q')).value,
      draft: step('draft'),
      answer: step('answer'),
    }
    expect([await route(steps), await route(steps)]).toMatchObject(
      [false, true].map((hit) => ({ value: ['a', 'b'], hit })),
    )
    w.grants.ann = ['a']
    expect(await route(steps)).toMatchObject({ value: ['a'], hit: false })
  }

  function inBusyQueue(personOf) {
    return ({ search, answer }) => {
      const queue = new PQueue({ concurrency: 1 })
      queue.add(() => sleep(20))
      return answer(ann, 'q', { env: (context) => queue.add(() => search(personOf(context))) })
    }
  }
  const loaderOf = (search) => new DataLoader(async (keys) => Promise.all(keys.map(() => search(ann))))

  describe.each(['principal', 'tenant'])('with share: %s', (share) => {
    test.each([
      ['in a queue that was busy with a background job', inBusyQueue(() => ann)],
      ['there, with a copy of context.principal', inBusyQueue(({ principal }) => ({ ...principal }))],
      [
        'in the route, which hands over its promise',
        ({ search, answer }, found = search(ann)) => answer(ann, 'q', { env: () => found }),
      ],
      [
        'in a DataLoader that the route filled',
        async ({ search, answer }, loader = loaderOf(search)) =>
          (await loader.load('q')) && answer(ann, 'q', { env: () => loader.load('q') }),
      ],
      [
        'in a DataLoader that an earlier step filled',
        async ({ search, draft, answer }, loader = loaderOf(search)) => {
          const env = () => loader.load('q')
          await draft(ann, 'q', { env })
          return answer(ann, 'q', { env })
        },
      ],
    ])('%s', (_, route) => check(route, share))
  })

  test("in the async context of the same person's other answer", async () => {
    const [w, enqueue, meet, leave] = [world(), QUEUES['p-queue'](), meeting(2), meeting(2)]
    const retrieve = w.gate.wrap('retrieve', (id, { filter }) => sleep(5).then(() => filter([id])))
    const ask = w.gate.wrap('ask', async (id, { filter }) => {
      await filter(['a']).then(meet)
      const { value } = await enqueue(() => retrieve(ann, id))
      await leave()
      return value
    })
    await Promise.all([ask(ann, 'a'), ask(ann, 'b')])
    expect((await ask(ann, 'b')).hit).toBe(true)
    w.grants.ann = ['a']
    expect(await ask(ann, 'b')).toMatchObject({ value: [], hit: false })
  })
})

describe.each(['p-queue', 'Bottleneck', 'fastq'])('a model call that %s runs in another async context', (name) => {
  test.each([
    ['as it is', (text) => text],
    ['with citations in it', (text) => text.replace('get', 'get [1]')],
  ])('keeps its answer out if it is cut short, and its text is sent %s', async (_, edit) => {
    const [w, enqueue, meet] = [world(), QUEUES[name](), meeting(2)]
    const ask = w.gate.wrap('ask', async (text, { filter }) => {
      await filter(['a']).then(meet)
      const finishReason = { unified: text.endsWith('.') ? 'stop' : 'length' }
      const doGenerate = {
        content: [{ type: 'text', text }],
        finishReason,
        usage: { inputTokens: {}, outputTokens: {} },
      }
      const model = new MockLanguageModelV4({ doGenerate })
      return edit((await enqueue(() => sleep(5).then(() => generateText({ model, prompt: 'q' })))).text)
    })
    const texts = ['Parking is free.', 'You get 25 days of']
    await Promise.all(texts.map((text) => ask(ann, text)))
    expect((await ask(ann, texts[1])).hit).toBe(false)
  })
})
