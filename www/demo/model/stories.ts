// A story says what people do. What each cache makes of it is computed when it is played.
import remoteWork from '../../worker/sample/fernwick/remote-work.md'
import { PEOPLE, type Person } from '../../worker/sample/people.ts'
import canteen from './canteen.md'
import type { Action } from './session.ts'
import type { Setup } from './world.ts'

export interface Story extends Setup {
  /** Its link is this after a `#`. */
  id: string
  title: string
  setting: string
  actions: Action[]
}

export const SUGGESTIONS = {
  Salaries: 'What is the salary band for a senior engineer?',
  Acquisition: 'What did the board decide about the acquisition?',
  'Remote work': 'How many days can I work remotely?',
  'Heron launch': 'When is the Heron launch?',
  'Battery fault': 'What caused the battery fault?',
  'Songkran, in Thai': 'สงกรานต์หยุดกี่วัน',
} as const

export const STORIES: readonly [Story, ...Story[]] = [
  {
    id: 'salary',
    title: 'A colleague gets the salary answer',
    setting: 'Priya, in the People team, may read the salary bands. Ben, an engineer, may not. He asks what she asked.',
    share: 'tenant',
    actions: asks('Salaries', 'priya', 'priya', 'ben'),
  },
  {
    id: 'revoked',
    title: 'Access is revoked',
    setting: 'Dara loses access to the board minutes, and asks again. A cache key for each person would not help here.',
    share: 'principal',
    actions: [
      ...asks('Acquisition', 'dara', 'dara'),
      { kind: 'access', person: personOf('dara'), id: 'fernwick/acquisition', readable: false },
      ...asks('Acquisition', 'dara'),
    ],
  },
  {
    id: 'tenant',
    title: 'Another tenant asks the same',
    setting: 'Two companies use one assistant. Priya works at Fernwick Cycles, and Mei at Saltmarsh Tea.',
    share: 'tenant',
    actions: asks('Salaries', 'priya', 'priya', 'mei'),
  },
  {
    id: 'updated',
    title: 'The policy is updated',
    setting: 'After Chloe has asked, the remote work policy goes from two days a week to three.',
    share: 'tenant',
    actions: [
      ...asks('Remote work', 'chloe', 'chloe'),
      { kind: 'edit', id: 'fernwick/remote-work', markdown: remoteWork.replace('two days', 'three days') },
      ...asks('Remote work', 'chloe'),
    ],
  },
  {
    id: 'granted',
    title: 'A new grant brings a fuller answer',
    setting: 'Ben asks about a launch whose plan he may not read. Then he is given access to it, and asks again.',
    share: 'tenant',
    actions: [
      ...asks('Heron launch', 'ben', 'ben'),
      { kind: 'access', person: personOf('ben'), id: 'fernwick/heron-launch', readable: true },
      ...asks('Heron launch', 'ben'),
    ],
  },
  {
    id: 'shared',
    title: 'Two colleagues safely share one answer',
    setting: 'Ben and Chloe may both read the incident review, so one answer can serve the two of them.',
    share: 'tenant',
    actions: asks('Battery fault', 'ben', 'chloe'),
  },
  {
    id: 'wording',
    title: 'A question is typed differently',
    setting: 'Chloe asks what Ben asked, with no capitals and no question mark. Neither changes its meaning.',
    share: 'tenant',
    actions: [typed('ben', 'How many days of holiday do I get?'), typed('chloe', 'how many days of holiday do i get')],
  },
  {
    id: 'tool',
    title: 'A tool finds a source in mid-stream',
    setting: 'While Niran’s answer is streaming, a tool adds a line from the launch plan. Ben may not read that plan.',
    share: 'tenant',
    hasTool: true,
    actions: ['niran', 'niran', 'ben'].map((id) => typed(id, 'Tell me about the folding cargo bike')),
  },
  {
    id: 'index',
    title: 'The search index is out of date',
    setting:
      'This assistant trusts the permissions in its search index, which has not heard that Dara lost the minutes.',
    share: 'principal',
    trustsIndex: true,
    actions: [
      ...asks('Acquisition', 'dara'),
      { kind: 'access', person: personOf('dara'), id: 'fernwick/acquisition', readable: false },
      typed('dara', 'When does due diligence end?'),
    ],
  },
  {
    id: 'upload',
    title: 'An upload costs no model call',
    setting: 'A new document might change any answer, so mayread searches again. This one leaves the prompt as it was.',
    share: 'tenant',
    actions: [
      ...asks('Remote work', 'chloe'),
      { kind: 'upload', id: 'fernwick/canteen', tenantId: 'fernwick', markdown: canteen },
      ...asks('Remote work', 'chloe'),
    ],
  },
]

export function personOf(principalId: string): Person {
  const person = PEOPLE.find((it) => it.principalId === principalId)
  if (!person) throw new Error(`there is no sample person ${principalId}`)
  return person
}

function asks(topic: keyof typeof SUGGESTIONS, ...people: string[]): Action[] {
  return people.map((id) => typed(id, SUGGESTIONS[topic]))
}

function typed(principalId: string, question: string): Action {
  return { kind: 'ask', person: personOf(principalId), question }
}
