import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { loadSettings } from '../../../www/proxy/serve/load.ts'
import { RECIPES } from '../../support/serve.js'

const CLEAN = RECIPES['lightrag.env']
const folder = mkdtempSync(join(tmpdir(), 'mayread-settings-'))
afterAll(() => rmSync(folder, { recursive: true }))

function load(contents, environment = {}) {
  writeFileSync(join(folder, 'proxy.env'), contents)
  return loadSettings(join(folder, 'proxy.env'), environment)
}

const inEachEntry = (change) => CLEAN.replace(/^([A-Z_]+)=([^'].*)$/gm, (_, name, value) => change(name, value))

test.each([
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['a byte order mark', `\ufeff${CLEAN.replace(/^#.*\n/, '')}`],
  ['no last line break', CLEAN.trimEnd()],
  ['export', inEachEntry((name, value) => `export ${name}=${value}`)],
  ['spaces and tabs', inEachEntry((name, value) => ` \t${name} =\u00a0${value} \t\n  `)],
  ['quotes', inEachEntry((name, value) => `${name}="${value}"`)],
  ['comments', inEachEntry((name, value) => `  # it's "${name}=x"\n${name}=${value} # why`)],
  ['an empty value', `SHARE=\nMODE= # later\n${CLEAN}`],
  ['a setting that is given again', `ENGINE=cerbos\n${CLEAN}`],
])('a file with %s has the same settings', (_, contents) => {
  expect(load(contents)).toEqual(load(CLEAN))
})

test.each([
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), 'UTF-8'],
  ['Latin-1', Buffer.from(`PROMPT_VERSION=é\n${CLEAN}`, 'latin1'), 'UTF-8'],
  ['YAML', `SHARE: tenant\n${CLEAN}`, 'line 1 of the settings file is not NAME=value'],
  ['a # that would cut a value short', `\nPROMPT_VERSION=v#2\n${CLEAN}`, 'line 2 of the settings file has a #'],
  ['an open quote', `PROMPT_VERSION='v2\n${CLEAN}`, 'line 1 of the settings file has a quote'],
  ['JSON in double quotes', `ORIGIN_HEADERS="{"a":"b"}"\n${CLEAN}`, 'line 1 of the settings file has a quote'],
  ['several lines with no quotes', CLEAN.replaceAll("'", ''), 'single quotes'],
  ['two values for a setting', `ENGINE=http\n${CLEAN}`, 'a second value'],
  ['an empty list of routes', `ROUTES=\n${CLEAN}`, 'an empty ROUTES'],
  ['a name in lower case', `share=tenant\n${CLEAN}`, '"share" is not a setting'],
])('a file with %s is refused with its cause', (_, contents, cause) => {
  expect(() => load(contents)).toThrow(cause)
})

test('a quoted value keeps its #, and the environment overrides the file unless it is empty', () => {
  const file = `${CLEAN}PROMPT_VERSION='v #2'\nSHARE=groups\nPORT=1`
  expect(load(file, { SHARE: '', PORT: '2' })).toMatchObject({ PROMPT_VERSION: 'v #2', SHARE: 'groups', PORT: 2 })
})
