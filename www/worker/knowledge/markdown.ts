import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked'

export interface Content {
  /** The first heading, if there is one. */
  title: string | undefined
  passages: Passage[]
}

/** A paragraph with any list that follows it, a row of a table, or a heading with nothing under it. */
export interface Passage {
  /** The headings that it stands under, the outermost first. */
  headings: string[]
  /** Plain text. It opens with its headings, except the title, so that it can be quoted alone. */
  text: string
}

type Block = { kind: 'paragraph' | 'item' | 'row'; text: string } | Heading
type Heading = { kind: 'heading'; text: string; depth: number }

/** Fields such as `owner: people`, with their lists and comments. Any other text between two rules is content. */
const FRONT_MATTER = /^--- *\n[a-z_][\w-]*:( .*)?\n(([a-z_][\w-]*:( .*)?|[ \t#].*|- .*)?\n)*?--- *(\n|$)/
/** A comment that is never closed hides the rest, as it does where Markdown is shown. */
const COMMENT = /<!--.*?(-->|$)/gs

/** A file reads the same whichever line ends its editor wrote, and with or without a byte order mark. */
export function parseMarkdown(markdown: string): Content {
  const body = markdown
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(FRONT_MATTER, '')
  const blocks = readBlocks(body).filter(({ text }) => text !== '')
  const title = blocks.find(({ kind }) => kind === 'heading')

  const passages: Passage[] = []
  let path: Heading[] = []
  for (const [position, block] of blocks.entries()) {
    const [before, open] = [blocks[position - 1], passages.at(-1)]
    if (block.kind === 'heading') {
      path = [...path.filter(({ depth }) => depth < block.depth), block]
      if (isBare(block, blocks[position + 1])) passages.push(passageOf(block.text, path, [title, block]))
    } else if (block.kind === 'item' && open && (before?.kind === 'paragraph' || before?.kind === 'item')) {
      open.text = `${before.kind === 'item' ? endWith(';', open.text) : open.text} ${block.text}`
    } else {
      passages.push(passageOf(block.text, path, [title]))
    }
  }
  return { title: title?.text, passages }
}

/** A heading with nothing under it, such as "Closed on Fridays", is all that its section says. */
const isBare = (heading: Heading, next: Block | undefined): boolean =>
  !next || (next.kind === 'heading' && next.depth <= heading.depth)

/** The text opens with the headings of `path`, except those that are `unquoted`. */
function passageOf(text: string, path: Heading[], unquoted: (Block | undefined)[]): Passage {
  const labels = path.filter((heading) => !unquoted.includes(heading)).map((heading) => endWith(':', heading.text))
  return { headings: path.map((heading) => heading.text), text: [...labels, text].join(' ') }
}

function readBlocks(body: string): Block[] {
  try {
    const tokens = Lexer.lex(body).filter(({ type }) => type !== 'space')
    return tokens.flatMap((token, at) => (isBetweenRules(token, tokens[at - 1]) ? paragraphOf(token) : blocksOf(token)))
  } catch {
    // Thousands of nested quotes or lists overflow the parser's stack. Such a file is still searched, as it was typed.
    return [{ kind: 'paragraph', text: body.trim() }]
  }
}

/** Markdown takes the second rule for the underline of a heading, but the writer has set a paragraph apart. */
const isBetweenRules = (token: Token, before: Token | undefined): boolean =>
  before?.type === 'hr' && token.type === 'heading' && /\n *-+\s*$/.test(token.raw)

const paragraphOf = (token: Token): Block[] => [{ kind: 'paragraph', text: lineOf([token]) }]

function blocksOf(given: Token): Block[] {
  const token = given as MarkedToken
  switch (token.type) {
    case 'heading':
      return [{ kind: 'heading', text: lineOf(token.tokens), depth: token.depth }]
    case 'blockquote':
      return token.tokens.flatMap(blocksOf)
    case 'list':
      return token.items.flatMap(({ tokens }) => tokens.flatMap(blocksOf)).map(({ text }) => ({ kind: 'item', text }))
    case 'table':
      if (token.rows.length === 0) return [{ kind: 'row', text: rowOf([], token.header) }]
      return token.rows.map((row) => ({ kind: 'row', text: rowOf(token.header, row) }))
    default:
      return paragraphOf(token)
  }
}

function rowOf(header: Tokens.TableCell[], row: Tokens.TableCell[]): string {
  const cells = row.map(({ tokens }, column) => [lineOf(header[column]?.tokens ?? []), lineOf(tokens)])
  return cells.flatMap(([name, value]) => (value ? [name ? `${endWith(':', name)} ${value}` : value] : [])).join('; ')
}

const lineOf = (tokens: Token[]): string => tokens.map(textOf).join('').replace(/\s+/g, ' ').trim()

/** HTML stays as it was typed, as an answer is shown as text and never as markup. */
function textOf(token: Token): string {
  if (token.type === 'html') return token.raw.replace(COMMENT, '')
  if (token.type === 'br') return ' '
  // Text that is struck out no longer holds. Single tildes stay, as they may be ranges: "5~10 days or 20~30".
  if (token.type === 'del') return token.raw.startsWith('~~') ? '' : token.raw
  if ('tokens' in token && token.tokens) return token.tokens.map(textOf).join('')
  return 'text' in token ? token.text : ''
}

const endWith = (mark: string, text: string): string => (/[.,;:?!]$/.test(text) ? text : text + mark)
