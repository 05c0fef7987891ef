// Docker and Kubernetes cut a line into pieces of 16 KB in their own log files, and mark each piece that more follows.
import { fromJson } from '../../proxy/kinds.ts'
import { MAX_LINE } from './lines.ts'
import { fieldsOf } from './logged.ts'

const KUBERNETES = /^\S+ (stdout|stderr) ([PF]) /
/** Some tools write Docker's format with no line feed in it. A text that is shorter than this was not cut. */
const SHORTEST_PIECE = 4096

interface Piece {
  /** Pieces of standard output and standard error may come in turns. */
  stream: unknown
  text: string
  isLast: boolean
}

export class Rejoiner {
  readonly #begun = new Map<unknown, string>()

  /** The whole line, or `undefined` while more of it is to come. */
  take(line: string): string | undefined {
    const piece = line.length < SHORTEST_PIECE && this.#begun.size === 0 ? undefined : pieceOf(line)
    const begun = piece && this.#begun.get(piece.stream)
    if (!piece || (piece.isLast && begun === undefined)) return line
    const text = (begun ?? '') + piece.text
    this.#begun.delete(piece.stream)
    if (piece.isLast || text.length > MAX_LINE || fromJson(text) !== undefined) return text
    this.#begun.set(piece.stream, text)
    return undefined
  }

  /** At the end of a log, the lines whose last piece never came. */
  rest(): string[] {
    return [...this.#begun.values()]
  }
}

function pieceOf(line: string): Piece | undefined {
  const [head, stream, mark] = line.match(KUBERNETES) ?? []
  if (head) return { stream, text: line.slice(head.length), isLast: mark === 'F' }
  const docker = fieldsOf(line.includes('"log":') && fromJson(line))
  if (typeof docker.log !== 'string') return undefined
  const isLast = docker.log.endsWith('\n') || docker.log.length < SHORTEST_PIECE
  return { stream: docker.stream === 'stderr', text: docker.log, isLast }
}
