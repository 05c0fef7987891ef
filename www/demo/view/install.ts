import { part } from './dom.ts'

export const isInstallLink = (hash: string): boolean => hash === '#install'

export function revealInstall(): void {
  part('install-title').focus({ preventScroll: true })
  part('install').scrollIntoView()
}

/** The link leaves the address alone, as that names the story, and coming back to it would start the story over. */
export function mountInstallLink(): void {
  part('to-install').addEventListener('click', (event) => {
    event.preventDefault()
    revealInstall()
  })
}
