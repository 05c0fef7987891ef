import {
  type Bytes,
  callPart,
  concat,
  decode,
  encode,
  type Failure,
  isRulesFailure,
  type Rephrase,
  readRecords,
  writeRecord,
} from '../../harness/internal.ts'
import { type Audience, type Parts, Rephrasings } from './search.ts'

/**
 * After a miss by wording: looks up each earlier question that means the same, as if this reader had typed it. Whatever
 * `embed`, `confirm` or the index say, the reader can only reach an entry that they could have asked for.
 */
export const rephraseWith =
  (parts: Parts): Rephrase =>
  async (call, missed, { lookUp, scopeOf, storeKeys }) => {
    const [{ gate, report }, { question, read }] = [call, missed]
    const { subject, matched } = 'subject' in question.keying ? question.keying : {}
    if (!subject || !matched?.typed || !read || read.failure) return missed
    const withoutText = matched.body.subarray(0, matched.textStart)
    const { keys } = storeKeys(scopeOf(call, read.revisions), subject, withoutText, false)
    const { tenantGeneration: tenant, principalGeneration: principal } = read.held[0] ?? {}
    const audiences: Audience[] = []
    if (tenant && principal) audiences.push({ shared: false, key: keys.own, generations: concat([tenant, principal]) })
    if (tenant && keys.shared) audiences.push({ shared: true, key: keys.shared, generations: tenant })

    const search = new Rephrasings(parts, {
      typed: matched.typed,
      worded: decode(matched.body.subarray(matched.textStart)),
      audiences,
      now: gate.now,
      call: (part, work) => callPart(call, part, work),
      async read(keys) {
        const [held] = await readRecords(call, Object.fromEntries(keys.map((key) => [key, key])))
        return keys.map((key) => held[key])
      },
      async write(key, record, expiresAt) {
        const seconds = Math.ceil((expiresAt - gate.now()) / 1000)
        if (seconds > 0) await writeRecord(call, key, record as Bytes, seconds)
      },
    })
    try {
      for await (const worded of question.regenerate ? [] : search.confirmed()) {
        const keying = {
          subject: { ...subject, topic: { ...subject.topic, text: worded } },
          matched: { ...matched, body: concat([withoutText, encode(worded)]) },
        }
        const found = await lookUp(call, { ...question, keying })
        if (found.kind === 'hit') {
          report.write({ detail: 'similar' })
          return { ...found, isSimilar: true }
        }
      }
    } catch (error) {
      if (isRulesFailure(error)) throw error
      report.decide('miss', (error as Failure).code === 'store_failed' ? 'store_failed' : 'similar_failed', error)
    }
    return { ...missed, onStored: (entry) => search.remember(entry) }
  }
