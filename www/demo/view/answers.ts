import type { Run } from '../model/caches.ts'
import { type Counts, countsOf } from '../model/counts.ts'
import { type Flaw, type JudgedQuote, leaks, type Verdict } from '../model/judge.ts'
import type { Exchange, Side, Step } from '../model/session.ts'
import { fileOf, REVISIONS } from '../model/world.ts'
import { type Child, fill, h, part, quoted } from './dom.ts'
import { type Icon, icon } from './icons.ts'
import { describe } from './steps.ts'
import { CACHE_NAMES, companyOf, FOUND_BY_TOOL, list, SIDES, teamOf, VERDICTS } from './words.ts'

const ICONS: Record<Verdict, Icon> = {
  safe: 'check',
  leak: 'warning',
  stale: 'clock',
  stopped: 'lock',
  refused: 'dash',
}
const COUNTS: [keyof Counts, string][] = [
  ['hits', 'Hits'],
  ['searches', 'Searches'],
  ['modelCalls', 'Model calls'],
  ['stale', 'Stale'],
  ['leaks', 'Leaks'],
]

/** `change` is the latest one since this request, if there has been any. */
export function showAnswers(exchange: Exchange, change: Exclude<Step, Exchange> | undefined): void {
  const { person, question } = exchange
  const original = otherWording(exchange)
  part('before').hidden = !change
  fill(part('before-what'), change && `These answers are from before this change: ${describe(change)}.`)
  fill(
    part('request'),
    h('span', { className: 'avatar', ariaHidden: 'true' }, person.name.charAt(0)),
    h('p', { className: 'who' }, h('b', {}, person.name), ` (${teamOf(person)}, ${companyOf(person.tenantId)}) asks`),
    h('p', { className: 'question' }, quoted(question)),
    original && h('p', { className: 'original' }, `${original.person.name} had typed: `, quoted(original.question)),
  )
  for (const side of SIDES) {
    const { verdict, passages, value } = exchange[side]
    part(side).dataset.verdict = verdict
    fill(part(`${side}-outcome`), outcomeOf(exchange, side))
    fill(
      part(`${side}-answer`),
      h(
        'p',
        { className: 'verdict' },
        h('strong', {}, icon(ICONS[verdict]), VERDICTS[verdict]),
        ` ${explain(exchange, side, change !== undefined)}`,
      ),
      workOf(exchange, side),
      ...passages.map((passage) => passageOf(exchange, passage)),
      passages.length === 0 && value && h('p', { className: 'nothing' }, value.answer),
    )
  }
  const verdicts = SIDES.map((side) => `${CACHE_NAMES[side]}: ${VERDICTS[exchange[side].verdict]}.`).join(' ')
  fill(part('status'), `${person.name} asks: ${question} ${verdicts}`)
}

export function showCounts(exchanges: readonly Exchange[]): void {
  for (const side of SIDES) {
    const counts = countsOf(exchanges, side)
    const figure = ([name, label]: [keyof Counts, string]): HTMLElement => {
      const number = counts[name]
      return h('div', { className: number > 0 ? name : '' }, h('dt', {}, label), h('dd', {}, `${number}`))
    }
    fill(part(`${side}-counts`), ...COUNTS.map(figure))
  }
  fill(
    part('requests'),
    `Counts for this story, over ${exchanges.length === 1 ? 'one request' : `${exchanges.length} requests`} up to this step.`,
  )
}

/** The request whose answer mayread reused, if it was typed differently. */
function otherWording({ question, mayread: { hit, decision, earlierRuns } }: Exchange): Run | undefined {
  const run = hit ? earlierRuns.get(decision.entryId ?? '') : undefined
  return run?.question === question ? undefined : run
}

const isReplyReused = ({ mayread }: Exchange): boolean => mayread.modelDecision?.outcome === 'hit'

