import { MayreadError } from '../../harness/internal.ts'

type Reply = PromiseLike<unknown>

/** What each client has, of those that can send `INFO`. */
interface Client {
  get(key: string): Reply
  info?(section: string): Reply
  /** An ioredis cluster sends a pipeline to the node of its key. */
  isCluster?: boolean
  pipeline?(commands: string[][]): { exec(): PromiseLike<[Error | null, unknown][]> }
  /** A node-redis cluster sends `INFO` to every node, unless it is in a batch for one key. */
  masters?: unknown
  multi?(key: string): { addCommand(key: string, isReadonly: boolean, command: string[]): { execAsPipeline(): Reply } }
}

/** A value, and what the server that holds it says of its replication. That is empty if it will not say. */
type Found = [value: unknown, info: unknown]

/**
 * An ACL, or a service that supports only some of Redis's commands, may refuse `INFO`. Any other error is a failure.
 */
function unlessRefused(error: unknown): string {
  if (/^(NOPERM|ERR (unknown|unsupported))/i.test((error as Error).message)) return ''
  throw error
}

/**
 * `INFO` comes after each `GET` and in the same round trip, so a value is never judged by a server that has since been
 * replaced.
 */
export function readerOf(given: object): (keys: readonly string[]) => Promise<Found[]> {
  const client = given as Client
  if (client.isCluster) {
    return (keys) =>
      Promise.all(
        keys.map(async (key): Promise<Found> => {
          const commands = [
            ['get', key],
            ['info', 'replication'],
          ]
          const [got, info] = (await client.pipeline?.(commands).exec()) ?? []
          if (!got || !info || got[0]) throw got?.[0] ?? new MayreadError('store_failed', 'redisStore: no reply')
          return [got[1], info[0] ? unlessRefused(info[0]) : info[1]]
        }),
      )
  }
  return (keys) => {
    // A cluster refuses an `MGET` across slots. The clients send these together, without waiting in between.
    const values = keys.map((key) => client.get(key))
    const ask = (reply: Reply | undefined): Promise<unknown> => Promise.resolve(reply ?? '').catch(unlessRefused)
    const info = client.masters ? undefined : ask(client.info?.('replication'))
    const infoFor = (key: string) =>
      info ?? ask(client.multi?.(key).addCommand(key, false, ['INFO', 'replication']).execAsPipeline())
    return Promise.all(keys.map((key, at) => Promise.all([values[at], infoFor(key)])))
  }
}
