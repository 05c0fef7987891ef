/** The pieces in which a text is streamed. */
export const wordsOf = (text = '') => text.match(/\S+\s*/g) ?? []
