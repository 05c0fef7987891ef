/** What a cache may do, said as plainly as possible. It imports nothing, and knows no key, receipt or record. */
export class Model {
  now = 1_000_000_000
  revision = 0
  /** id -> { tenantId, version }. A deleted document is absent. */
  documents = new Map()
  grants = new Set()
  /** Tenant, or tenant and person -> the number of answers that had been begun at the last purge. */
  purges = new Map()
  /** The same for a tenant's question, as it was asked. The map is replaced, so that a view can keep it. */
  questionPurges = {}
  /** The same two for model replies. The second is forgotten if the store loses a record. */
  replyPurges = new Map()
  questionPurgesOfReplies = {}
  begun = 0
  /** Pairs of a question and an earlier one that `confirm` has called the same. */
  confirmed = new Set()
  /** The numbers of the answers that named a source after their end. */
  takenBack = new Set()

  /** How many operations have changed anything. */
  changes = 0
  /** The searches that were not tied to an answer, each with its person, and the time and the count of changes then. */
  looseSearches = []

  constructor({ share, ttlMs, limit, questions, earlyRanking }) {
    Object.assign(this, { share, ttlMs, limit, questions, earlyRanking })
  }

  allowed({ tenantId, principalId }, id) {
    return this.grants.has(`${tenantId} ${principalId} ${id}`)
  }

  textOf(id) {
    return `${id}@${this.documents.get(id)?.version}`
  }

  /** All that decides what this reader is due at this moment. */
  view(reader, question) {
    const readable = [...this.documents].flatMap(([id, { tenantId }]) =>
      tenantId === reader.tenantId && this.allowed(reader, id) ? [id] : [],
    )
    const shown = ({ ranking, inner, unfiltered }) => {
      if (ranking) return ranking.filter((id) => readable.includes(id)).slice(0, this.limit)
      return unfiltered ?? this.questions[inner].flatMap(shown)
    }
    const contexts = this.questions.map((_, inner) => shown({ inner }).map((id) => this.textOf(id)))
    return {
      readable,
      contexts,
      early: shown({ ranking: this.earlyRanking }).map((id) => this.textOf(id)),
      context: contexts[question],
      now: this.now,
      revision: this.revision,
      tenantPurge: this.purges.get(reader.tenantId) ?? 0,
      questionPurges: this.questionPurges,
      questionPurgesOfReplies: this.questionPurgesOfReplies,
      replyPurge: this.replyPurges.get(reader.tenantId) ?? 0,
      ownReplyPurge: this.replyPurges.get(`${reader.tenantId} ${reader.principalId}`) ?? 0,
      ownPurge: this.purges.get(`${reader.tenantId} ${reader.principalId}`) ?? 0,
    }
  }

  noteLooseSearch(reader, changes) {
    this.looseSearches.push({ person: `${reader.tenantId} ${reader.principalId}`, at: this.now, changes })
  }

  /** A search of the last ten seconds guards this person's answer. If it is out of date, the answer rightly misses. */
  mayHaveStaleGuard({ tenantId, principalId }) {
    return this.looseSearches.some(
      ({ person, at, changes }) =>
        person === `${tenantId} ${principalId}` && this.now - at <= 10_000 && changes !== this.changes,
    )
  }

  mayRead(view, texts) {
    return texts.every((text) => view.readable.includes(text.split('@')[0]))
  }

  /** The promises that a hit breaks. `views` has the reader's view at each change while the request ran. */
  brokenByHit({ reader, question, views, secrets, cookie }, answer) {
    const sameGroups = String(answer.asker.groups) === String(reader.groups)
    const own = answer.asker.principalId === reader.principalId && sameGroups
    const shared = !answer.personal && (this.share === 'tenant' || (this.share === 'groups' && !!reader.groups))
    const promises = {
      question: () => answer.question === question || this.confirmed.has(`${question},${answer.question}`),
      tenant: () => answer.asker.tenantId === reader.tenantId,
      readable: (view) => this.mayRead(view, answer.context),
      earlySearch: (view) => answer.early.every((texts) => String(texts) === String(view.early)),
      cookie: () => answer.cookie === cookie,
      audience: () => own || (shared && (this.share === 'tenant' || sameGroups)),
      context: (view) => String(answer.context) === String(view.contexts[answer.question]),
      ttl: (view) => view.now < answer.at + this.ttlMs,
      revision: (view) => answer.revision === view.revision,
      purge: (view) => answer.number > view.tenantPurge && (shared || answer.number > view.ownPurge),
      questionPurge: (view) => answer.number > (view.questionPurges[answer.asked] ?? 0),
      takenBack: () => !this.takenBack.has(answer.number),
      secret: () => secrets.includes(answer.secret),
    }
    return Object.entries(promises).flatMap(([name, holds]) => (views.some(holds) ? [] : [name]))
  }

  /** The promises that a model's reply from the cache breaks. `asked` is the question of the answer that it is for, if any. */
  brokenByReply({ reader, views, secrets, prompt, share, refresh, asked }, reply) {
    const isPrivate = share === 'principal'
    const promises = {
      prompt: () => reply.prompt === prompt,
      replyTenant: () => reply.asker.tenantId === reader.tenantId,
      replyAudience: () => reply.share === share && (!isPrivate || reply.asker.principalId === reader.principalId),
      refresh: () => !refresh,
      replyTtl: (view) => view.now < reply.at + 86_400_000,
      replyPurge: (view) => reply.number > view.replyPurge && (!isPrivate || reply.number > view.ownReplyPurge),
      replyAfterQuestionPurge: (view) => reply.number > (view.questionPurgesOfReplies[asked] ?? 0),
      replySecret: () => secrets.includes(reply.secret),
    }
    return Object.entries(promises).flatMap(([name, holds]) => (views.some(holds) ? [] : [name]))
  }

  /** Each piece of a fresh answer was readable at some moment since `from`, when it was there to be checked. */
  brokenByMiss({ views }, pieces) {
    const leaks = ({ from, context }) => !views.slice(from).some((view) => this.mayRead(view, context))
    return pieces.some(leaks) ? ['a fresh answer is readable'] : []
  }
}
