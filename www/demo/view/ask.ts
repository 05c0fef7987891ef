import { PEOPLE } from '../../worker/sample/people.ts'
import type { Ask } from '../model/session.ts'
import { personOf, SUGGESTIONS } from '../model/stories.ts'
import { fill, h, limit, part } from './dom.ts'
import { askBeforeLeaving } from './leaving.ts'
import { companyOf, teamOf } from './words.ts'

/** Short enough that the gate hashes it without WebCrypto, which a page on plain HTTP does not have. */
const MAX_QUESTION_LENGTH = 160

export interface AskForm {
  /** Puts a request into the form, ready to be varied, unless the visitor has begun one of their own. */
  show(ask: Ask): void
  /** What the visitor has typed or chosen in the open form, and not asked yet. */
  draft(): Ask | undefined
  /** Closes the form to make room for a story, unless it holds a question that was typed and not asked. */
  putAway(): void
  submit(): void
}

export function mountAsk(act: (ask: Ask) => void): AskForm {
  const form = part<HTMLFormElement>('ask')
  const person = part<HTMLSelectElement>('person')
  const question = part<HTMLInputElement>('question')
  const check = limit(question, MAX_QUESTION_LENGTH)
  const setQuestion = (text: string): void => {
    question.value = text
    check()
  }

  for (const [tenantId, people] of Map.groupBy(PEOPLE, (it) => it.tenantId)) {
    const options = people.map((it) => h('option', { value: it.principalId }, `${it.name} (${teamOf(it)})`))
    person.append(h('optgroup', { label: companyOf(tenantId) }, ...options))
  }

  const suggest = ([topic, text]: [string, string]): HTMLElement =>
    h('button', { type: 'submit', onclick: () => setQuestion(text) }, topic)
  fill(part('suggestions'), ...Object.entries(SUGGESTIONS).map(suggest))

  const read = (): Ask => ({ kind: 'ask', person: personOf(person.value), question: question.value })
  let hasDraft = false
  /** The question that the page last put into the field, or that the visitor last asked. */
  let settled = ''
  const hasTyping = (): boolean => question.value !== settled && question.value.trim() !== ''
  askBeforeLeaving(hasTyping)
  form.addEventListener('input', () => {
    hasDraft = true
  })
  form.addEventListener('submit', (event) => {
    event.preventDefault()
    hasDraft = false
    settled = question.value
    act(read())
  })

  const toggle = part('open-ask')
  const setOpen = (isOpen: boolean): void => {
    form.hidden = !isOpen
    toggle.ariaExpanded = String(isOpen)
  }
  toggle.addEventListener('click', () => {
    setOpen(toggle.ariaExpanded !== 'true')
    if (!form.hidden) person.focus()
  })

  return {
    show(ask) {
      if (hasDraft) return
      person.value = ask.person.principalId
      setQuestion(ask.question)
      settled = question.value
    },
    draft: () => (hasDraft && !form.hidden ? read() : undefined),
    putAway() {
      if (hasTyping()) return
      hasDraft = false
      setOpen(false)
    },
    submit: () => form.requestSubmit(),
  }
}
