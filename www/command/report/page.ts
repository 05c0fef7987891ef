// `--html`: the report as one page, which has no script and loads nothing.
import type { Cause } from './causes.ts'
import { duration, lifetime, nameOf, number, percent, visible } from './format.ts'
import { type Content, html, Markup } from './html.ts'
import type { ReportOptions } from './options.ts'
import { plotOverTime } from './plots.ts'
import { STYLE } from './style.ts'
import type { Summary } from './tally.ts'
import {
  aboutBounds,
  caveats,
  explanationOf,
  headingsOf,
  headlines,
  introduction,
  period,
  SHARES,
  titleOf,
  tokens,
} from './words.ts'

const SHOWN_TENANTS = 50
/** In pixels. Text in a plot shrinks with it, so a phone gets one that is drawn for its width. */
const WIDTHS = { wide: 880, narrow: 340 }
/** Fewer bars than this show no change over time. */
const MIN_BARS = 3

export function asPage(modes: Summary[], { tenant, person, source }: ReportOptions, warnings: string[]): string {
  const narrowed = Object.entries({ tenant, person, source }).flatMap(([kind, id]) =>
    id === undefined ? [] : ` For the ${kind} ${visible(id)}.`,
  )
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>mayread report</title>
<style>${new Markup(STYLE)}</style>
<main>${warnings.map((warning) => html`<p class="warning">Warning: ${visible(warning)}.</p>`)}
${modes.map((summary) => article(summary, narrowed.join('')))}</main>
</html>
`.text
}

function article(summary: Summary, narrowed: string): Markup {
  const figures = headlines(summary).map(
    ([label, figure, note]) => html`<div><dt>${label}</dt><dd class="figure">${figure}</dd><dd>${note}</dd></div>`,
  )
  return html`<article>
<h1>${titleOf(summary)}</h1>
<p>${period(summary)}${narrowed} ${introduction(summary)}</p>
<dl class="figures">${figures}</dl>
${[causes, bounds, overTime, leaks, tenants, lacks].flatMap((section) => section(summary) ?? [])}
</article>`
}

function causes(summary: Summary): Markup | undefined {
  if (summary.causes.length === 0) return undefined
  const all = summary.requests - summary.hits
  const rows = summary.causes.map((cause) =>
    row(
      html`<strong>${cause.title}</strong> <code>${visible(cause.reason)}</code>`,
      `${number(cause.requests)} (${percent(cause.requests, all)})`,
      html`${bar(cause.requests / all)}${detailsOf(cause)}`,
    ),
  )
  return html`<h2>${headingsOf(summary).causes}</h2><ul class="rows">${rows}</ul>`
}

function detailsOf(cause: Cause): Markup[] {
  const { advice } = cause
  const forDeveloper = advice.map((text) => html`<p>${visible(text)}</p>`)
  return [
    ...explanationOf(cause).map((text) => html`<p>${visible(text)}</p>`),
    ...(advice.length > 0 ? [html`<div class="developer"><h3>For the developer</h3>${forDeveloper}</div>`] : []),
  ]
}

function bounds(summary: Summary): Markup | undefined {
  const { requests } = summary
  if (summary.bounds.length === 0) return undefined
  const rowOf = (ttlSeconds: number): Markup => {
    const figures = summary.bounds.filter((it) => it.ttlSeconds === ttlSeconds)
    const cells = figures.map(({ hits }) => html`<td>at most <strong>${percent(hits, requests)}</strong></td>`)
    return html`<tr><th scope="row">${lifetime(ttlSeconds)}</th>${cells}</tr>`
  }
  const rows = [...new Set(summary.bounds.map(({ ttlSeconds }) => ttlSeconds))].map(rowOf)
  const headings = ['Kept for', SHARES.principal, SHARES.tenant].map((text) => html`<th scope="col">${text}</th>`)
  return html`<h2>${headingsOf(summary).bounds}</h2><p>${aboutBounds(summary)}</p>
<table><thead><tr>${headings}</tr></thead><tbody>${rows}</tbody></table>`
}

const KEY = html`<span class="key hit"></span>Hits &nbsp; <span class="key"></span>Other requests`

function overTime(summary: Summary): Markup | undefined {
  const [stretch] = summary.overTime
  if (!stretch || summary.overTime.length < MIN_BARS) return undefined
  const plots = Object.entries(WIDTHS).map(
    ([name, width]) => html`<div class="${name}">${new Markup(plotOverTime(summary, width))}</div>`,
  )
  return html`<h2>${headingsOf(summary).overTime}</h2><p>${KEY}, for each ${duration(stretch.to - stretch.from)}.</p>${plots}`
}

function leaks(summary: Summary): Markup | undefined {
  if (summary.leaksPrevented === 0) return undefined
  const rows = summary.refusedSources.map(({ tenantId, ids, refusals }) =>
    row(
      ids === null ? 'All other documents' : visible(ids.join(', ')) || 'Documents that the log does not name',
      number(refusals),
      tenantId === null ? '' : html`<p>${visible(tenantId)}</p>`,
    ),
  )
  return html`<h2>${headingsOf(summary).leaks}</h2>
<p>Each time, an answer or a prompt had a document that its asker may not read. Some of those people then got another stored answer, made from what they may read. These are the documents, each with its tenant.</p>
<ul class="rows">${rows}</ul>`
}

function tenants({ tenants: all, shadow }: Summary): Markup | undefined {
  const [busiest] = all
  if (!busiest) return undefined
  const rows = all.slice(0, SHOWN_TENANTS).map((tenant) => {
    const { tenantId, requests, hits, savedMs } = tenant
    const saving = html`<p>${shadow ? 'Would have saved' : 'Saved'}: time ${duration(savedMs)}, tokens ${tokens(tenant)}.</p>`
    return row(
      nameOf(tenantId),
      `${percent(hits, requests)} of ${number(requests)}`,
      html`${bar(requests / busiest.requests, hits / requests)}${hits > 0 ? saving : ''}`,
    )
  })
  const cut = all.length > SHOWN_TENANTS ? ` These are the busiest ${SHOWN_TENANTS} of ${number(all.length)}.` : ''
  return html`<h2>Tenants</h2><p>A tenant is one customer of the app.${cut} ${KEY}</p><ul class="rows">${rows}</ul>`
}

function lacks(summary: Summary): Markup | undefined {
  const said = caveats(summary).map((text) => html`<p>${text}</p>`)
  return said.length > 0 ? html`<h2>What these figures lack</h2>${said}` : undefined
}

/** Unlike the row of a table, it wraps when there is no room for its name and its figure side by side. */
const row = (name: Content, figure: string, details: Content): Markup =>
  html`<li><div class="head"><span>${name}</span><span class="count">${figure}</span></div>${details}</li>`

/** Both are fractions: `length` of the page's width, and `hits` of the bar's length. */
const bar = (length: number, hits = 0): Markup =>
  html`<div class="bar" style="width:${percent(length, 1)}"><div style="width:${percent(hits, 1)}"></div></div>`
