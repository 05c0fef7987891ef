// What the visitor sees and points at.
import { part } from './dom.ts'

const MARGIN = 12

/** Where the stories' cards fill the screen, the story comes to the top. Elsewhere nothing moves from under the pointer. */
export function revealStory(): void {
  const title = part('story-title')
  const { top } = title.getBoundingClientRect()
  if (matchMedia('(width < 46rem)').matches || top < 0 || top > innerHeight * 0.75) moveBy(top - MARGIN, title)
}

/** Scrolls as little as it takes to show both verdicts, and the question too if that fits. */
export function revealVerdicts(): void {
  const box = (selector: string): DOMRect => (document.querySelector(selector) as Element).getBoundingClientRect()
  const toSeeLast = box('#mayread .verdict').bottom + MARGIN - innerHeight
  const toSeeQuestion = Math.min(0, box('#exchange').top - MARGIN)
  moveBy(Math.min(box('#ordinary .verdict').top, Math.max(toSeeLast, toSeeQuestion)), part('exchange'))
}

/** If the focus would end up out of sight, it goes to `target`. */
function moveBy(pixels: number, target: HTMLElement): void {
  const focused = document.activeElement ?? document.body
  const { top, bottom } = focused.getBoundingClientRect()
  const isLost = focused === document.body || top < pixels || bottom > pixels + innerHeight
  if (isLost && pixels !== 0) target.focus({ preventScroll: true })
  scrollBy(0, pixels)
}

/** When the first click of a double click opens or closes a dialog, the second lands on whatever is there now. */
export function ignoreStrayClicks(): void {
  let dialog: Element | null = null
  function check(event: MouseEvent): void {
    const own = (event.target as Element).closest('dialog')
    if (event.detail <= 1) dialog = own
    if (own === dialog) return
    event.preventDefault()
    event.stopPropagation()
  }
  for (const type of ['mousedown', 'click'] as const) addEventListener(type, check, { capture: true })
}
