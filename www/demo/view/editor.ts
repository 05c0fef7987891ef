import type { Change, File } from '../model/world.ts'
import { fill, limit, part } from './dom.ts'
import { askBeforeLeaving } from './leaving.ts'

const MAX_DOCUMENT_LENGTH = 4_000

/** Gives the function that opens a document to be edited, deleted or brought back. */
export function mountEditor(act: (change: Change) => void): (file: File) => void {
  const dialog = part<HTMLDialogElement>('editor')
  const text = part<HTMLTextAreaElement>('markdown')
  const check = limit(text, MAX_DOCUMENT_LENGTH)
  let savedText = ''
  const isChanged = (): boolean => text.value !== savedText
  const finish = (change: Change): void => {
    dialog.close()
    act(change)
  }
  const discardThen = mountDiscard(isChanged)
  guardClosing(dialog, () => discardThen('Discard', () => dialog.close()))
  askBeforeLeaving(() => dialog.open && isChanged())

  return ({ id, title, markdown, deleted }) => {
    fill(part('editor-title'), title)
    fill(part('save'), deleted ? 'Restore' : 'Save')
    text.value = markdown
    // Read back from the field, which changes CRLF to LF.
    savedText = text.value
    text.setSelectionRange(0, 0)
    check()
    part('delete').hidden = deleted
    part('delete').onclick = () => discardThen('Discard and delete', () => finish({ kind: 'delete', id }))
    part('edit').onsubmit = (event) => {
      event.preventDefault()
      if (deleted || isChanged()) finish({ kind: 'edit', id, markdown: text.value })
      else dialog.close()
    }
    dialog.showModal()
  }
}

/** Gives the function that does something which drops the editor's text. If the visitor has typed, it asks them first. */
function mountDiscard(isChanged: () => boolean): (label: string, proceed: () => void) => void {
  const question = part<HTMLDialogElement>('discard')
  part('keep-editing').addEventListener('click', () => question.close())
  return (label, proceed) => {
    if (!isChanged()) return proceed()
    fill(part('discard-edit'), label)
    part('discard-edit').onclick = () => {
      question.close()
      proceed()
    }
    question.showModal()
  }
}

/** Cancel, Escape and Back call `leave`, and do not close the editor themselves. */
function guardClosing(editor: HTMLDialogElement, leave: () => void): void {
  function intercept(event: Event): void {
    event.preventDefault()
    leave()
  }
  part('cancel-edit').addEventListener('click', intercept)
  editor.addEventListener('cancel', intercept)
  // A browser lets a page refuse `cancel` once in a row, so a repeated Escape would get through.
  addEventListener('keydown', (event) => {
    const isOnTop = editor.open && !part<HTMLDialogElement>('discard').open
    if (event.key === 'Escape' && !event.isComposing && isOnTop) intercept(event)
  })
}
