// One scripted week in the life of a chat app. The people and documents are fictional.
import { expect } from 'vitest'

export const PEOPLE = { ann: ['staff', 'hr'], cat: ['hr', 'staff'], bob: ['staff'] }
/** Each has its workspace, the group that may read it, and its text. */
export const DOCUMENTS = {
  leave: ['uk', 'staff', 'Leave is 25 days'],
  pay: ['uk', 'hr', 'Pay on leave is 91000'],
  'us-leave': ['us', 'staff', 'Leave is 15 days'],
}
export const UPLOAD = { id: 'new', workspace: 'uk', body: 'Leave at new year is extra' }

export const COLLEAGUE = ['a colleague', "a colleague's follow-up"]

const [FIRST, NEXT] = ['How much leave?', 'And is it paid?']

/**
 * Plays the week, and gives each reply with whether the model was called for it, and the rows that were saved.
 * `app` is a recipe's driver, and `model` the scripted model.
 */
export async function playWeek(app, model) {
  const [replies, called] = [{}, {}]
  async function ask(step, who, chat, question = FIRST, { workspace = 'uk', language = 'English' } = {}) {
    const before = model.calls
    replies[step] = await app.ask(who, chat, { question, workspace, language })
    called[step] = model.calls > before
  }

  // Advice comes after three misses for one cause, and not once a route has hit.
  for (const topic of ['travel', 'pensions', 'parking']) await ask(topic, 'ann', topic, `What about ${topic}?`)
  await ask('a first turn', 'ann', 'a1')
  await ask('a follow-up', 'ann', 'a1', NEXT)
  await ask('a repeat', 'ann', 'a2', 'how much leave')
  await ask('another repeat', 'ann', 'a3')
  await ask('the same follow-up', 'ann', 'a3', NEXT)
  await ask('that follow-up to another turn', 'ann', 'travel', NEXT)
  await ask('another workspace', 'ann', 'a4', FIRST, { workspace: 'us' })
  await ask('another language', 'ann', 'a5', FIRST, { language: 'Thai' })
  await ask('a colleague', 'cat', 'c1')
  await ask("a colleague's follow-up", 'cat', 'c1', NEXT)
  await ask('someone who may read less', 'bob', 'b1')

  await app.deleteChat('ann', 'a1')
  await ask('after a deleted conversation', 'ann', 'a1', NEXT)

  model.fails = true
  await ask('a model that fails halfway', 'ann', 'a6', 'Any leave for moving house?')
  model.fails = false
  await ask('after that failure', 'ann', 'a7', 'Any leave for moving house?')

  for (const chat of ['a8', 'a9']) await ask(`a booking in ${chat}`, 'ann', chat, 'Book two days of leave')

  await app.edit('leave', 'Leave is 30 days')
  await ask('after an edit', 'ann', 'a10')
  await app.revoke('pay')
  await ask('after a revocation', 'ann', 'a11')
  await ask('before an upload', 'ann', 'a12')
  await app.upload('ann', UPLOAD)
  await ask('after an upload', 'ann', 'a13')

  await app.setQuota('ann', 1)
  await ask('the last of a quota', 'ann', 'a14')
  await ask('a spent quota', 'ann', 'a15')
  return { replies, called, rows: await app.rows() }
}

/**
 * `play(mode)` plays the week on a new app: with no cache, as the recipe is, or with sharing. `repliesHit` are the steps
 * that hit although their answers do not, in a recipe with `modelFetch`.
 */
export async function expectSameWeek(play, repliesHit = [...COLLEAGUE, 'a booking in a9']) {
  const [plain, cached, shared] = [await play('none'), await play('recipe'), await play('shared')]
  const text = (step) => plain.replies[step].text
  // The week would prove nothing if its events did not show in the answers.
  expect(['a first turn', 'another workspace', 'after an edit', 'after an upload'].map(text)).toEqual(
    ['91000', '15 days', '30 days', UPLOAD.body].map((words) => expect.stringContaining(words)),
  )
  expect(text('someone who may read less') + text('after a revocation')).not.toContain('91000')
  const steps = ['a first turn', 'a follow-up', 'another language', 'that follow-up to another turn']
  expect(new Set([...steps, 'a model that fails halfway', 'after that failure'].map(text)).size).toBe(6)
  expect(plain.replies['a spent quota'].status).not.toBe(plain.replies['a first turn'].status)
  expect([plain.rows.bookings.length, plain.rows.chats.length > 15]).toEqual([2, true])

  const hits = ({ called }) => Object.keys(called).filter((step) => !called[step] && plain.called[step])
  for (const run of [cached, shared]) {
    expect(run.replies).toEqual(plain.replies)
    expect(withoutIds(run.rows)).toEqual(withoutIds(plain.rows))
  }
  const own = ['a repeat', 'another repeat', 'the same follow-up', 'before an upload', 'the last of a quota']
  expect(hits(cached).sort()).toEqual([...own, ...repliesHit].sort())
  expect(hits(shared)).toEqual(expect.arrayContaining([...own, ...COLLEAGUE]))

  const ids = shared.rows.chats.flatMap(({ messages }) => messages.flatMap(({ id }) => id ?? []))
  expect(new Set(ids).size).toBe(ids.length)
}

const withoutIds = (rows) =>
  JSON.parse(JSON.stringify(rows, (name, value) => (/^(id|toolCallId|tool_call_id)$/.test(name) ? undefined : value)))
