import { describe, expect, onTestFinished, test } from 'vitest'
import { HOSTS } from '../../support/traffic/hosts.js'

const MB = 1e6

describe.each(Object.keys(HOSTS))('on %s', (name) => {
  // The default room is 34 MB, and a buffer may be a quarter longer than what it holds.
  test.each([
    ['200 open streams of 300 KB', 'streams', 48],
    ['the same, which nobody reads', 'stalled', 48],
    ['200 open streams past answerBytes', 'outgrown', 12],
    ['200 hits of 1 MB that nobody reads', 'hits', 12],
    ['60 refused readers of a full shared record', 'refused', 12],
  ])('%s (%s) hold less than %i MB', async (_, crowd, most) => {
    const host = await HOSTS[name]({ APP: 'crowds' })
    onTestFinished(host.stop)
    const before = await host.memory()
    const response = await fetch(`${host.url}/${crowd}`)
    const reader = response.body.getReader()
    await reader.read()
    expect(response.status).toBe(200)
    expect(((await host.memory()) - before) / MB).toBeLessThan(most)
    await reader.cancel()
  })
})
