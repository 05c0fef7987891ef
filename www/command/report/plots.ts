// Drawn to SVG when the page is made, so that the page needs no script. Their colours are the page's CSS variables.
import * as Plot from '@observablehq/plot'
import { parseHTML } from 'linkedom'
import type { Summary } from './tally.ts'

const { document } = parseHTML('<html></html>')

const FILLS = { requests: 'var(--other)', hits: 'var(--hit)' }
const wholeNumbers = (tick: number): string =>
  Number.isInteger(tick) ? tick.toLocaleString('en', { notation: 'compact' }) : ''

/** Each bar of hits lies over that of all its requests. */
export function plotOverTime({ overTime }: Summary, width: number): string {
  const bars = Object.entries(FILLS).map(([y, fill]) =>
    Plot.rect(overTime, { x1: 'from', x2: 'to', y1: 0, y2: y, fill, insetLeft: width / overTime.length > 6 ? 1 : 0 }),
  )
  const svg = Plot.plot({
    document,
    width,
    className: 'plot',
    style: { fontSize: '13px' },
    height: 240,
    marginBottom: 40,
    marginRight: 28,
    x: { type: 'utc', label: null, ticks: width / 110 },
    y: { grid: true, label: null, ticks: 4, tickFormat: wholeNumbers },
    marks: [...bars, Plot.ruleY([0])],
  })
  // To a screen reader it is one picture. The figures are in the text beside it.
  for (const part of svg.querySelectorAll('[aria-label]')) part.removeAttribute('aria-label')
  svg.setAttribute('role', 'img')
  svg.setAttribute('aria-label', 'Requests and hits over time')
  return svg.outerHTML
}
