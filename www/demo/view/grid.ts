import { PEOPLE, type Person } from '../../worker/sample/people.ts'
import type { Exchange } from '../model/session.ts'
import { type Change, fileOf, type World } from '../model/world.ts'
import { fill, h, part, quoted } from './dom.ts'
import { mountEditor } from './editor.ts'
import { icon } from './icons.ts'
import { companyOf, teamOf } from './words.ts'

type Update = (world: World, shown: Exchange) => void

/** Who may read what: a table for each tenant. Gives the function that keeps it in step with the world. */
export function mountGrid(act: (change: Change) => void): Update {
  const edit = mountEditor(act)
  let updates: Update[] = []
  /** The ids of the documents that have a row. An upload adds one, and the next story takes it away. */
  let drawn = ''

  function cell(person: Person, id: string): HTMLElement {
    const box = h('input', { type: 'checkbox' })
    box.addEventListener('change', () => act({ kind: 'access', person, id, readable: box.checked }))
    updates.push(({ grants, files }) => {
      box.checked = grants.readable(person, [id]).length > 0
      box.ariaLabel = `${person.name} may read ${fileOf(files, id).title}`
    })
    return h('td', {}, h('label', {}, box))
  }

  function row(people: Person[], id: string): HTMLElement {
    const button = h('button', { type: 'button' })
    const tag = h('span', { className: 'tag' })
    updates.push(({ files }, { mayread: { decision } }) => {
      // Where a change will matter to the answer on the page.
      const isWithheld = decision.withheldIds.includes(id)
      tag.classList.toggle('withheld', isWithheld)
      fill(tag, decision.sourceIds.includes(id) && 'used', isWithheld && 'withheld')
      const file = fileOf(files, id)
      const title = file.deleted ? h('span', {}, h('s', {}, quoted(file.title)), ' (deleted)') : quoted(file.title)
      fill(button, icon('pencil'), h('span', { className: 'unseen' }, 'Edit '), title)
      button.onclick = () => edit(file)
    })
    return h('tr', {}, h('th', { scope: 'row' }, button, tag), ...people.map((person) => cell(person, id)))
  }

  function table({ files }: World, tenantId: string, people: Person[]): HTMLElement {
    const heads = people.map((person) => h('th', { scope: 'col' }, person.name, h('small', {}, teamOf(person))))
    const rows = [...files.values()].filter((it) => it.tenantId === tenantId).map(({ id }) => row(people, id))
    const head = h('thead', {}, h('tr', {}, h('th', { scope: 'col' }, companyOf(tenantId)), ...heads))
    return h('table', { ariaLabel: companyOf(tenantId) }, head, h('tbody', {}, ...rows))
  }

  return (world, shown) => {
    const ids = [...world.files.keys()].join()
    if (ids !== drawn) {
      drawn = ids
      updates = []
      const tenants = [...Map.groupBy(PEOPLE, (it) => it.tenantId)]
      fill(part('grid'), ...tenants.map(([tenantId, people]) => table(world, tenantId, people)))
      bindArrowKeys(part('grid'))
    }
    for (const update of updates) update(world, shown)
  }
}

/** A table has up to 84 controls, so Tab stops at one of them, and the arrow keys reach the rest. */
function bindArrowKeys(grid: HTMLElement): void {
  const moves: Record<string, [number, number]> = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
  }
  for (const body of grid.querySelectorAll('tbody')) {
    const rows = [...body.rows].map((row) => [...row.querySelectorAll<HTMLElement>('button, input')])
    const stopAt = (stop: unknown): void => {
      for (const control of rows.flat()) control.tabIndex = control === stop ? 0 : -1
    }
    stopAt(rows[0]?.[0])
    body.addEventListener('focusin', ({ target }) => stopAt(target))
    body.addEventListener('keydown', (event) => {
      const move = moves[event.key]
      if (!move || event.altKey || event.metaKey) return
      event.preventDefault()
      const control = event.target as HTMLElement
      const row = rows.findIndex((it) => it.includes(control))
      rows[row + move[0]]?.[(rows[row]?.indexOf(control) ?? 0) + move[1]]?.focus()
    })
  }
}
