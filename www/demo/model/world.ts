import type { Context, GateOptions, Principal } from 'mayread'
import type { Grants } from '../../worker/knowledge/grants.ts'
import type { Knowledge } from '../../worker/knowledge/index.ts'
import { DOCUMENTS } from '../../worker/sample/documents.ts'
import { createSample } from '../../worker/sample/index.ts'
import { PEOPLE, type Person } from '../../worker/sample/people.ts'
import { IndexCopy } from './index-copy.ts'

export type Share = NonNullable<GateOptions['share']>
export type Revision = keyof typeof REVISIONS

export const TTL_MINUTES = 60

export const REVISIONS = { policyRevision: 'policy', corpusRevision: 'corpus', promptVersion: 'prompt' } as const

/** How the assistant of a story is built. */
export interface Setup {
  share: Share
  /** It streams its answers, and may run a tool while it does. */
  hasTool?: boolean
  /** Its search trusts the index's copy of the permissions, and does not ask the authorizer. */
  trustsIndex?: boolean
}

/** All that a visitor can change. Neither cache is told of a change. */
export interface World extends Knowledge {
  /** Every document as it was last saved, even if it is deleted now. */
  files: Map<string, File>
  revisions: Record<Revision, number>
  /** When the story began, in milliseconds since 1970. */
  startedAt: number
  /** The clock stands still until it is moved, so that a slow reader sees what a fast one does. */
  minutes: number
  share: Share
  authorizerUp: boolean
  /** Whether the assistant streams its answers, and may run a tool while it does. */
  hasTool: boolean
  /** Present if the search trusts it. */
  indexCopy: IndexCopy | undefined
}

export interface File {
  id: string
  tenantId: string
  title: string
  markdown: string
  deleted: boolean
}

export type Change =
  | { kind: 'access'; person: Person; id: string; readable: boolean }
  | { kind: 'edit'; id: string; markdown: string }
  | { kind: 'upload'; id: string; tenantId: string; markdown: string }
  | { kind: 'sync' }
  | { kind: 'delete'; id: string }
  | { kind: 'revision'; name: Revision }
  | { kind: 'clock'; minutes: number }
  | { kind: 'share'; share: Share }
  | { kind: 'authorizer'; up: boolean }

export function createWorld({ share, hasTool = false, trustsIndex = false }: Setup): World {
  const sample = createSample()
  const files = DOCUMENTS.map(({ id, tenantId, markdown }): [string, File] => [
    id,
    { id, tenantId, markdown, title: titleOf(sample, id), deleted: false },
  ])
  const revisions = { policyRevision: 1, corpusRevision: 1, promptVersion: 1 }
  return {
    ...sample,
    files: new Map(files),
    revisions,
    startedAt: Date.now(),
    minutes: 0,
    share,
    authorizerUp: true,
    hasTool,
    indexCopy: trustsIndex ? new IndexCopy() : undefined,
  }
}

export function apply(world: World, change: Change): void {
  switch (change.kind) {
    case 'access':
      setAccess(world, change.person, change.id, change.readable)
      break
    case 'upload': {
      const { id, tenantId, markdown } = change
      world.library.put(id, tenantId, markdown)
      world.files.set(id, { id, tenantId, markdown, title: titleOf(world, id), deleted: false })
      for (const person of PEOPLE.filter((it) => it.tenantId === tenantId)) setAccess(world, person, id, true)
      break
    }
    case 'sync':
      world.indexCopy?.sync()
      break
    case 'edit': {
      const { id, markdown } = change
      const file = fileOf(world.files, id)
      world.library.put(id, file.tenantId, markdown)
      world.files.set(id, { ...file, markdown, title: titleOf(world, id), deleted: false })
      break
    }
    case 'delete':
      world.library.remove(change.id)
      world.files.set(change.id, { ...fileOf(world.files, change.id), deleted: true })
      break
    case 'revision':
      world.revisions[change.name]++
      break
    case 'clock':
      world.minutes += change.minutes
      break
    case 'share':
      world.share = change.share
      break
    case 'authorizer':
      world.authorizerUp = change.up
      break
  }
}

function setAccess({ grants, indexCopy }: World, person: Person, id: string, readable: boolean): void {
  const action = readable ? 'grant' : 'revoke'
  grants[action](person, id)
  indexCopy?.[action](person, id)
}

export function fileOf(files: ReadonlyMap<string, File>, id: string): File {
  const file = files.get(id)
  if (!file) throw new Error(`there is no sample document ${id}`)
  return file
}

/** A `filter` that goes by these grants alone. It asks no gate, so it writes no receipt. */
export function filterBy(grants: Grants, principal: Principal): Context['filter'] {
  return async (ids, options) =>
    ids.filter((id) => grants.readable(principal, [String(id)]).length > 0).slice(0, options?.limit)
}

export function principalOf({ tenantId, principalId, team }: Person): Principal {
  return { tenantId, principalId, groups: [team] }
}

function titleOf({ library }: Knowledge, id: string): string {
  return library.load([id])[0]?.title ?? id
}
