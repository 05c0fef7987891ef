// The pieces that the trace is drawn with.
import type { Run } from '../model/caches.ts'
import type { Exchange } from '../model/session.ts'
import { fileOf } from '../model/world.ts'
import { type Child, h, quoted } from './dom.ts'
import { type Icon, icon } from './icons.ts'
import { FOUND_BY_TOOL } from './words.ts'

type State = 'passed' | 'stopped' | 'skipped'

const ICONS: Record<State, Icon> = { passed: 'check', stopped: 'cross', skipped: 'dash' }

export function stage(name: string, state: State, headline: string, ...body: Child[]): HTMLElement {
  return h(
    'li',
    { className: state },
    h('span', { className: 'node' }, icon(ICONS[state])),
    h('h4', {}, name),
    h('p', { className: 'headline' }, headline),
    ...body,
  )
}

export function source({ moment }: Exchange, id: string, mark: Icon, words: string, run: Run | undefined): HTMLElement {
  const title = h('b', {}, quoted(fileOf(moment.files, id).title))
  const tool = run?.toolIds.includes(id) && h('i', {}, FOUND_BY_TOOL)
  return h('li', { className: `source ${mark}` }, icon(mark), title, h('span', {}, words), tool)
}

export const note = (...text: Child[]): HTMLElement => h('p', { className: 'note' }, ...text)
