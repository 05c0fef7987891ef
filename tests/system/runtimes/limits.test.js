import { expect, test } from 'vitest'
import { execute } from '../../support/consumer.js'

test('each limit holds at its edge, just past it and at ten times, in 64 MB of heap and 48 MB of wasm memory', async () => {
  const caps = ['--expose-gc', '--max-old-space-size=64', `--wasm-max-mem-pages=${48 * 16}`]
  const { results, buffers } = JSON.parse(
    (await execute(process.execPath, [...caps, 'tests/support/capped.js'])).stdout,
  )
  const past = (outcome) => ['200 stored', outcome, outcome]
  expect(results).toEqual({
    requestBytes: past('200 request_too_large'),
    'requestBytes, by wording': past('200 request_too_large'),
    answerBytes: past('200 answer_too_large'),
    'a record that a receipt is read from': past('502 invalid_receipt'),
    'a part of a receipt': past('broken invalid_receipt'),
    'ids in a receipt': past('200 receipt_too_large'),
    'items in a list': past('502 invalid_receipt'),
    candidates: past('503 filter_failed'),
    groups: past('401 invalid_principal'),
    'an id': past('502 invalid_receipt'),

    'tool calls of the AI SDK': '200 empty_answer',
    'text whose first line is {a}': '200 stored',
    'events with one late CR': '200 stored',
    'events that are not JSON': '200 stored',
    'events of ever new kinds': '200 stored',
    'a list of empty objects': '200 stored',
    'a list of parts': '200 stored',
    'one name, repeated': '200 stored',
    'objects in objects': '200 stored',
    'arrays in arrays': '200 stored',
    'blank lines, read for a receipt': '200 receipt_missing',
  })
  expect(buffers).toBeLessThan(40 * 2 ** 20)
})
