import type { Authorizer } from 'mayread'
import { cannotTell, inParallel, parseReply } from '#internal'
import { type Expression, search } from '../expression.ts'
import type { RequestEnv } from '../request-env.ts'
import type { Settings } from '../settings.ts'
import { ID } from '../urls.ts'
import { traceOf } from './trace.ts'

/** As many connections as a Worker may have waiting. */
const CONCURRENCY = 6

/** How long a test of the URL holds. A new release of the back end can move a route. */
const TESTED_MS = 60_000

/** Asks the back end for each document as the caller, and takes its status for the verdict. */
export function probeEngine({ ENGINE_URL, ENGINE_VERSION, TOKEN_HEADER }: Settings): Authorizer<RequestEnv> {
  const credentials = ['authorization', 'cookie', 'x-api-key', 'api-key', TOKEN_HEADER]
  let testedAt = Number.NEGATIVE_INFINITY

  /**
   * Checks that the URL refuses a made-up id. Many servers answer every unknown path with their web page, so a mistyped
   * URL would allow every document.
   */
  async function test(get: (url: string) => Promise<Response>): Promise<void> {
    const { ok, status, body } = await get(ENGINE_URL.replaceAll(ID, crypto.randomUUID()))
    await body?.cancel()
    if (ok) throw cannotTell('probe', 'ENGINE_URL allows a document that does not exist, so it decides nothing')
    // Any other status may be about this caller or this moment, and says nothing of the URL.
    if ([400, 404, 410, 422].includes(status)) testedAt = Date.now()
  }

  return async (_, ids, { signal: outer, env }) => {
    const given = [...env.headers].filter(([name]) => credentials.includes(name))
    const headers = { ...traceOf(env), ...Object.fromEntries(given) }
    const get = (url: string, signal = outer): Promise<Response> =>
      fetch(url, { headers, signal, redirect: 'manual', cache: 'no-store' })
    if (Math.abs(Date.now() - testedAt) > TESTED_MS) await test(get)

    const readable: (string | { id: string; version: string })[] = []
    await inParallel(ids, CONCURRENCY, outer, async (id, signal) => {
      const url = urlOf(ENGINE_URL, id)
      if (url === undefined) return
      const reply = await get(url, signal)
      const { ok, status } = reply
      if (ok && ENGINE_VERSION)
        return void readable.push({ id, version: versionOf(await reply.text(), ENGINE_VERSION) })
      await reply.body?.cancel()
      if (ok) readable.push(id)
      else if (status !== 403 && status !== 404) throw cannotTell('probe', `the reply has the status ${status}`)
    })
    return readable
  }
}

function versionOf(reply: string, expression: Expression): string {
  const version = search(expression, parseReply('probe', reply))
  if (typeof version === 'string' || Number.isSafeInteger(version)) return String(version)
  throw cannotTell('probe', 'ENGINE_VERSION finds no text or whole number in the reply')
}

/** `undefined` for an id that could name another resource, which is then denied. */
function urlOf(template: string, id: string): string | undefined {
  const [path = ''] = template.split('?')
  // Many servers decode `%2F` before they resolve a path.
  if (path.includes(ID) && id.split(/[/\\]/).some((segment) => /^\.{0,2}$/.test(segment))) return undefined
  return template.replaceAll(ID, () => encodeURIComponent(id))
}
