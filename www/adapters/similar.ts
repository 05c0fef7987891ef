import { callback, checkOptions, object, type Rule, required, type Similar } from '../harness/internal.ts'
import { memoryIndex } from './similar/memory.ts'
import { rephraseWith } from './similar/rephrase.ts'
import type { SimilarOptions, VectorIndex } from './similar/types.ts'

export type { SimilarOptions, VectorIndex }
export { memoryIndex }

/**
 * A value for `match` that also offers the answers to rephrasings of a question. Unlike `'wording'`, it can give a
 * wrong answer. It cannot give one whose sources the reader may not read.
 */
export function similar<Env = unknown>(options: SimilarOptions<Env>): Similar<Env> {
  checkOptions('similar', options, {
    embed: required(callback),
    confirm: required(callback),
    threshold: cosine,
    index: vectorIndex,
  })
  const { embed, confirm, threshold = 0.8, index = memoryIndex() } = options as SimilarOptions
  return { 'mayread.similar': rephraseWith({ embed, confirm, threshold, index }) } as unknown as Similar<Env>
}

const cosine: Rule = {
  test: (value) => typeof value === 'number' && value > 0 && value <= 1,
  expected: 'a cosine above 0, and at most 1',
}

const vectorIndex: Rule = {
  test: (value) =>
    object.test(value) && callback.test((value as VectorIndex).add) && callback.test((value as VectorIndex).search),
  expected: 'an object with add and search',
}
