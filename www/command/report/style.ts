export const STYLE = `
:root { color-scheme: light dark; --ink: #1b2430; --soft: #55606e; --paper: #fff; --card: #f3f5f8; --line: #d9dee5; --hit: #0b7a66; --other: #c3cbd6 }
@media screen and (prefers-color-scheme: dark) {
  :root { --ink: #e8ecf1; --soft: #a7b1be; --paper: #14181e; --card: #1e242d; --line: #343d49; --hit: #43c6ac; --other: #4b5666 }
}
* { box-sizing: border-box }
body { margin: 0 auto; padding: 2rem min(1rem, 4vw); max-width: 58rem; overflow-wrap: anywhere; font: 100%/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper) }
h1 { margin: 0; font-size: min(1.9rem, 9vw); line-height: 1.2 }
h2 { margin: 2.5rem 0 .25rem; font-size: 1.25rem }
p { margin: .25rem 0 .75rem; color: var(--soft) }
article + article { margin-top: 4rem; break-before: page }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(9.5rem, 100%), 1fr)); gap: .75rem; margin: 1.5rem 0 0 }
.figures div { padding: 1rem; border-radius: .6rem; background: var(--card) }
.figures dt { font-size: .9rem; font-weight: 600 }
.figures dd { margin: 0; font-size: .85rem; color: var(--soft) }
.figures .figure { font-size: clamp(1.3rem, 5vw, 1.9rem); font-weight: 700; color: var(--ink) }
.key { display: inline-block; width: .8em; height: .8em; margin-right: .3em; border-radius: .15em; background: var(--other) }
.key.hit { background: var(--hit) }
.narrow { display: none }
svg.plot { width: 100%; background: none }
.warning { padding: .75rem 1rem; border: 2px solid var(--ink); border-radius: .6rem; color: var(--ink) }
.rows { margin: 0; padding: 0; list-style: none }
.rows li { padding: .65rem 0; border-bottom: 1px solid var(--line) }
.rows p { margin: .15rem 0 0; font-size: .9rem }
.head { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 1rem }
.count, td { font-variant-numeric: tabular-nums }
code { font-size: .8rem; color: var(--soft) }
.bar { min-width: 2px; height: .5rem; margin: .25rem 0; background: var(--other) }
.bar div { height: 100%; background: var(--hit) }
.developer { margin-top: .4rem; padding: .5rem .75rem; border-radius: .4rem; background: var(--card) }
h3 { margin: 0; font-size: .85rem }
table { width: 100%; table-layout: fixed; border-collapse: collapse }
th, td { padding: .5rem min(.75rem, 2vw) .5rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top }
th { font-weight: 400 }
thead th { font-size: .85rem; color: var(--soft) }
thead th::first-letter { text-transform: uppercase }
@media screen and (max-width: 34rem) {
  .wide { display: none }
  .narrow { display: block }
  table, thead th { font-size: min(.9rem, 6vw) }
}
@media print { body { padding: 0; font-size: 13px; print-color-adjust: exact } li, tr, svg, .figures { break-inside: avoid } h2, h2 + p { break-after: avoid } }
`
