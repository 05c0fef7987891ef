import { read } from './recipes/files.js'

/** The blocks of code on a page, or in the section of it under this heading, each with its language. */
export function snippetsOf(page, heading) {
  const text = heading ? read(page).split(`\n## ${heading}\n`)[1].split('\n## ')[0] : read(page)
  return Array.from(text.matchAll(/^```(\w*)\n([\s\S]*?)^```$/gm), ([, language, code]) => ({ language, code }))
}
