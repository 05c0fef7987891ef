import type { Principal } from 'mayread'
import { fromJson, isObject } from '../kinds.ts'

const FIELDS = ['tenantId', 'principalId', 'groups', 'sources']

/** Who asks, and the documents in their prompt. The gate checks each value. */
export interface Asker {
  principal: Principal
  sources: string[]
}

/** Reads the header `Mayread-Asker`, or says what is wrong with it. */
export function askerOf(header: string, tenant: string | undefined): Asker | { problem: string } {
  // Servers read other bytes in different ways, and an id must be exact.
  if (/[^\t -~]/.test(header)) return { problem: 'must be ASCII. Escape other characters as JSON does, with \\u' }
  const given = fromJson(header)
  if (!isObject(given)) return { problem: 'must be one JSON object' }
  // A misspelt `sources` would skip the check.
  if (Object.keys(given).some((name) => !FIELDS.includes(name))) {
    return { problem: `has a field other than ${FIELDS.join(', ')}` }
  }
  const { tenantId = tenant, principalId, groups, sources = [] } = given
  if (tenant !== undefined && tenantId !== tenant) return { problem: "has another tenantId than the proxy's TENANT" }
  if (!Array.isArray(sources)) return { problem: 'must have a list of ids as its sources' }
  return { principal: { tenantId, principalId, groups: groups ?? undefined } as Principal, sources }
}
