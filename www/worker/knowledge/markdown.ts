export interface Content {
  /** The opening heading, if there is one. */
  title: string | undefined
  /** One for each paragraph, with any list that follows it, and after the subheading that it stands under. */
  passages: string[]
}

const FRONT_MATTER = /^--- *\n.*?\n--- *(\n|$)/s
/** One that is never closed hides the rest, as it does where Markdown is shown. */
const COMMENT = /<!--.*?(-->|$)/gs
const UNDERLINED = /^(\S.*)\n {0,3}(?:=+|-{2,}) *$/gm
const HEADING = /^ {0,3}#{1,6}[ \t](.*)$/m
const ITEM = /^[ \t]*(?:[-*+•]|\d{1,3}[.)])[ \t]+/m
/** A blank line ends a passage, unless a list goes on after it. */
const BREAK = new RegExp(`\\n\\s*\\n(?!${ITEM.source})`, 'm')

/** A file reads the same whichever line ends its editor wrote, and with or without a byte order mark. */
export function parseMarkdown(markdown: string): Content {
  const body = markdown
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(FRONT_MATTER, '')
    .replace(COMMENT, '')
    .replace(UNDERLINED, '# $1')
  // Text and headings in turn.
  const [opening = '', title, underTitle = '', ...rest] = body.split(HEADING)
  const passages = [opening, underTitle].flatMap(paragraphsOf)
  for (let at = 0; at < rest.length; at += 2) {
    const heading = rest[at]?.trim() ?? ''
    const prefix = /[:?]$/.test(heading) ? heading : `${heading}:`
    passages.push(...paragraphsOf(rest[at + 1] ?? '').map((text) => `${prefix} ${text}`))
  }
  return { title: title?.trim() || undefined, passages }
}

function paragraphsOf(text: string): string[] {
  return text
    .split(BREAK)
    .map((paragraph) => {
      const [lead, ...items] = paragraph.split(ITEM).map((it) => it.replace(/\s+/g, ' ').trim())
      const list = items.map((item, n) => (n === items.length - 1 || /[.,;:?!]$/.test(item) ? item : `${item};`))
      return [lead, ...list].join(' ').trim()
    })
    .filter((passage) => passage !== '')
}
