import type { Chunks } from '../body/chunks.ts'
import type { ResponseVerdict } from '../wasm/rules.ts'

/** The origin's response, with its headers and its decoded body as they are without the receipt. */
export interface OriginResponse {
  response: Response
  headers: Headers
  body: Chunks | null
  /** What the rules make of its status and headers. */
  verdict: ResponseVerdict
  /** Whether it was not streamed, and so needs no stated end. */
  isInOnePiece: boolean
  /** Whether it answers a GET. */
  isGet: boolean
  /** Whether its sources are to be read from the body, and so may come at its very end. */
  namesSourcesLate: boolean
}
