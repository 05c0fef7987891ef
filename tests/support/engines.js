// Mocks of three policy engines, written from their API definitions. Like the servers, each refuses
// a whole request for one item that breaks a limit or a pattern, or for a field that it does not know.

export const STORE_ID = '01YCP46JKYM8FJCQ37NMBYHE5X'
export const TOKEN = 'a-token-for-tests'

const only = (object, ...fields) => Object.keys(object).every((field) => fields.includes(field))
const within = (list, most) => list.length >= 1 && list.length <= most
const groupsIn = (check) => check?.contextual_tuples?.tuple_keys.map(({ object }) => object) ?? []

/** `valid` takes a request's body. `checks` lists what it asks, and `reply` answers with a verdict for each. */
const PROTOCOLS = {
  authzen: {
    path: '/access/v1/evaluations',
    valid: (body) =>
      only(body, 'subject', 'action', 'resource', 'context', 'evaluations', 'options') &&
      within(body.evaluations, 50) &&
      [body.subject, ...body.evaluations.map(({ resource }) => resource)].every(
        (entity) => only(entity, 'type', 'id', 'properties') && entity.type && entity.id,
      ),
    checks: ({ subject, action, evaluations }) =>
      evaluations.map(({ resource }) => `${subject.type}:${subject.id} ${action.name} ${resource.type}:${resource.id}`),
    // As in Cerbos, a resource id that occurs twice gets the first one's decision.
    reply: ({ evaluations }, verdicts) => ({
      evaluations: evaluations.map(({ resource }) => ({
        decision: verdicts[evaluations.findIndex((it) => it.resource.id === resource.id)],
      })),
    }),
  },
  openfga: {
    path: `/stores/${STORE_ID}/batch-check`,
    valid: (body) =>
      only(body, 'checks', 'authorization_model_id', 'consistency') &&
      within(body.checks, 50) &&
      JSON.stringify(body).length <= 600_000 &&
      new Set(body.checks.map((check) => check.correlation_id)).size === body.checks.length &&
      body.checks.every(
        (check) =>
          only(check, 'tuple_key', 'contextual_tuples', 'context', 'correlation_id') &&
          /^[\w-]{1,36}$/.test(check.correlation_id) &&
          new Set(groupsIn(check)).size === groupsIn(check).length &&
          groupsIn(check).length <= 100 &&
          groupsIn(check).every((object) => /^[^ \p{Control}:]+:[^ \p{Control}:]+$/u.test(object)) &&
          /^[^\t\n\f\r ]{2,512}$/u.test(check.tuple_key.user) &&
          /^[^\t\n\f\r ]{2,256}$/u.test(check.tuple_key.object),
      ),
    checks: ({ checks }) => checks.map(({ tuple_key: key }) => `${key.user} ${key.relation} ${key.object}`),
    reply: ({ checks }, verdicts) => ({
      result: Object.fromEntries(
        checks.map(({ correlation_id, tuple_key: { object } }, n) => [
          correlation_id,
          /^[^:#\p{Control}]+:(?!\*$)[^:#\p{Control}]+$/u.test(object)
            ? { allowed: verdicts[n] }
            : { error: { input_error: 'invalid_tuple', message: 'invalid object' } },
        ]),
      ),
    }),
  },
  spicedb: {
    path: '/v1/permissions/checkbulk',
    valid: (body) =>
      only(body, 'consistency', 'items') &&
      within(body.items, 10_000) &&
      body.items.every(
        (item) =>
          only(item, 'resource', 'permission', 'subject', 'context') &&
          [item.resource, item.subject.object].every(({ objectId }) => /^[a-zA-Z0-9/_|\-=+]{1,1024}$/.test(objectId)),
      ),
    checks: ({ items }) =>
      items.map(
        ({ subject: { object: who }, permission, resource: what }) =>
          `${who.objectType}:${who.objectId} ${permission} ${what.objectType}:${what.objectId}`,
      ),
    reply: ({ items }, verdicts) => ({
      checkedAt: { token: 'GgYKBENJQUI=' },
      pairs: items.map((item, n) => ({
        request: { context: null, ...item, subject: { ...item.subject, optionalRelation: '' } },
        item: { permissionship: `PERMISSIONSHIP_${verdicts[n] ? 'HAS' : 'NO'}_PERMISSION`, partialCaveatInfo: null },
      })),
    }),
  },
}

/** What each adapter needs beside `url`, and the verb that it asks about by default. */
export const ENGINES = {
  authzen: { options: {}, verb: 'read' },
  openfga: { options: { storeId: STORE_ID }, verb: 'viewer' },
  spicedb: { options: { token: TOKEN }, verb: 'view' },
}

/**
 * `grants` holds lines such as `user:acme/ann read document:acme/a`. `respond` gets the right reply
 * and the request, and may give another reply or a `Response`.
 */
export function mockEngine(name) {
  const protocol = PROTOCOLS[name]
  const engine = {
    grants: new Set(),
    requests: [],
    /** OpenFGA's. */
    model: { id: 'latest', type_definitions: [{ type: 'document', relations: { viewer: { this: {} } } }] },
    respond: (reply) => reply,
    grant(who, ...documents) {
      for (const document of documents) engine.grants.add(`user:${who} ${ENGINES[name].verb} document:${document}`)
    },
    async fetch(url, { method, headers, body: text, signal }) {
      if (method === 'GET' && engine.model && /\/authorization-models(\/\w+|\?page_size=1)$/.test(url)) {
        const { model } = engine
        return Response.json(url.search ? { authorization_models: [model] } : { authorization_model: model })
      }
      if (method === 'GET') return new Response(null, { status: 403 })
      // A Go server reads an unpaired surrogate as U+FFFD.
      const body = JSON.parse(text, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value))
      const request = { url: String(url), headers: new Headers(headers), body, signal, checks: protocol.checks(body) }
      engine.requests.push(request)
      if (method !== 'POST' || !request.url.endsWith(protocol.path)) return new Response(null, { status: 404 })
      if (!protocol.valid(body)) return Response.json({ code: 3, message: 'invalid request' }, { status: 400 })
      const verdicts = request.checks.map((check, n) =>
        [check, ...groupsIn(body.checks?.[n]).map((group) => check.replace(/^\S+/, group))].some((it) =>
          engine.grants.has(it),
        ),
      )
      const reply = await engine.respond(protocol.reply(body, verdicts), request)
      return reply instanceof Response ? reply : Response.json(reply)
    },
  }
  return engine
}
