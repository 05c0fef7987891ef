import type { Revisions } from '../types.ts'
import * as copy from '../wasm/copy.ts'
import type { KeyScope } from '../wasm/rules.ts'

const REVISIONS: copy.Shape<Revisions> = {
  policyRevision: copy.optionalText,
  corpusRevision: copy.optionalText,
  retrievalProfile: copy.optionalText,
  promptVersion: copy.optionalText,
}

/** In the order in which a key has them. */
export function copyRevisions(given: unknown): KeyScope['revisions'] {
  const own = copy.object(given, REVISIONS, 'invalid_option', 'revisions')
  return [own.policyRevision, own.corpusRevision, own.retrievalProfile, own.promptVersion]
}
