import type { Authorizer, Principal } from 'mayread'
import { authzen } from 'mayread/authzen'
import { openfga } from 'mayread/openfga'
import { spicedb } from 'mayread/spicedb'
import { cannotTell } from '#internal'
import type { RequestEnv } from '../request-env.ts'
import type { Settings } from '../settings.ts'
import { httpEngine } from './http.ts'
import { probeEngine } from './probe.ts'
import { traceOf } from './trace.ts'

/** Cerbos matches rules by role. Everyone has this one, and conditions read the groups. */
const CERBOS_ROLES = { 'cerbos.roles': ['user'] }

export function createAuthorizer(settings: Settings): Authorizer<RequestEnv> {
  // An id that is left out gets the adapter's default, which begins with the tenant.
  const entity = (type: string, id: string) => (settings.ENGINE_IDS === 'plain' ? { type, id } : { type })
  const action = settings.ENGINE_ACTION
  const common = {
    url: settings.ENGINE_URL,
    token: settings.ENGINE_TOKEN,
    headers: ({ env }: { env: RequestEnv }) => ({ ...traceOf(env), ...settings.ENGINE_HEADERS }),
    subject: ({ principalId }: Principal) => entity(settings.ENGINE_SUBJECT_TYPE ?? 'user', principalId),
    resource: (id: string) => entity(settings.ENGINE_RESOURCE_TYPE ?? 'document', id),
  }

  switch (settings.ENGINE) {
    case undefined:
      return () => Promise.reject(cannotTell('ENGINE', 'it is not set'))
    case 'http':
      return httpEngine(settings)
    case 'probe':
      return probeEngine(settings)
    case 'cerbos':
      return authzen({ ...common, action, subject: (it) => ({ ...common.subject(it), properties: CERBOS_ROLES }) })
    case 'authzen':
      return authzen({ ...common, action })
    case 'openfga':
      return openfga({
        ...common,
        relation: action,
        storeId: settings.OPENFGA_STORE_ID as string,
        authorizationModelId: settings.OPENFGA_MODEL_ID,
      })
    case 'spicedb':
      return spicedb({ ...common, permission: action, token: settings.ENGINE_TOKEN as string })
  }
}
