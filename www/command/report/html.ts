/** What `html` has made, and so may go into a page as it is. */
export class Markup {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

export type Content = string | Markup | Markup[]

/** Every string in it is escaped, so a name from a log stays text. */
export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  const written = (content: Content): string =>
    typeof content === 'string'
      ? content.replace(/[&<>"']/g, (it) => `&#${it.charCodeAt(0)};`)
      : [content]
          .flat()
          .map(({ text }) => text)
          .join('')
  return new Markup(String.raw({ raw: parts }, ...contents.map(written)))
}
