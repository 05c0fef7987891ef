import type { Authorizer } from 'mayread'
import { cannotTell, inParallel } from '#internal'
import { credentialsOf } from '../identity.ts'
import type { Caller } from '../routes/router.ts'
import type { Settings } from '../settings.ts'
import { ID } from '../urls.ts'

/** As many connections as a Worker may have waiting. */
const CONCURRENCY = 6

/** Asks the back end for each document as the caller, and takes its status for the verdict. */
export function probeEngine(settings: Settings): Authorizer<Caller> {
  return async (_, ids, { signal, env }) => {
    const headers = credentialsOf(env.headers, settings)
    const readable: string[] = []
    await inParallel(ids, CONCURRENCY, signal, async (id, signal) => {
      const url = urlOf(settings.ENGINE_URL, id)
      if (url === undefined) return
      const { ok, status, body } = await fetch(url, { headers, signal, redirect: 'manual', cache: 'no-store' })
      await body?.cancel()
      if (ok) readable.push(id)
      else if (status !== 403 && status !== 404) throw cannotTell('probe', `the reply has the status ${status}`)
    })
    return readable
  }
}

/** `undefined` for an id that could name another resource, which is then denied. */
function urlOf(template: string, id: string): string | undefined {
  const [path = ''] = template.split('?')
  // Many servers decode `%2F` before they resolve a path.
  if (path.includes(ID) && id.split(/[/\\]/).some((segment) => /^\.{0,2}$/.test(segment))) return undefined
  return template.replaceAll(ID, () => encodeURIComponent(id))
}
