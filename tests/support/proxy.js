import { readFile } from 'node:fs/promises'
import { vi } from 'vitest'
import { startWorker } from './workerd.js'

export const ORIGIN_SECRET = 'what the proxy and the origin share, in tests'
export const STORE_SECRET = 'what seals the entries in KV, in tests alone'

/** The first block of a language in docs/deploy.md, so that what the page shows is what runs. */
export async function documented(language) {
  const page = await readFile(new URL('../../docs/deploy.md', import.meta.url), 'utf8')
  return page.split(`\`\`\`${language}\n`)[1].split('```')[0]
}

/** Runs the proxy in workerd, and gathers what it logs in `lines`. */
export async function startProxy(
  bindings,
  { entry = new URL('../../www/proxy/index.ts', import.meta.url), ...options } = {},
) {
  const lines = []
  const worker = await startWorker(entry, {
    bindings,
    handleStructuredLogs: ({ message }) => lines.push(message),
    ...options,
  })

  /** Gives the response with the line that was logged for it, which waits until the answer has been stored. */
  async function send(path, init) {
    const before = lines.length
    const response = await fetch(worker.url + path, { redirect: 'manual', ...init })
    const { status, headers } = response
    const text = await response.text()
    const log = JSON.parse(
      await vi.waitUntil(() => lines.slice(before).find((line) => !line.includes('"event":"error"')), {
        timeout: 60_000,
        interval: 5,
      }),
    )
    return { status, headers, text, log, cache: headers.get('cache-status')?.match(/\w+$/)[0] }
  }
  return { ...worker, lines, send }
}
