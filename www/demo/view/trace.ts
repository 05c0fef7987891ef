// A request's way through the gate, drawn from the event that the gate gave to `onDecision`.
import type { Decision, Reason } from 'mayread'
import type { Run } from '../model/caches.ts'
import type { Exchange } from '../model/session.ts'
import { fileOf, REVISIONS, type Revision } from '../model/world.ts'
import { type Child, fill, h, part, quoted } from './dom.ts'
import { type Icon, icon } from './icons.ts'
import { companyOf, FOUND_BY_TOOL, list, teamOf } from './words.ts'

type Check = Decision['checks'][number]
type State = 'passed' | 'stopped' | 'skipped'

const ICONS: Record<State, Icon> = { passed: 'check', stopped: 'cross', skipped: 'dash' }

export function showTrace(exchange: Exchange): void {
  fill(part('trace'), ...[key, entry, sources, pipeline, outcome].map((draw) => draw(exchange)))
  fill(part('event'), JSON.stringify(exchange.mayread.decision, undefined, 2))
}

function key({ person, moment, mayread: { decision } }: Exchange): HTMLElement {
  const company = companyOf(decision.tenantId ?? '')
  const readers = {
    principal: `${person.name}’s own answers`,
    groups: `answers made for the ${teamOf(person)} team at ${company}`,
    tenant: `answers made for anyone at ${company}, and no other company`,
  }
  const bumped = Object.entries(REVISIONS).filter(([name]) => moment.revisions[name as Revision] > 1)
  return stage(
    'Lookup',
    'passed',
    'The same question',
    h('p', {}, `It looks among ${readers[moment.share]}.`),
    note('A capital at the start of a word and a question mark make no difference.'),
    bumped.length > 0 && note(`It skips answers from an earlier ${list(bumped.map(([, word]) => word))} revision.`),
  )
}

function entry({ mayread: { decision } }: Exchange): HTMLElement {
  const { checks, reason } = decision
  // This reason replaces that of the lookup, so there may have been an entry or none.
  if (reason === 'filter_failed') return stage('Entry', 'skipped', 'Not reported', note('The event names no entry.'))
  if (reason === 'authorizer_failed')
    return stage('Entry', 'skipped', 'None checked', note('Not without the authorizer.'))
  if (reason === 'expired') return stage('Entry', 'stopped', 'Expired', note('An entry is never served past its time.'))
  if (checks.length === 0)
    return stage(
      'Entry',
      'skipped',
      'None found',
      note('No answer is stored for this question, or it is from before a change to the documents or revisions.'),
    )
  const ids = checks.map((check) => h('p', {}, idOf(check.entryId), check.shared ? ' shared' : ' private'))
  const headline = checks.length === 1 ? 'One checked' : 'Several checked'
  return stage('Entry', 'passed', headline, ...ids, note('A match alone releases nothing.'))
}

function sources(exchange: Exchange): HTMLElement {
  const { decision, earlierRuns } = exchange.mayread
  const { checks, outcome, reason } = decision
  if (reason === 'filter_failed') return stage('Source check', 'skipped', 'Not reported')
  if (reason === 'authorizer_failed')
    return stage('Source check', 'stopped', 'Cannot tell', note('The authorizer is down.'))
  if (checks.length === 0) return stage('Source check', 'skipped', 'No entry to check')
  const lists = checks.flatMap((check) => [
    checks.length > 1 && h('p', {}, idOf(check.entryId), check.reason === 'released' ? ' released' : ' refused'),
    h('ul', {}, ...check.sources.map((it) => checked(exchange, it, earlierRuns.get(check.entryId)))),
  ])
  const hit = outcome === 'hit'
  return stage('Source check', hit ? 'passed' : 'stopped', hit ? 'Entry released' : 'Entry refused', ...lists)
}

