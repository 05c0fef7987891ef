/** Every character of `token` is compared, so the time that this takes does not say how much of a guess was right. */
export function isToken(given: string | null | undefined, token: string): boolean {
  const guess = given ?? ''
  let differing = guess.length ^ token.length
  for (let at = 0; at < token.length; at++) differing |= guess.charCodeAt(at) ^ token.charCodeAt(at)
  return differing === 0
}
