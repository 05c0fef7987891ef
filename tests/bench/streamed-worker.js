import { STREAMED } from './streamed.js'

export default {
  async fetch({ url }) {
    const { kind, count } = Object.fromEntries(new URL(url).searchParams)
    return Response.json(await STREAMED[kind](Number(count)))
  },
}
