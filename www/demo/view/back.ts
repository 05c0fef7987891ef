// Makes the browser's Back close a dialog. Each open dialog has an entry in the history, at the address of the story.

const openDialogs = (): HTMLDialogElement[] => [...document.querySelectorAll<HTMLDialogElement>('dialog[open]')]

/** How many dialogs were open when the current entry was made. */
const depth = (): number => history.state?.dialogs ?? 0

export const hasOpenDialog = (): boolean => openDialogs().length > 0

export function closeDialogsOnBack(): void {
  /** Whether the page is stepping back over the entries of dialogs that have closed. That takes a moment. */
  let isRewinding = false
  /** A link that was followed in that moment. It waits, as the step back would undo it. */
  let waitingLink: HTMLAnchorElement | undefined
  /** The address at which the dialogs were opened. */
  let address = location.href

  function matchHistory(): void {
    if (isRewinding) return
    const wanted = openDialogs().length
    address = location.href
    while (depth() < wanted) history.pushState({ dialogs: depth() + 1 }, '')
    isRewinding = depth() > wanted
    if (isRewinding) history.go(wanted - depth())
  }

  addEventListener('popstate', () => {
    if (!isRewinding) closeDialogsAbove(depth())
    // The editor has stayed open over typed text, so the page returns to the story that the text belongs to.
    if (hasOpenDialog() && location.href !== address) history.pushState(null, '', address)
    isRewinding = false
    matchHistory()
    const link = waitingLink
    waitingLink = undefined
    link?.click()
  })

  function holdLink(event: MouseEvent): void {
    const link = (event.target as Element).closest<HTMLAnchorElement>('a[href^="#"]')
    if (!link || !isRewinding) return
    event.preventDefault()
    event.stopPropagation()
    waitingLink = link
  }
  addEventListener('click', holdLink, { capture: true })

  // A step back would otherwise scroll away from the answers that the closed dialog has just asked for.
  history.scrollRestoration = 'manual'
  new MutationObserver(matchHistory).observe(document.body, { subtree: true, attributeFilter: ['open'] })
  // A reload keeps the entries, and closes their dialogs.
  matchHistory()
}

/** Closes them from the top, as Escape would, and stops at one that refuses. */
function closeDialogsAbove(count: number): void {
  for (const dialog of openDialogs().slice(count).reverse()) {
    if (!dialog.dispatchEvent(new Event('cancel', { cancelable: true })) && dialog.open) return
    dialog.close()
  }
}
