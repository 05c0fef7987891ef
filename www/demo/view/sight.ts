// What the visitor sees and points at.
import { part } from './dom.ts'

const MARGIN = 12

/**
 * Brings both verdicts into view. On a narrow screen the story also comes to the top. On a wide one nothing moves from
 * under the pointer, as long as the story fits.
 */
export function revealStory(): void {
  const title = part('story-title')
  const toTitle = title.getBoundingClientRect().top - MARGIN
  moveBy(Math.max(scrollToVerdicts(), hasSummary() ? toTitle : Math.min(toTitle, 0)), title)
}

/** A page that is opened with no link to a story stays at its top, unless the screen is too short for the verdicts. */
export function revealOpening(): void {
  scrollBy({ top: Math.max(scrollToVerdicts(), 0), behavior: 'instant' })
}

/** Scrolls as little as it takes to show both answers' verdicts, and stops at the steps if a summary has them too. */
export function revealVerdicts(): void {
  const toSteps = boxOf('#steps').top - MARGIN
  const toLastVerdict = scrollToShow('#mayread .verdict')
  const pixels = hasSummary()
    ? Math.max(scrollToVerdicts(), Math.min(toSteps, Math.max(toLastVerdict, 0)))
    : Math.max(scrollToVerdicts(), Math.min(toSteps, 0))
  moveBy(pixels, part('exchange'))
}

const boxOf = (selector: string): DOMRect => (document.querySelector(selector) as Element).getBoundingClientRect()

/** How far down the page has to scroll for the end of this element to show. */
const scrollToShow = (selector: string): number => boxOf(selector).bottom + MARGIN - innerHeight

const scrollToVerdicts = (): number =>
  hasSummary()
    ? scrollToShow('#summary')
    : Math.max(scrollToShow('#ordinary .verdict'), scrollToShow('#mayread .verdict'))

/** The style sheet shows the summary of both verdicts on a narrow screen. */
const hasSummary = (): boolean => boxOf('#summary').height > 0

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
