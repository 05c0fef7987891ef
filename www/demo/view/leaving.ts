/** Has the browser ask before a reload, a closed tab or a link to another page, whenever `hasTyping` says so. */
export function askBeforeLeaving(hasTyping: () => boolean): void {
  addEventListener('beforeunload', (event) => {
    if (hasTyping()) event.preventDefault()
  })
}
