import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { convertV4MiniflareOptions, Miniflare } from 'miniflare'

export const COMPATIBILITY_DATE = '2026-12-01'

/** Bundles a worker as wrangler does. `options` add to esbuild's. */
export function bundle(entry, options) {
  return build({
    entryPoints: [entry instanceof URL ? fileURLToPath(entry) : entry],
    outdir: '/worker',
    write: false,
    bundle: true,
    format: 'esm',
    conditions: ['workerd', 'worker', 'browser'],
    external: ['cloudflare:*'],
    loader: { '.wasm': 'copy', '.md': 'text' },
    logLevel: 'error',
    ...options,
  })
}

/** Runs a worker in workerd on loopback. `options` are Miniflare's, such as `bindings`, and those of `bundle`. */
export async function startWorker(entry, { bundle: bundling, ...options } = {}) {
  const { outputFiles } = await bundle(entry, bundling)
  const modules = outputFiles
    .map(({ path, contents, text }) =>
      path.endsWith('.wasm') ? { type: 'CompiledWasm', path, contents } : { type: 'ESModule', path, contents: text },
    )
    .sort((a, b) => b.type.localeCompare(a.type))
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      modules,
      modulesRoot: '/worker',
      compatibilityDate: COMPATIBILITY_DATE,
      cf: false,
      host: '127.0.0.1',
      // Straight to the worker: Miniflare's front port is a worker of its own, which buffers and recompresses.
      unsafeDirectSockets: [{ host: '127.0.0.1', port: 0 }],
      ...options,
    }),
  )
  await miniflare.ready
  const { origin } = await miniflare.unsafeGetDirectURL()
  return { url: origin, miniflare, stop: () => miniflare.dispose() }
}
