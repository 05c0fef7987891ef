import type { Grants } from '../../worker/knowledge/grants.ts'
import { createSample } from '../../worker/sample/index.ts'
import type { Person } from '../../worker/sample/people.ts'

/** A search index's own copy of who may read what. It learns of a grant at once, and of a revocation at its next sync. */
export class IndexCopy {
  readonly grants: Grants = createSample().grants
  /** It goes up whenever the copy changes, as a search may then give other results. */
  revision = 1
  #revoked: { person: Person; id: string }[] = []

  grant(person: Person, id: string): void {
    this.#revoked = this.#revoked.filter((it) => it.person !== person || it.id !== id)
    this.grants.grant(person, id)
    this.revision++
  }

  revoke(person: Person, id: string): void {
    this.#revoked.push({ person, id })
  }

  sync(): void {
    for (const { person, id } of this.#revoked.splice(0)) this.grants.revoke(person, id)
    this.revision++
  }
}
