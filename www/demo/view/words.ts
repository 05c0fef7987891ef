import type { Person } from '../../worker/sample/people.ts'
import type { Verdict } from '../model/judge.ts'
import type { Side } from '../model/session.ts'
import type { Share } from '../model/world.ts'

const COMPANIES: Record<string, string> = { fernwick: 'Fernwick Cycles', saltmarsh: 'Saltmarsh Tea' }

export const SIDES: Side[] = ['ordinary', 'mayread']

export const CACHE_NAMES: Record<Side, string> = { ordinary: 'Ordinary cache', mayread: 'mayread' }

export const VERDICTS: Record<Verdict, string> = {
  safe: 'Safe',
  leak: 'Leak',
  stale: 'Stale',
  stopped: 'Stopped',
  refused: 'No answer',
}

export const SHARES: Record<Share, string> = {
  principal: 'Nobody',
  groups: 'The same team',
  tenant: 'The whole company',
}

export const FOUND_BY_TOOL = 'Found by a tool in mid-stream'

export const companyOf = (tenantId: string): string => COMPANIES[tenantId] ?? tenantId

export const teamOf = ({ team }: Person): string => team.charAt(0).toUpperCase() + team.slice(1)

export const list = (items: string[]): string => new Intl.ListFormat('en-GB').format(new Set(items))
