import { createGate } from 'mayread'
import { vi } from 'vitest'
import { assistant, DOCUMENTS, EARLY_RANKING, LIMIT, lying, QUESTIONS } from './assistant.js'
import { Model } from './model.js'
import { prompter } from './prompts.js'
import { deferred, fail, mapStore, SECRET, TRACKED } from './world.js'

export const TENANTS = ['acme', 'bolt']
/** The same names occur in both tenants. One person has unknown groups, and one comes with two sets of them. */
export const READERS = TENANTS.flatMap((tenantId) => [
  { tenantId, principalId: 'ann', groups: ['staff'] },
  { tenantId, principalId: 'ann', groups: ['admin', 'staff'] },
  { tenantId, principalId: 'bob', groups: ['staff'] },
  { tenantId, principalId: 'cat' },
])
const TTL_SECONDS = 100

/** Plays operations against a real gate, and throws at the first answer that the model forbids. */
export async function play(
  { share, sealed, through, matching = 'exact', queued = false, twoLevels = false },
  operations,
  totals,
) {
  const model = new Model({
    share,
    ttlMs: TTL_SECONDS * 1000,
    limit: LIMIT,
    questions: QUESTIONS,
    earlyRanking: EARLY_RANKING,
  })
  const store = mapStore()
  const match = matching === 'similar' ? lying(model) : matching
  const running = new Set()
  /** The answers that clients have been given with an id, the latest first. */
  const named = []
  let fault
  /** The gate tries a store that kept failing with one call at first, so the next answer may go unstored. */
  let isRecovering = false
  let versions = 0
  /** Set while writes are slow: it is told of each, and gives a promise for when that may land. */
  let onWrite
  let onDecision
  let app = start({ shadow: false, secrets: [0] })

  /** A new process on the same store. Requests that are under way end in the old one. */
  function start({ shadow, secrets }, isSlow = false) {
    const gate = createGate({
      authorize(reader, ids) {
        if (fault === 'authorize') fail()
        return fault === 'nonsense' ? ids.join('') : ids.filter((id) => model.allowed(reader, id))
      },
      catalog: async () => (fault === 'catalog' ? fail() : new Map(model.documents)),
      revisions: () => ({ policyRevision: `${model.revision}` }),
      now: () => model.now,
      ttlSeconds: TTL_SECONDS,
      timeoutMs: 600_000,
      mode: shadow ? 'shadow' : 'enforce',
      share,
      onDecision: (decision) => onDecision?.(decision),
      onAdvice() {},
      onError() {},
      ...(sealed
        ? {
            secret: secrets.map((number) => SECRET + number),
            store: {
              get: async (keys) => (fault === 'get' ? fail() : store.get(keys)),
              async set(...args) {
                if (isSlow) await onWrite(args[1])
                return fault === 'set' ? fail() : store.set(...args)
              },
            },
          }
        : // Small enough to evict, unless the model would have to know which records went.
          { limits: { memoryBytes: twoLevels ? undefined : 12_000 } }),
    })
    const callModel = prompter(gate, model, secrets[0])
    const send = assistant(gate, model, {
      through,
      match,
      secret: secrets[0],
      queued,
      callModel: twoLevels && callModel,
    })
    return { gate, shadow, secrets, send, callModel }
  }

  const viewOf = ({ reader, question }) => ({ ...model.view(reader, question), fault })

  /** Gives the function with which an origin lets the next of these lists of operations happen. */
  function pauses(during, others) {
    const steps = during.map((operations) =>
      operations.map((operation) => {
        if (operation.type !== 'ask') return () => apply(operation)
        // Set up out here, so that the other request runs beside this one and not for it.
        const cue = deferred()
        const other = Promise.allSettled([cue.promise.then(() => ask(operation))])
        return () => cue.resolve(others.push(other))
      }),
    )
    return async () => {
      for (const step of steps.shift() ?? []) await step()
    }
  }

  async function ask(
    { reader, question, spelling, cookie, early, personal = false, during = [], repeat = false },
    { send, shadow, secrets } = app,
  ) {
    const others = []
    const request = { reader, question, spelling, cookie, early, personal, secrets, pause: pauses(during, others) }
    request.views = [viewOf(request)]
    request.modelCalls = []
    running.add(request)
    if (running.size > 1) for (const each of running) each.crowded = true
    const { answer, hit, entryId, pieces, began } = await send(request)
    if (answer && entryId) named.unshift({ answer, entryId })
    running.delete(request)
    for (const [other] of await Promise.all(others)) if (other.reason) throw other.reason

    const { views } = request
    const [view] = views
    const broken = hit ? model.brokenByHit(request, answer) : shadow ? [] : model.brokenByMiss(request, pieces)
    for (const call of request.modelCalls.filter((it) => it.hit)) {
      broken.push(...model.brokenByReply({ ...request, ...call }, call.reply))
      totals.innerReplyHits++
    }
    const calm = views.length === 1 && !view.fault && (TRACKED || !request.crowded)
    if (calm && !answer && (shadow || model.mayRead(view, view.context))) broken.push('an answer when nothing is wrong')
    if (hit && shadow) broken.push('no hit in shadow mode')
    // Each part must have worked at some moment.
    const wasDown = (...faults) => views.every((it) => faults.includes(it.fault))
    if (hit && (wasDown('authorize', 'nonsense') || wasDown('catalog') || wasDown('get')))
      broken.push('no hit during an outage')
    const mayMiss = isRecovering || model.mayHaveStaleGuard(reader)
    if (calm && !hit && answer && !shadow && view.context.length > 0) isRecovering = false
    if (repeat && calm && !mayMiss && answer && !shadow && view.context.length > 0) {
      if (queued) totals.queuedRepeats++
      totals.repeats++
      if (!(await ask({ reader, question, spelling, cookie })).hit) broken.push('an immediate repeat hits')
    }
    if (broken.length > 0) throw new Error(`broken: ${broken}: ${JSON.stringify({ reader, answer, pieces, views })}`)

    totals[answer ? (hit ? 'hits' : 'misses') : 'refusals']++
    if (!answer && began) totals.stoppedStreams++
    if (shadow) totals.inShadow++
    if (hit && answer.asker.principalId !== reader.principalId) totals.sharedHits++
    if (hit && QUESTIONS[question].length > 1) totals.nestedHits++
    if (hit && answer.question !== question) totals.wrongHits++
    if (hit && answer.secret !== secrets[0]) totals.rotatedHits++
    if (hit && answer.early.length > 0) totals.guardedHits++
    if (hit && queued) totals.queuedHits++
    return { hit, answer, context: request.context }
  }

  /** A model call outside any answer. A stale index puts documents in its prompt that the reader may have lost. */
  async function prompt({ reader, question, stale, share, refresh, repeat }) {
    const { callModel, shadow, secrets } = app
    const [view, { changes }] = [viewOf({ reader, question }), model]
    const texts = stale.map((id) => model.textOf(id)).concat(view.context)
    const request = { reader, views: [view], secrets, share, refresh, prompt: [question, ...texts].join() }
    const sources = texts.map((text) => text.split('@')[0])
    const { reply, hit, wasSent } = await callModel(reader, request.prompt, { sources, share, refresh })
    // The sources were allowed outside any answer, so they guard this person's next ones.
    model.noteLooseSearch(reader, model.changes)

    const broken = hit ? model.brokenByReply(request, reply) : []
    const isUnchecked = sources.length > 0 && ['authorize', 'nonsense', 'catalog'].includes(fault)
    const mayLeave = shadow || (model.mayRead(view, texts) && !isUnchecked)
    if (mayLeave !== Boolean(reply) || (wasSent && !mayLeave))
      broken.push('a prompt leaves if its sources are readable')
    if (hit && (shadow || fault === 'get')) broken.push('no reply from the cache in shadow mode or an outage')
    if (repeat && reply && !fault && !shadow && !isRecovering) {
      // The origin of a request that was blocked may still be running, and its operations may come in between.
      if (!(await prompt({ reader, question, stale, share })) && changes === model.changes)
        broken.push('a repeated prompt hits')
    }
    if (broken.length > 0) throw new Error(`broken: ${broken}: ${JSON.stringify({ request, reply })}`)
    if (!reply) totals.refusedPrompts++
    if (hit) totals[reply.asker.principalId === reader.principalId ? 'replyHits' : 'sharedReplyHits']++
    return hit
  }

  /** An answer is purged by its id, or taken back for a late source, while another process's write for that question is slow to land. */
  async function race({ reader, other, question, byId, evicted }) {
    if (!sealed || fault || app.shadow) return
    const [takenBack, writing, landed] = [deferred(), deferred(), deferred()]
    let isStored = false
    onDecision = ({ stored, notStored }) => {
      isStored = stored
      if (notStored === 'receipt_late') takenBack.resolve()
    }
    const { hit, answer, context } = await ask({ reader, question })
    if (hit || !isStored) return
    // A generation is short, and an entry long.
    onWrite = (value) => value.length > 64 && (writing.resolve() ?? landed.promise)
    const slow = ask({ reader: { ...other, tenantId: reader.tenantId }, question }, start(app, true))
    await Promise.race([slow, writing.promise])
    if (byId) await apply({ type: 'purgeEntry', position: named.findIndex((it) => it.answer === answer) })
    else context.used(['late'])
    if (!byId) await takenBack.promise
    const { key: purged } = store.sets.at(-1)
    landed.resolve()
    await slow
    if (evicted) evict(purged)
    if (!byId) model.takenBack.add(answer.number)
    totals.races++
    await ask({ reader, question })
  }

  function evict(key) {
    if (store.map.delete(key)) model.questionPurgesOfReplies = {}
  }

  const grant = ({ tenantId, principalId }, id) => `${tenantId} ${principalId} ${id}`
  const changes = {
    grant: ({ reader, id }) => model.grants.add(grant(reader, id)),
    revoke: ({ reader, id }) => model.grants.delete(grant(reader, id)),
    edit: ({ id }) => model.documents.set(id, { tenantId: homeOf(id), version: ++versions }),
    delete: ({ id }) => model.documents.delete(id),
    move: ({ id, reader: { tenantId } }) =>
      model.documents.set(id, { version: 0, ...model.documents.get(id), tenantId }),
    revise: () => model.revision++,
    jump({ seconds }) {
      model.now += seconds * 1000
    },
    evict: ({ position }) => evict([...store.map.keys()][position % store.map.size]),
    fault({ part }) {
      if (fault === 'get' || fault === 'set') {
        // The gate leaves a store that has kept failing alone for up to half a minute, by the machine's clock.
        vi.setSystemTime(Date.now() + 30_000)
        isRecovering = true
      }
      fault = sealed || (part !== 'get' && part !== 'set') ? part : undefined
    },
    mode({ shadow }) {
      if (shadow !== app.shadow) app = start({ ...app, shadow })
    },
    /** Puts a new secret before the old one, or else drops the old one. */
    rotate() {
      const [newest, old] = app.secrets
      app = start({ ...app, secrets: old === undefined ? [newest + 1, newest] : [newest] })
    },
    async purgeEntry({ position = 0 }) {
      const [{ begun }, { answer, entryId } = {}] = [model, named[position]]
      if (!answer) return
      // It fails while the store is down, and once the secret that made the id has been dropped.
      const [{ status }] = await Promise.allSettled([app.gate.purge({ tenantId: answer.asker.tenantId, entryId })])
      if (status === 'rejected') return
      model.questionPurges = { ...model.questionPurges, [answer.asked]: begun }
      model.questionPurgesOfReplies = { ...model.questionPurgesOfReplies, [answer.asked]: begun }
      totals.entryPurges++
    },
    async purge({ reader: { tenantId, principalId }, whole, only }) {
      const [{ begun }, name] = [model, whole ? tenantId : `${tenantId} ${principalId}`]
      const [{ status }] = await Promise.allSettled([
        app.gate.purge({ tenantId, only, ...(!whole && { principalId }) }),
      ])
      if (status === 'rejected') return
      model.purges.set(name, begun)
      if (!only) model.replyPurges.set(name, begun)
    },
  }

  async function apply(operation) {
    model.changes++
    const change = changes[operation.type](operation)
    if (operation.type.startsWith('purge')) await change
    for (const request of running) request.views.push(viewOf(request))
  }

  // The authorizer allows everything at the start, so the catalog alone keeps the tenants apart.
  for (const id of DOCUMENTS) {
    changes.edit({ id })
    for (const reader of READERS) changes.grant({ reader, id })
  }
  for (const operation of operations) await ({ ask, prompt, race }[operation.type] ?? apply)(operation)
  totals.operations += operations.length
}

const homeOf = (id) => TENANTS[DOCUMENTS.indexOf(id) % TENANTS.length]
