import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'

const read = (path) => readFileSync(path, 'utf8')
const found = (text, pattern) => Array.from(text.matchAll(pattern), ([, it]) => it).sort()
const PAGES = readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : []))

test('the manual lists every reason and error code, and no other', () => {
  const [reasons, codes] = read('docs/reasons.md').split('## Reasons')[1].split('## Error codes')
  const [declared] = read('www/harness/wasm/generated/mayread.d.ts').match(/^export type Reason = .*/m)
  const names = (text, pattern) => found(found(text, pattern).join(), /`(\w+)`/g)
  expect(names(reasons, /^\| (`.+?) \|/gm)).toEqual(found(declared, /"(\w+)"/g))
  expect(names(codes, /^(- .+)/gms)).toEqual(found(read('www/harness/error.ts'), /^ {2}\| '(\w+)'$/gm))
})

test('each file that the threat model or the architecture names is there', () => {
  const promises = read('docs/threat-model.md').split('| Promise')[1].split('\n## ')[0]
  const tests = found(found(promises, /\| ([^|]+)\|$/gm).join(), /`([\w/-]+)`/g)
  const sources = found(read('docs/architecture.md'), /`([\w/-]+\.(?:rs|ts|js))`/g)
  const paths = [
    ...tests.map((name) => `tests/harness/${name}.test.js`),
    ...sources.map((path) => (path.endsWith('.ts') ? `www/harness/${path}` : path)),
  ]
  expect(paths.length).toBeGreaterThan(20)
  expect(paths.filter((path) => !existsSync(path))).toEqual([])
})

test('the README leads to every page, and every link to a file and a heading', () => {
  expect(PAGES.filter((page) => !read('README.md').includes(`](${page}`))).toEqual([])
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-')
  for (const page of ['README.md', ...PAGES]) {
    for (const link of found(read(page), /\]\((?!https:)(.+?)\)/g)) {
      const [file, heading] = link.split('#')
      const path = file ? join(dirname(page), file) : page
      expect(existsSync(path), `${link} in ${page}`).toBe(true)
      if (heading) expect(found(read(path), /^#+ (.+)$/gm).map(slug), page).toContain(heading)
    }
  }
})
