import { globSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createLibrary } from '../../../www/worker/knowledge/library.ts'
import { parseMarkdown } from '../../../www/worker/knowledge/markdown.ts'

const CLEAN = '# Holiday\n\nYou get 25 days.\n\nFive carry over.\n'

test.each([
  ['nothing odd', CLEAN],
  ['CRLF and a byte order mark', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['spaces at the ends of lines', CLEAN.replaceAll('\n', ' \n ')],
  ['wrapped lines and no last line end', '#\tHoliday\nYou get\n25 days.\n\n\n\nFive carry over.'],
  ['front matter', `--- \r\nowner: people\r\n---\r\n${CLEAN}`],
  ['front matter with a list', `---\ntags:\n  - leave\n- pay\n\n# a remark\nlast_seen: 2026\n---\n${CLEAN}`],
  ['comments', `<!-- draft\n\n# Old title -->\n${CLEAN}<!-- never closed`],
])('a file with %s gives its title and passages', (_, markdown) => {
  const passages = ['You get 25 days.', 'Five carry over.'].map((text) => ({ headings: ['Holiday'], text }))
  expect(parseMarkdown(markdown)).toEqual({ title: 'Holiday', passages })
})

test.each([
  [
    'nested headings',
    '## Taxis\n### London\nHail one.\n## Trains ##\nBook.',
    ['Taxis: London: Hail one.', 'Trains: Book.'],
  ],
  ['emphasis and code', '**Bold**, _slanted_, `code` and \\*', ['Bold, slanted, code and *']],
  ['struck text', 'You get ~~25~~ 28 days.\n\n~~Ask **first**.~~\n\n- ~~tea~~\n- milk', ['You get 28 days. milk']],
  ['struck text in a heading and a table', '## ~~Old~~ Caps\n| City |\n|-|\n| ~~Rome~~ Oslo |', ['Caps: City: Oslo']],
  ['ranges with tildes', 'Take 5~10 days or 20~30.', ['Take 5~10 days or 20~30.']],
  [
    'headings with no text',
    '## Shop\n### Shut on Fridays\n### Tills\nTwo.\n## No dogs',
    ['Shop: Shut on Fridays', 'Shop: Tills: Two.', 'No dogs'],
  ],
  ['a table with no rows', '| Rome | £3 |\n|-|-|', ['Rome; £3']],
  [
    'links and images',
    '[One](https://a.example), [two][b], ![three](c.png)\n\n[b]: https://b.example',
    ['One, two, three'],
  ],
  ['a quote, a rule and fenced code', '> Quoted\n\n***\n\n```sh\n# no heading\n```', ['Quoted', '# no heading']],
  ['nested lists and tasks', 'Bring:\n\n- [x] a lock\n  - its key\n- [ ] lights', ['Bring: a lock; its key; lights']],
  ['a table', '| City | Cap |\n|-|-|\n| Rome | *£3* |\n| Oslo | |', ['City: Rome; Cap: £3', 'City: Oslo']],
  ['numeric character references', '&#163;3 or &#x20AC;4', ['£3 or €4']],
  ['signs that are no markup', 'R&D costs < 5 * 3 in a_b_c', ['R&D costs < 5 * 3 in a_b_c']],
])('a file with %s gives plain text', (_, markdown, texts) => {
  expect(parseMarkdown(`# Guide\n\n${markdown}`).passages.map(({ text }) => text)).toEqual(texts)
})

test.each([
  '---\nDogs are welcome.\n---\nCats are not.',
  '---\n\nDogs are welcome.\n\n---\n\nCats are not.',
  '---\r\nDogs are\r\nwelcome.\r\n---\r\n# Pets\r\nCats are not.',
  '# Pets\n\n---\nDogs are welcome.\n---\n\nCats are not.',
])('text between two rules is kept: %j', (markdown) => {
  expect(parseMarkdown(markdown).passages.map(({ text }) => text)).toEqual(['Dogs are welcome.', 'Cats are not.'])
})

test.each([
  '# Dogs are welcome',
  '# Pets\n\nCats are not.\n\n## Dogs are welcome',
  '# Dogs are welcome\n# Cats\nNo.',
  '---\nNote: dogs are welcome\n---\n# Pets',
  '---\nnote: read this\nDogs are welcome\n---',
])('the search finds the dogs in %j', (markdown) => {
  const library = createLibrary()
  library.put('pets', 'acme', markdown)
  expect(library.search('acme', 'Are dogs welcome?')).toEqual(['pets'])
})

test('a file that is nested too deeply to parse is still searched', () => {
  const library = createLibrary()
  library.put('deep', 'acme', `${'>'.repeat(3_990)} taxis`)
  expect(library.search('acme', 'taxis')).toEqual(['deep'])
})

test('a document that is saved again keeps its version, unless it reads differently', () => {
  const library = createLibrary()
  const versions = [CLEAN, CLEAN, `${CLEAN.replaceAll('\n', '\r\n')} `, CLEAN.replace('Five', 'Six')].map(
    (markdown) => {
      library.put('holiday', 'acme', markdown)
      return library.catalog(['holiday']).get('holiday').version
    },
  )
  expect(versions).toEqual([1, 1, 1, 2])
})

test('every sample file says that it is fictional, and no answer quotes that', () => {
  const files = globSync('www/worker/sample/*/*.md')
  expect(files).toHaveLength(20)
  for (const markdown of files.map((file) => readFileSync(file, 'utf8'))) {
    expect(markdown).toContain('fictional')
    expect(JSON.stringify(parseMarkdown(markdown))).not.toContain('fictional')
  }
})

test('a document that is removed and put back has a new version', () => {
  const library = createLibrary()
  library.put('holiday', 'acme', CLEAN)
  expect(library.search('acme', 'holidays')).toEqual(['holiday'])
  library.remove('holiday')
  expect([library.search('acme', 'holidays'), library.catalog(['holiday']).size]).toEqual([[], 0])
  library.put('holiday', 'acme', CLEAN)
  expect(library.catalog(['holiday']).get('holiday')).toEqual({ tenantId: 'acme', version: 2 })
})
