import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../root.js'

export const read = (path) => readFileSync(join(ROOT, path), 'utf8').replaceAll('\r\n', '\n')

/** The name and text of each block of code on a page. Each must begin with a comment that names its file. */
export const filesOf = (page) =>
  Array.from(read(page).matchAll(/^```.*\n([\s\S]*?)^```$/gm), ([, code]) => [
    code.match(/^(?:\/\/|#|--) (\S+)\n/)[1],
    code,
  ])
