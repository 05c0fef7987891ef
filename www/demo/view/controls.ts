import type { Action, Exchange } from '../model/session.ts'
import { REVISIONS, type Revision, type Share, TTL_MINUTES, type World } from '../model/world.ts'
import type { AskForm } from './ask.ts'
import { fill, h, part } from './dom.ts'
import { mountGrid } from './grid.ts'
import { revealVerdicts } from './sight.ts'
import { SHARES } from './words.ts'

/** The dialog that changes the world. It is built once and then kept in step, so that the focus stays put. */
export function mountControls(act: (action: Action) => void, form: AskForm): (world: World, shown: Exchange) => void {
  const dialog = part<HTMLDialogElement>('controls')
  let last: Exchange
  part('open-controls').addEventListener('click', () => {
    const draft = form.draft()
    fill(part('ask-again'), draft ? `Ask your question as ${draft.person.name}` : `Ask again as ${last.person.name}`)
    dialog.showModal()
  })
  // A notice of what has changed may have pushed the verdicts down.
  dialog.addEventListener('close', revealVerdicts)
  part('close-controls').addEventListener('click', () => dialog.close())
  part('ask-again').addEventListener('click', () => {
    dialog.close()
    if (form.draft()) form.submit()
    else act({ kind: 'ask', person: last.person, question: last.question })
  })

  const radios = (Object.keys(SHARES) as Share[]).map((share) => {
    const onchange = (): void => act({ kind: 'share', share })
    const radio = h('input', { type: 'radio', name: 'share', value: share, onchange })
    part('shares').append(h('label', {}, radio, SHARES[share]))
    return radio
  })

  const revisions = (Object.keys(REVISIONS) as Revision[]).map((name) => {
    const number = h('output')
    const onclick = (): void => act({ kind: 'revision', name })
    part('revisions').append(h('div', {}, h('button', { type: 'button', onclick }, `Bump ${REVISIONS[name]}`), number))
    return { name, number }
  })

  const move = (minutes: number): HTMLElement =>
    h('button', { type: 'button', onclick: () => act({ kind: 'clock', minutes }) }, `+${minutes} min`)
  fill(part('moves'), move(TTL_MINUTES / 4), move(TTL_MINUTES))

  const down = part<HTMLInputElement>('authorizer-down')
  down.addEventListener('change', () => act({ kind: 'authorizer', up: !down.checked }))

  part('sync').addEventListener('click', () => act({ kind: 'sync' }))

  const showGrid = mountGrid(act)

  return (world, shown) => {
    for (const radio of radios) radio.checked = radio.value === world.share
    for (const { name, number } of revisions) number.value = `now ${world.revisions[name]}`
    fill(
      part('clock'),
      `Lets time pass: ${world.minutes} minutes so far. Both caches keep an answer for ${TTL_MINUTES} minutes.`,
    )
    down.checked = !world.authorizerUp
    part('index-settings').hidden = !world.indexCopy
    last = shown
    showGrid(world, shown)
  }
}
