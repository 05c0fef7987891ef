// The part of a recipe that its reader writes. Each answer lists its texts, and has an id that shows a replay.

export async function readableIds({ principalId }, ids) {
  const denied = await (await fetch(`https://login.example.com/denied/${encodeURIComponent(principalId)}`)).json()
  return ids.filter((id) => !denied.includes(id))
}

export const search = (question) => (question.includes('holiday') ? ['holiday'] : ['holiday', 'เงินเดือน'])

export const loadText = (ids) => ids.map((id) => `text of ${id}`)

export const generate = (question, texts) => ({ question, texts, id: crypto.randomUUID() })

export async function* generateWords(question, texts) {
  yield* texts
  if (question === 'fail') throw new Error('the model is down')
  yield crypto.randomUUID()
}
