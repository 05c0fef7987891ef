import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { cloudflareTest } from '@cloudflare/vitest-plugin'
import { defineConfig } from 'vitest/config'
import { COMPATIBILITY_DATE } from './support/workerd.js'

const root = fileURLToPath(new URL('..', import.meta.url))
const harness = ['tests/harness/**/*.test.js']
// These limits catch a hang. No test asserts a speed.
const limits = { testTimeout: Number(process.env.TEST_TIMEOUT_MS ?? 120_000), hookTimeout: 180_000 }

export default defineConfig({
  root,
  test: {
    // Many tests wait for other processes, so even two cores have room for two files at once.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      // The built package runs as it is, not as Vite would transform it.
      { root, test: { name: 'node', include: harness, server: { deps: { external: [/harness\/dist/] } }, ...limits } },
      {
        root,
        test: {
          name: 'untracked',
          include: [
            'tests/harness/*/{body-receipts,coalescing,guards,late-sources,reference-model,inside-answers,nesting,stream}.test.js',
          ],
          setupFiles: ['tests/support/untracked.js'],
          server: { deps: { external: [/harness\/dist/] } },
          ...limits,
        },
      },
      {
        root,
        plugins: [
          cloudflareTest({
            miniflare: {
              compatibilityDate: COMPATIBILITY_DATE,
              cf: false,
              modulesRules: [{ type: 'CompiledWasm', include: ['**/*.wasm'] }],
            },
          }),
        ],
        test: { name: 'workerd', include: harness, ...limits },
      },
      {
        root,
        test: {
          name: 'system',
          include: ['tests/system/**/*.test.js'],
          server: { deps: { external: [/harness\/dist/] } },
          ...limits,
        },
      },
      {
        root,
        test: { name: 'backends', include: ['tests/backends/*.test.js'], testTimeout: 300_000, hookTimeout: 900_000 },
      },
      { root, test: { name: 'demo', include: ['tests/demo/**/*.test.js'], ...limits } },
    ],
  },
})
