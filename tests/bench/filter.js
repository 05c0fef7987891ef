import { authorizeIds } from 'mayread/core'
import { ids, READER, repeat } from './fixture.js'
import { interleave, printRatio } from './measure.js'
import * as plain from './plain.js'

/** Half of the 50 candidates are among the reader's 100 grants, and one in five is another tenant's. */
export async function filter() {
  const { LIBRARIES } = await import('./libraries/index.js')
  const all = ids(200)
  const grants = all.filter((_, n) => n % 2 === 0)
  const candidates = all.filter((_, n) => n % 8 === 0 || n % 8 === 3)
  const catalog = new Map(all.map((id, n) => [id, { documentId: id, tenantId: n % 5 ? READER.tenantId : 'other' }]))
  const policy = new Map([[READER.tenantId, new Map([[READER.principalId, new Set(grants)]])]])
  const access = { auth: READER, catalog, policy }

  const others = { 'plain JavaScript': repeat(() => plain.authorizeIds(candidates, access)) }
  for (const [name, setUp] of Object.entries(LIBRARIES)) {
    const can = await setUp(READER, grants)
    others[name] = repeat(() => candidates.filter((id) => can(catalog.get(id))))
  }
  const { mayread, ...times } = await interleave({ mayread: repeat(() => authorizeIds(candidates, access)), ...others })
  for (const name of Object.keys(times)) {
    printRatio(`authorizeIds, 50 candidates, against ${name}`, times[name], mayread, 'as fast')
  }
}
