// A request's way through the gate, drawn from the events that the gate gave to `onDecision`.
import type { Decision, Reason } from 'mayread'
import type { Run } from '../model/caches.ts'
import type { Exchange } from '../model/session.ts'
import { fileOf, REVISIONS, type Revision } from '../model/world.ts'
import { fill, h, part } from './dom.ts'
import { note, source, stage } from './trace-parts.ts'
import { companyOf, list, teamOf } from './words.ts'

type Check = Decision['checks'][number]

export function showTrace(exchange: Exchange): void {
  const { decision, modelDecision } = exchange.mayread
  fill(part('trace'), ...[lookup, sources, search, modelCall, outcome].map((draw) => draw(exchange)))
  fill(part('event'), JSON.stringify(decision, undefined, 2))
  fill(part('model-event'), JSON.stringify(modelDecision, undefined, 2))
  part('model-event').hidden = !modelDecision
}

function lookup(exchange: Exchange): HTMLElement {
  const { checks, reason } = exchange.mayread.decision
  const where = note(whereItLooked(exchange))
  // This reason replaces that of the lookup, so there may have been a stored answer or none.
  if (reason === 'filter_failed')
    return stage('Lookup', 'skipped', 'Not reported', note('The event does not say whether an answer was stored.'))
  if (reason === 'authorizer_failed')
    return stage('Lookup', 'skipped', 'No answer checked', note('That needs the authorizer.'))
  if (reason === 'expired') return stage('Lookup', 'stopped', 'The stored answer is too old', where)
  if (checks.length === 0) {
    const cause = 'None was stored for this question, or the documents or revisions have changed since.'
    return stage('Lookup', 'skipped', 'No answer to reuse', h('p', {}, cause), where)
  }
  const found = checks.map(({ entryId, shared }) =>
    h('p', {}, `Made for ${askerOf(exchange, entryId)}, and ${shared ? 'offered to colleagues' : 'kept private'}.`),
  )
  const headline = checks.length === 1 ? 'Found a stored answer' : `Found ${checks.length} stored answers`
  return stage('Lookup', 'passed', headline, ...found, where)
}

function whereItLooked({ person, moment }: Exchange): string {
  const company = companyOf(person.tenantId)
  const readers = {
    principal: `${person.name}’s own answers`,
    groups: `answers made for the ${teamOf(person)} team at ${company}`,
    tenant: `answers made for anyone at ${company}, and no other company`,
  }
  const bumped = Object.entries(REVISIONS).filter(([name]) => moment.revisions[name as Revision] > 1)
  const skipped = ` It skipped those from an earlier ${list(bumped.map(([, word]) => word))} revision.`
  return `mayread looked among ${readers[moment.share]}.${bumped.length > 0 ? skipped : ''}`
}

/** The name of the person whose request stored this entry. */
const askerOf = ({ mayread }: Exchange, entryId = ''): string =>
  mayread.earlierRuns.get(entryId)?.person.name ?? 'an earlier asker'

function sources(exchange: Exchange): HTMLElement {
  const { decision, earlierRuns } = exchange.mayread
  const { checks, outcome, reason } = decision
  if (reason === 'filter_failed') return stage('Source check', 'skipped', 'Not reported')
  if (reason === 'authorizer_failed')
    return stage('Source check', 'stopped', 'Cannot tell', note('The authorizer is down.'))
  if (checks.length === 0) return stage('Source check', 'skipped', 'Nothing to check')
  const lists = checks.flatMap(({ entryId, reason, sources }) => [
    checks.length > 1 &&
      h('p', {}, `${askerOf(exchange, entryId)}’s answer is ${reason === 'released' ? 'released' : 'refused'}.`),
    h('ul', {}, ...sources.map((it) => checked(exchange, it, earlierRuns.get(entryId)))),
  ])
  const hit = outcome === 'hit'
  return stage('Source check', hit ? 'passed' : 'stopped', hit ? 'Answer released' : 'Answer refused', ...lists)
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

function search(exchange: Exchange): HTMLElement {
  const { decision, run, value } = exchange.mayread
  const { outcome, sourceIds, withheldIds } = decision
  const { trustsIndex } = exchange.moment
  if (outcome === 'hit') return stage('Search', 'skipped', 'Not needed')
  if (!value && !trustsIndex)
    return stage('Search', 'stopped', 'Stopped', note('The authorizer is down, so no text was loaded.'))
  const loaded = trustsIndex ? 'Loaded, as the index allows it' : 'Allowed, then loaded'
  const candidates = [
    ...withheldIds.map((id) =>
      source(exchange, id, 'lock', `Never loaded, as ${exchange.person.name} may not read it`, run),
    ),
    ...sourceIds.map((id) => source(exchange, id, trustsIndex ? 'dash' : 'check', loaded, run)),
  ]
  const body = candidates.length > 0 ? h('ul', {}, ...candidates) : note('No document matched.')
  return stage('Search', 'passed', 'Searched afresh', body)
}

function modelCall(exchange: Exchange): HTMLElement {
  const { hit, modelDecision } = exchange.mayread
  const { name } = exchange.person
  if (hit) return stage('Model call', 'skipped', 'Not needed')
  if (!modelDecision) return stage('Model call', 'skipped', 'No prompt', note('There was no text to answer from.'))
  const { outcome, reason, entryId, stored } = modelDecision
  if (outcome === 'blocked') {
    const cause =
      reason === 'source_unreadable' ? `${name} may not read one of its sources.` : 'The authorizer is down.'
    return stage('Model call', 'stopped', 'Prompt stopped', h('p', {}, cause), logged(reason))
  }
  const allowed = h('p', {}, `${name} may read every source of the prompt.`)
  if (outcome === 'hit') {
    const reused = `The model had replied to this very prompt for ${askerOf(exchange, entryId)}.`
    return stage('Model call', 'passed', 'Reply reused', allowed, note(reused))
  }
  return stage('Model call', 'passed', 'Model called', allowed, stored && note('Its reply is stored for the company.'))
}

function outcome({ person: { name }, moment, mayread: { decision, refusal } }: Exchange): HTMLElement {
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
  const { outcome, reason, stored, notStored } = decision
  if (refusal && moment.trustsIndex)
    return stage('Outcome', 'stopped', 'Blocked', h('p', {}, `${name} gets an error, and no text.`))
  return stage(
    'Outcome',
    outcome === 'blocked' ? 'stopped' : 'passed',
    { hit: 'Hit', miss: 'Miss', bypass: 'Bypass', blocked: 'Blocked' }[outcome],
    h('p', {}, reasons[reason]),
    logged(reason),
    stored && note('The new answer is stored.'),
    notStored === 'no_sources' && note('An answer without sources is not stored.'),
  )
}

const logged = (reason: string): HTMLElement => note('Logged as ', h('code', {}, reason))
