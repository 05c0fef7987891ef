import { STORIES, type Story } from '../model/stories.ts'
import { fill, h, part } from './dom.ts'
import { icon } from './icons.ts'

/** Gives the function that shows which story is on. */
export function mountStories(play: (story: Story) => void): (story: Story) => void {
  const links = STORIES.map((story) => {
    const badge = h('span', { className: 'play' }, icon('play'))
    const link = h('a', { href: `#${story.id}` }, badge, h('span', {}, story.title))
    // A link to the address that is shown already changes nothing, but its story should start over.
    link.addEventListener('click', () => link.hash === location.hash && play(story))
    return link
  })
  fill(part('stories'), ...links.map((link) => h('li', {}, link)))

  return (story) => {
    const position = STORIES.indexOf(story)
    for (const link of links) link.ariaCurrent = link === links[position] ? 'true' : null
    centre(links[position] as HTMLElement)
    document.title = `mayread: ${story.title}`
    fill(part('story-title'), story.title)
    fill(part('story-setting'), story.setting)
    const next = STORIES[position + 1]
    for (const link of document.querySelectorAll<HTMLAnchorElement>('a.next')) {
      link.href = `#${(next ?? STORIES[0]).id}`
      fill(link, next ? 'Next story' : 'First story', icon('arrow'))
    }
  }
}

/** On a narrow screen the stories are one row that scrolls sideways. */
function centre(link: HTMLElement): void {
  const row = part('stories')
  row.scrollLeft = link.offsetLeft - (row.clientWidth - link.offsetWidth) / 2
}

/** Says that the visitor's own steps will be dropped with the next story, or just have been. */
export function showRestart({ own = 0, dropped = 0 }: { own?: number; dropped?: number }): void {
  const steps = dropped === 1 ? 'step was' : `${dropped} steps were`
  fill(
    part('restart'),
    dropped > 0 && `This story started over from the sample data, so your own ${steps} dropped.`,
    own > 0 && 'Choosing a story starts over from the sample data, and drops your own steps.',
  )
}

/** A link may have been typed by hand, or have picked up a slash, a query or a full stop on its way. */
export function storyAt(hash: string): Story {
  const words: string[] =
    hash
      .toLowerCase()
      .replace(/%[\da-f]{2}/g, ' ')
      .match(/[a-z]+/g) ?? []
  return words.flatMap((word) => STORIES.filter(({ id }) => id === word))[0] ?? STORIES[0]
}
