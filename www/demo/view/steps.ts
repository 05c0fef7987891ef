import type { Exchange, Step } from '../model/session.ts'
import type { Story } from '../model/stories.ts'
import { fileOf, REVISIONS } from '../model/world.ts'
import { fill, h, part, quoted } from './dom.ts'
import { SHARES } from './words.ts'

const MAX_SHOWN = 8
const QUOTED_LENGTH = 24

/** The latest steps, each with its number. A request is a button that brings its answers back. */
export function showSteps(steps: Step[], story: Story, pick: (exchange: Exchange) => void): void {
  const item = (step: Step, position: number): HTMLElement => {
    const number = h('b', {}, `${position + 1} `)
    if (step.kind !== 'ask') return h('li', {}, h('span', { className: 'change' }, number, describe(step)))
    const last = steps.slice(0, position).findLast((it) => it.kind === 'ask')
    const isSame = last?.question === step.question
    const isNew = position >= story.actions.length && !isSame
    const again = isSame ? ' again' : ' something else'
    const ending = isNew ? ` “${shortened(step.question)}”` : last?.person === step.person ? again : ''
    const label = h('span', {}, `${step.person.name} asks`, quoted(ending))
    return h('li', {}, h('button', { type: 'button', value: `${position}`, onclick: () => pick(step) }, number, label))
  }
  fill(part('steps'), ...steps.map(item).slice(-MAX_SHOWN))
}

export function pressStep(position: number): void {
  for (const button of part('steps').querySelectorAll('button'))
    button.ariaPressed = String(button.value === `${position}`)
}

function shortened(question: string): string {
  const letters = [...question.trim()]
  return letters.length > QUOTED_LENGTH ? `${letters.slice(0, QUOTED_LENGTH).join('').trimEnd()}…` : letters.join('')
}

export function describe(step: Exclude<Step, Exchange>): string {
  const title = (id: string): string => `“${fileOf(step.moment.files, id).title}”`
  switch (step.kind) {
    case 'access':
      return `${step.person.name} ${step.readable ? 'gets' : 'loses'} access to ${title(step.id)}`
    case 'edit':
      return `${title(step.id)} is ${step.restores ? 'restored' : 'edited'}${step.reranks ? ', so the app tells mayread that search results may differ' : ''}`
    case 'upload':
      return `${title(step.id)} is uploaded`
    case 'sync':
      return 'The search index catches up'
    case 'delete':
      return `${title(step.id)} is deleted`
    case 'revision':
      return `The ${REVISIONS[step.name]} revision goes to ${step.moment.revisions[step.name]}`
    case 'clock':
      return `${step.minutes} minutes pass`
    case 'share':
      return `Answers are shared with ${SHARES[step.share].toLowerCase()}`
    case 'authorizer':
      return `The authorizer ${step.up ? 'is back' : 'goes down'}`
  }
}
