import type { Asker } from '../call/call.ts'
import { MayreadError } from '../error.ts'
import { unknownName } from '../options.ts'
import * as copy from '../wasm/copy.ts'
import type { Permissions } from '../wasm/rules.ts'
import { CODES, callPart } from './call-part.ts'

/** Runs a rule that needs the authorizer: once to learn which ids to ask about, and again with the reply. */
export async function withReply<Verdict extends object>(
  caller: Asker,
  rule: (reply?: Permissions) => Verdict | { ask: string[] },
): Promise<Exclude<Verdict, { ask: string[] }>> {
  const first = rule()
  return ('ask' in first ? rule(await ask(caller, first.ask)) : first) as Exclude<Verdict, { ask: string[] }>
}

/** Asks the authorizer and the catalog at once. Their reply serves this one decision and is never kept. */
export async function ask(caller: Asker, ids: string[]): Promise<Permissions> {
  const { gate, reader } = caller
  // Each part gets a list of its own, to sort or empty as it likes.
  const asking = callPart(caller, 'authorize', (io) => gate.authorize(reader.principal, [...ids], io))
  const [allowed, listed] = gate.catalog ? await Promise.all([asking, askCatalog(caller, ids)]) : [await asking]
  return copyPermissions(caller, ids, allowed, listed)
}

/**
 * Gets the current versions of an answer's sources before it is stored, from the catalog or the authorizer. No answer
 * is released on this reply. If the receipt has versions and there is no catalog, the authorizer is asked even though
 * it has given no version so far, because this may be the first call to it.
 */
export async function askVersions(caller: Asker, ids: string[], hasVersions: boolean): Promise<Permissions> {
  const { authorizerKeepsVersions, catalog } = caller.gate
  if (ids.length === 0)
    return { tenantId: caller.reader.identity.tenantId, granted: [], denied: [], versions: [], catalog: undefined }
  if (authorizerKeepsVersions || (hasVersions && !catalog)) return ask(caller, ids)
  return copyPermissions(caller, ids, ids, await askCatalog(caller, ids))
}

async function askCatalog(caller: Asker, ids: string[]): Promise<unknown> {
  const { catalog } = caller.gate
  return catalog && callPart(caller, 'catalog', (io) => catalog(caller.reader.principal, [...ids], io))
}

/** Copies what `authorize` and `catalog` gave. A malformed reply throws, so that it is not mistaken for a denial. */
function copyPermissions({ gate, reader }: Asker, ids: string[], allowed: unknown, listed: unknown): Permissions {
  function copied<T>(part: 'authorize' | 'catalog', read: () => T): T {
    try {
      return copy.reading(CODES[part], `what ${part} gave`, read)
    } catch (error) {
      gate.onError(error, part)
      throw error
    }
  }
  const { granted, versions } = copied('authorize', () => copyGrants(ids, allowed))
  gate.authorizerKeepsVersions ||= versions.length > 0
  const isGranted = new Set(granted)
  const denied = ids.filter((id) => !isGranted.has(id))
  const catalog = gate.catalog && copied('catalog', () => copyRows(ids, listed))
  return { tenantId: reader.identity.tenantId, granted, denied, versions, catalog }
}

function copyGrants(ids: string[], allowed: unknown): Pick<Permissions, 'granted' | 'versions'> {
  const versions: Permissions['versions'] = []
  const idOf = (item: unknown): unknown => {
    // An item with any other field is refused. Otherwise `{ id, allowed: false }` would count as a grant.
    if (!copy.isObject(item) || unknownName(item, { id: true, version: true })) return item
    const [id, version] = [item.id, copy.version(item.version)]
    if (version !== undefined) versions.push([copy.text(id), version])
    return id
  }
  const granted = copy.grantedOf(ids, copy.isList(allowed, copy.MAX_GRANTS) ? allowed.map(idOf) : allowed)
  if (granted && (granted.length > 0 || !isKeyedByOthers(allowed))) return { granted, versions }
  const expected = 'an array or a Set of ids, as strings, or an array of { id, version } with no other field'
  throw new MayreadError('authorizer_failed', `authorize must give ${expected}`)
}

function copyRows(ids: string[], listed: unknown): NonNullable<Permissions['catalog']> {
  const malformed = (): MayreadError =>
    new MayreadError('catalog_failed', 'catalog must give a Map from id, as a string, to { tenantId, version? }')
  if (!(listed instanceof Map)) throw malformed()
  const rows: NonNullable<Permissions['catalog']> = []
  for (const id of ids) {
    const row: unknown = listed.get(id) ?? undefined
    if (copy.isObject(row)) rows.push([id, copy.text(row.tenantId), copy.version(row.version)])
    else if (row !== undefined) throw malformed()
  }
  if (rows.length === 0 && isKeyedByOthers(listed)) throw malformed()
  return rows
}

/** Keyed by numbers or objects, a `Set` or a `Map` would deny every id, for ever and without a word. */
function isKeyedByOthers(reply: unknown): boolean {
  const key: unknown = reply instanceof Set || reply instanceof Map ? reply.keys().next().value : undefined
  return copy.isNumeric(key) || copy.isObject(key)
}
