import { type Action, type Exchange, Session } from './model/session.ts'
import type { Story } from './model/stories.ts'
import { showAnswers, showCounts } from './view/answers.ts'
import { mountAsk } from './view/ask.ts'
import { closeDialogsOnBack, hasOpenDialog } from './view/back.ts'
import { mountControls } from './view/controls.ts'
import { fill, part } from './view/dom.ts'
import { isInstallLink, mountInstallLink, revealInstall } from './view/install.ts'
import { askBeforeLeaving } from './view/leaving.ts'
import { ignoreStrayClicks, revealOpening, revealStory, revealVerdicts } from './view/sight.ts'
import { describe, pressStep, showSteps } from './view/steps.ts'
import { mountStories, showRestart, storyAt } from './view/stories.ts'
import { showSummary } from './view/summary.ts'
import { showTrace } from './view/trace.ts'

/** How long each request of a replay stays on the page. */
const BEAT_MS = 1200

let current: Story
let session: Session
/** The request whose answers are on the page. Every story has one. */
let shown: Exchange
let nextBeat: ReturnType<typeof setTimeout> | undefined
let queue: Promise<unknown> = Promise.resolve()

const showStory = mountStories(choose)
const form = mountAsk(act)
const showControls = mountControls(act, form)
part('repeat').addEventListener('click', () => act({ kind: 'ask', person: shown.person, question: shown.question }))
ignoreStrayClicks()
closeDialogsOnBack()
mountInstallLink()

addEventListener('hashchange', () => {
  // A dialog that is still open has refused the new address.
  if (hasOpenDialog()) return
  if (isInstallLink(location.hash)) revealInstall()
  else choose(storyAt(location.hash))
})
inTurn(async () => {
  await play(storyAt(location.hash))
  part('starting').remove()
  part('demo').hidden = false
  // The row of stories had no size to scroll by while it was hidden.
  showStory(current)
  if (isInstallLink(location.hash)) revealInstall()
  else if (location.hash) revealStory()
  else revealOpening()
  askBeforeLeaving(() => session.steps.slice(current.actions.length).some(({ kind }) => kind === 'edit'))
})

function choose(story: Story): void {
  inTurn(async () => {
    const [again, dropped] = [story === current, ownSteps()]
    await play(story)
    showRestart({ dropped })
    // The page shows the end of this story already, so it goes through the requests one by one.
    if (again) replay(exchanges())
    revealStory()
  })
}

async function play(story: Story): Promise<void> {
  current = story
  session = new Session(story)
  for (const action of story.actions) await session.act(action)
  showStory(story)
  showSteps(session.steps, story, pick)
  form.putAway()
  show(exchanges().at(-1) as Exchange)
}

function replay([exchange, ...rest]: Exchange[]): void {
  if (!exchange) return
  show(exchange)
  nextBeat = setTimeout(() => replay(rest), BEAT_MS)
}

function pick(exchange: Exchange): void {
  show(exchange)
  revealVerdicts()
}

function act(action: Action): void {
  inTurn(async () => {
    const step = await session.act(action)
    showSteps(session.steps, current, pick)
    showRestart({ own: ownSteps() })
    if (step.kind === 'ask') return pick(step)
    show(shown)
    fill(part('last-change'), `${describe(step)}.`)
  })
}

function show(exchange: Exchange): void {
  clearTimeout(nextBeat)
  shown = exchange
  const later = session.steps.slice(session.steps.indexOf(exchange))
  showAnswers(
    exchange,
    later.findLast((step) => step.kind !== 'ask'),
  )
  showCounts(exchanges().slice(0, exchanges().indexOf(exchange) + 1))
  showSummary(exchange)
  showTrace(exchange)
  pressStep(session.steps.indexOf(exchange))
  form.show(exchange)
  showControls(session.world, exchange)
  fill(part('last-change'))
}

const exchanges = (): Exchange[] => session.steps.filter((step) => step.kind === 'ask')

const ownSteps = (): number => session.steps.length - current.actions.length

/** One thing at a time, so that the world cannot change between the two caches' answers. */
function inTurn(work: () => Promise<void>): void {
  queue = queue.then(work).catch(reportError)
}