function checked(
  exchange: Exchange,
  { id, role, verdict }: Check['sources'][number],
  run: Run | undefined,
): HTMLElement {
  const { name } = exchange.person
  const unreadable = fileOf(exchange.moment.files, id).deleted ? 'deleted since' : `${name} may not read it`
  const words = { readable: `${name} may read it`, unreadable, changed: 'edited since' }[verdict]
  const holds = verdict === (role === 'withheld' ? 'unreadable' : 'readable')
  const label = { used: 'Used', guard: 'Found at the same time', withheld: 'Left out of the stored answer' }[role]
  return source(exchange, id, holds ? 'check' : 'cross', `${label}, ${holds ? 'and' : 'but'} ${words}`, run)
}

function pipeline(exchange: Exchange): HTMLElement {
  const { decision, run } = exchange.mayread
  const { outcome, sourceIds, withheldIds } = decision
  if (outcome === 'hit') return stage('Retrieval', 'skipped', 'Not needed', note('No search, and no model call.'))
  if (outcome === 'blocked')
    return stage('Retrieval', 'stopped', 'Stopped', note('The authorizer is down, so no text was loaded.'))
  const candidates = [
    ...withheldIds.map((id) =>
      source(exchange, id, 'lock', `Never loaded, as ${exchange.person.name} may not read it`, run),
    ),
    ...sourceIds.map((id) => source(exchange, id, 'check', 'Allowed, then loaded', run)),
  ]
  const body = candidates.length > 0 ? h('ul', {}, ...candidates) : note('No document matched.')
  return stage('Retrieval', 'passed', 'Searched afresh', body)
}

function outcome({ person: { name }, moment, mayread: { decision } }: Exchange): HTMLElement {
  const hasDeleted = decision.checks[0]?.sources.some(
    ({ id, role }) => role === 'used' && fileOf(moment.files, id).deleted,
  )
  const hasWithheld = decision.checks.some(
    ({ reason, sources }) => reason === 'released' && sources.some(({ role }) => role === 'withheld'),
  )
  const nothingMissing = hasWithheld ? ` ${name} may not read what was left out, so nothing is missing.` : ''
  const reasons: Partial<Record<Reason, string>> = {
    released: `${name} may read every source of the stored answer.${nothingMissing}`,
    no_entry: 'There was no answer to reuse.',
    expired: 'The stored answer was too old.',
    source_unreadable: `The stored answer has a source that ${name} cannot read${hasDeleted ? ', as it has been deleted' : ''}.`,
    source_changed: 'A source has changed since the stored answer was made.',
    withheld_readable: `${name} may read more than went into the stored answer.`,
    authorizer_failed: 'Without the authorizer, the stored answer cannot be released.',
    filter_failed: 'Without the authorizer, nothing is released or retrieved.',
  }
  const { outcome, reason, stored, notStored, entryId = '' } = decision
  return stage(
    'Outcome',
    outcome === 'blocked' ? 'stopped' : 'passed',
    { hit: 'Hit', miss: 'Miss', bypass: 'Bypass', blocked: 'Blocked' }[outcome],
    h('p', {}, reasons[reason], ' ', h('code', {}, reason)),
    stored && note('New entry: ', idOf(entryId)),
    notStored === 'no_sources' && note('An answer without sources is not stored.'),
  )
}

function stage(name: string, state: State, headline: string, ...body: Child[]): HTMLElement {
  return h(
    'li',
    { className: state },
    h('span', { className: 'node' }, icon(ICONS[state])),
    h('h4', {}, name),
    h('p', { className: 'headline' }, headline),
    ...body,
  )
}

function source({ moment }: Exchange, id: string, mark: Icon, words: string, run: Run | undefined): HTMLElement {
  const title = h('b', {}, quoted(fileOf(moment.files, id).title))
  const tool = run?.toolIds.includes(id) && h('i', {}, FOUND_BY_TOOL)
  return h('li', { className: `source ${mark}` }, icon(mark), title, h('span', {}, words), tool)
}

const note = (...text: Child[]): HTMLElement => h('p', { className: 'note' }, ...text)

const idOf = (entryId: string): HTMLElement => h('code', {}, entryId.slice(0, 6))