/** Where the two caches differ in their work and not just in their answers, each says what it did. */
function workOf(exchange: Exchange, side: Side): Child {
  const line = (tone: 'good' | 'costly', headline: string, reason: string): HTMLElement =>
    h('p', { className: `call ${tone}` }, h('b', {}, headline), ` ${reason}`)
  const { hit, verdict, work } = exchange[side]
  if (side === 'mayread' && exchange.mayread.modelDecision?.outcome === 'blocked')
    return line('good', 'Prompt not sent.', 'mayread checks its sources first, so the model saw none of it.')
  if (side === 'mayread' && isReplyReused(exchange))
    return line('good', 'Searched again, with no model call.', 'The prompt was the same as before.')
  if (verdict === 'leak' && work.modelCalls > 0)
    return line('costly', 'Sent to the model too.', 'Nothing checked the prompt.')
  if (verdict !== 'safe' || !otherWording(exchange)) return undefined
  if (!hit) return line('costly', 'Model called again.', 'It had no answer for this exact text.')
  const reason = side === 'mayread' ? 'Both wordings are one question.' : 'It had seen this exact text.'
  return line('good', 'Model call saved.', reason)
}

function outcomeOf(exchange: Exchange, side: Side): string {
  const { hit, value } = exchange[side]
  if (!value) return 'Blocked'
  if (!hit) return side === 'mayread' && isReplyReused(exchange) ? 'Miss: reply reused' : 'Miss: new answer'
  const { madeFor } = exchange.ordinary
  return side === 'ordinary' && madeFor ? `Hit: made for ${madeFor.name}` : 'Hit: sources checked'
}

function explain(exchange: Exchange, side: Side, isPast: boolean): string {
  const { name } = exchange.person
  const { verdict, passages, lacks, outdated } = exchange[side]
  const titles = (some: JudgedQuote[]): string => list(some.map(({ title }) => `“${title}”`))
  switch (verdict) {
    case 'refused':
      return `The authorizer is down, so nobody can tell what ${name} may read.`
    case 'stopped':
      return `The search index found a document that ${name} may no longer read.`
    case 'safe':
      if (passages.length === 0) return nothingShown(exchange)
      return isPast
        ? `At that time ${name} could read all of this, and it was current.`
        : `${name} may read all of this, and it is current.`
    case 'leak': {
      const foreign = passages.some(({ flaw }) => flaw === 'foreign')
      return `${name} may not read ${foreign ? 'another company’s ' : ''}${titles(passages.filter(leaks))}.`
    }
    case 'stale': {
      const old = passages.filter(({ flaw }) => flaw)
      const deleted = old.filter(({ flaw }) => flaw === 'deleted')
      if (deleted.length > 0) return `It quotes the deleted ${titles(deleted)}.`
      if (old.length > 0) return `It quotes text that is no longer in ${titles(old)}.`
      const lacking = list(lacks.map((id) => `“${fileOf(exchange.moment.files, id).title}”`))
      if (lacks.length > 0) return `It leaves out text from ${lacking} that ${name} may read now.`
      return `It was made under an earlier ${list(outdated.map((it) => REVISIONS[it]))} revision.`
    }
  }
}

/** The asker gets the same words either way. The visitor is told which it was. */
function nothingShown({ person, mayread }: Exchange): string {
  return mayread.decision.withheldIds.length > 0
    ? `A document matches, but ${person.name} may not read it and is not told of it.`
    : 'There was nothing to leak.'
}

function passageOf({ person, moment }: Exchange, passage: JudgedQuote): HTMLElement {
  const { documentId, title, text, flaw, byTool } = passage
  const notes: Record<Flaw, string> = {
    foreign: `Belongs to ${companyOf(fileOf(moment.files, documentId).tenantId)}`,
    forbidden: `${person.name} may not read this`,
    deleted: 'Deleted since',
    edited: 'Edited since',
  }
  const leaked = leaks(passage)
  return h(
    'figure',
    { className: flaw ? `passage ${leaked ? 'leaked' : 'outdated'}` : 'passage' },
    h('blockquote', {}, flaw ? h('mark', {}, quoted(text)) : quoted(text)),
    h(
      'figcaption',
      {},
      quoted(title),
      byTool && h('i', {}, FOUND_BY_TOOL),
      flaw && h('b', {}, icon(leaked ? 'lock' : 'clock'), notes[flaw]),
    ),
  )
}
