// Each cause in words, for someone who has not read the manual. A remedy that the gate also prints is in
// `src/advice.rs` alone, and `causes.ts` adds it to these.
import type { Reason } from 'mayread'
import type { PastCause } from './history.ts'

export type CauseCode = Exclude<Reason, 'released'> | PastCause | 'no_match' | 'none_readable' | 'others'

const NOTHING = 'No setting would change that.'
const AS_MEANT = 'That is the cache doing its job.'
const OUTAGE = "The app's error log says more."
const MALFORMED =
  'Often an id is a number, where it must be a string. The "detail" of these lines in the log says more.'

/** A heading, and what the cause means or what would change it. */
export const EXPLANATIONS: Record<CauseCode, [title: string, text?: string]> = {
  first_ask: ['Nobody had asked this', `There was no earlier answer to reuse. ${NOTHING}`],
  other_inputs: [
    'It was asked before, with other inputs',
    'The question was the same, but something that came with it was not, such as the earlier turns, a document or a time.',
  ],
  colleague_asked: ['A colleague had asked it', 'The answer was kept for that colleague alone.'],
  expired: ['The earlier answer had expired'],
  max_age_passed: [
    "The app's own headers had ended the earlier answer",
    'The app sends its answers with a short max-age or Expires, which the cache obeys whatever its own setting.',
  ],
  being_made: [
    'The same request was still being answered',
    'In shadow mode such a request counts as a miss, though with the cache on it would have waited and hit. Otherwise the two went to different servers.',
  ],
  purged: [
    'The earlier answer had been cleared',
    'The app told the cache to forget it, or the store lost a record. Clearing one person or one question costs fewer hits than clearing a whole tenant.',
  ],
  entry_lost: [
    'The earlier answer was not in the store',
    'It had not expired. The store was full or had restarted, or another server kept it in its own memory.',
  ],
  not_stored_before: ['The earlier answer had not been stored', 'It is counted under its own cause too.'],
  no_entry: ['No stored answer was found', 'This log lacks what it takes to say why.'],
  no_match: ['No document matched', `An answer with no document is never stored. ${NOTHING}`],
  none_readable: [
    'The asker may read none of the documents that matched',
    `Such an answer is never stored. ${NOTHING}`,
  ],
  others: ['All other causes'],

  source_unreadable: ['The asker may not read a document behind the answer', AS_MEANT],
  source_changed: ['A document had been edited', AS_MEANT],
  withheld_readable: [
    'The asker may read more than the stored answer was made from',
    `They got a fuller one. ${AS_MEANT}`,
  ],
  receipt_conflict: ['Access changed while the answer was being made', AS_MEANT],
  client_no_cache: ['The asker wanted a new answer', 'This happens when someone presses "regenerate".'],
  client_no_store: ['The client asked that nothing be stored'],
  no_store: ['The app asked that the answer not be stored'],
  ttl_zero: ['Answers are set to be kept for no time'],
  key_bypass: ['The app has set these requests not to be cached'],
  method: ['The request was no question', 'Requests that change or delete something are passed on.'],
  other_endpoint: ['The call was not for a reply', 'Calls for embeddings, for example, are passed on.'],
  status: ['The app or the model answered with an error or a redirect'],
  aborted: ['The asker left before the answer ended', NOTHING],
  unidentified: ['The request had no valid sign-in'],
  identify_refused: ['The sign-in was refused'],
  invalid_principal: ['The app described the asker wrongly', MALFORMED],

  server_history: ['The request continues a conversation that the server holds'],
  many_operations: ['The request might have changed something'],
  provider_tool: ["The model's provider looked something up by itself"],
  linked_content: ['The prompt points to content outside itself'],
  tool_ran: ['A tool ran that might have changed something'],
  tool_call: ['The answer asked for a tool to be run, or waited for a person'],
  tools_unseen: ['The cache could not see which tools ran'],
  no_sources: ['The app did not say which documents it used'],
  version_unknown: ['The app did not say which version of a document it used'],
  version_unchecked: ["Nothing could check the documents' versions"],
  receipt_missing: ['The list of documents never came', "Check that the back end's replies have not changed shape."],
  invalid_receipt: ['The list of documents was malformed', MALFORMED],
  receipt_too_large: ['The answer had too many documents'],
  too_many_guards: ['The asker had just been shown too many other documents'],
  receipt_trailer: ['The list of documents came where it cannot be read'],
  receipt_late: ['A document was named after the answer had ended'],
  foreign_call: ['A step of the answer ran for someone else'],
  nested_failed: ['A step of the answer failed, or could not be cached'],
  invalid_json: ['The input or the answer is not plain data'],
  duplicate_name: ['Two cached functions have one name'],
  key_failed: ["The app's own key for the request failed"],
  vary: ['The answer depends on a header that the cache does not compare'],
  encoded: ['The request or the answer could not be read'],
  binary: ['The answer is not text'],
  request_too_large: ['The request was too long'],
  answer_too_large: ['The answer was too long'],
  empty_answer: ['The answer had no text'],
  unfinished: ['The answer broke off'],
  end_unknown: ['Nothing showed that the answer was whole'],
  stopped_early: ['A length limit or a content filter ended the answer'],
  answer_error: ['The answer stated a failure'],

  corrupt_entry: ['A stored answer did not open', 'Check that all servers have the same secret and version.'],
  buffer_full: [
    'Too many long answers were under way at once',
    'The setting limits.bufferBytes gives them more memory.',
  ],
  store_failed: ['The store failed or was too slow', OUTAGE],
  authorizer_failed: ['The permission check failed or was too slow', OUTAGE],
  filter_failed: ["The permission check in the app's search failed", OUTAGE],
  catalog_failed: ['The list of current documents could not be read', OUTAGE],
  revisions_failed: ["The app's current revisions could not be read", OUTAGE],
  similar_failed: ['The search for a rephrased question failed', OUTAGE],
  identify_failed: ['The sign-in could not be checked', OUTAGE],
  origin_failed: ['The app or the model failed', OUTAGE],
  clock_failed: ['The clock failed', OUTAGE],
  rules_failed: ['The cache itself failed', OUTAGE],
}
