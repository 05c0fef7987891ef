import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'

test('c.var.mayread is typed in the routes behind the middleware', () => {
  const flags = ['--ignoreConfig', '--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext']
  const options = { cwd: new URL('../../..', import.meta.url), encoding: 'utf8' }
  const { status, stdout } = spawnSync('node_modules/.bin/tsc', [...flags, 'tests/support/traffic/typed.ts'], options)
  expect([stdout, status]).toEqual(['', 0])
})
