import type { Reason } from 'mayread'
import { advise } from '#internal'
import type { Logged } from './logged.ts'

const OUTAGE = "The decision's detail, and onError, say more."

/** For the causes that the gate gives no advice on, since they are no mistake in setting it up. */
const REMEDIES: Partial<Record<Reason, string>> = {
  no_entry:
    'Nobody whose answer could be reused had asked this. Sharing, or matching by wording, makes more questions repeats. If sharing is on, notShared in a decision says why an answer stayed with its asker.',
  expired:
    'The answer had outlived its TTL. A longer one gives more hits, if versions or purges end the answers that an edit outdates.',
  purged:
    'A purge had ended the answer, or the store had lost a record. If you seldom purge, give the store more memory.',
  source_unreadable: 'The reader may not read a source of the answer. The cache did its job.',
  source_changed: 'A source had been edited. The cache did its job.',
  withheld_readable: 'The reader may read more than the stored answer was made from, and so got a fuller one.',
  corrupt_entry: 'A stored value did not open. Check that all replicas have the same secrets and version.',
  ttl_zero: 'The TTL is 0, or the cache headers of the answer give it no lifetime.',
  no_store: 'The origin asked that the answer not be stored.',
  key_bypass: 'The route is set not to be cached.',
  other_endpoint: 'The call was to an endpoint that is not cached, such as that for embeddings.',
  method: 'The request was no GET or POST.',
  status: 'The origin gave another status than 200.',
  aborted: 'The client hung up before the answer ended.',
  empty_answer: 'The answer had no text.',
  answer_error:
    'The answer stated a failure. If that is its data, such as the status of a ticket, put it under a name of your own.',
  tool_call: 'The answer asked the client to run a tool, or waited for a person.',
  unidentified: 'The request had no valid sign-in.',
  identify_refused: 'The sign-in was refused.',
  buffer_full: 'Too many long bodies were open at once. Raise limits.bufferBytes.',
  receipt_missing:
    "The reply named no sources, though its route requires them. Check that the back end's replies have not changed shape.",
  invalid_receipt: `The list of sources was malformed. ${OUTAGE}`,
  store_failed: `The store failed or was too slow. ${OUTAGE}`,
  authorizer_failed: `The authorizer failed or was too slow. ${OUTAGE}`,
  filter_failed: `A permission check inside the origin failed. ${OUTAGE}`,
  origin_failed: `The origin threw an error. ${OUTAGE}`,
}

/** These name a field, a header or a tool between quotes in their `detail`, and each name has a remedy of its own. */
const NAMING: string[] = ['server_history', 'tool_ran', 'vary'] satisfies Reason[]

/** Why a request was no hit. If its answer was not stored either, that is why the next one will miss too. */
export function causeOf({ reason: first, notStored, outcome, detail }: Logged): { reason: string; name: string } {
  const reason = (outcome === 'miss' && notStored) || first
  return { reason, name: (NAMING.includes(reason) && detail?.match(/"(.{1,200})"/)?.[1]) || '' }
}

export function remedyFor(example: Logged): string {
  const { reason, name } = causeOf(example)
  if (Object.hasOwn(REMEDIES, reason)) return REMEDIES[reason as Reason] as string
  try {
    const advice = advise({ reason: reason as Reason, name, dialect: example.isFromProxy ? 'proxy' : 'library' })
    if (advice) return `On a route such as ${example.route ?? 'this'}, ${advice}`
  } catch {
    // A later release may have reasons that these rules do not know.
  }
  return 'docs/reasons.md says when this occurs.'
}
