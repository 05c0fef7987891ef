// The part of the Next.js recipe that its reader writes. Each answer has an id that shows a replay.
import { readFileSync } from 'node:fs'
import { PGlite } from '@electric-sql/pglite'
import { simulateReadableStream, type UIMessage } from 'ai'
import { MockLanguageModelV4 } from 'ai/test'

export type User = { tenantId: string; principalId: string; groups?: readonly string[] }

const GROUPS: Record<string, string[]> = { ann: ['staff', 'hr'], cat: ['hr', 'staff'], bob: ['staff'] }
const SEED = `
  create table chats (id text primary key, owner text, messages jsonb);
  create table bookings (owner text, days int);
  insert into documents values
    ('leave', 'acme', '{staff}', 'Leave is 25 days'),
    ('pay', 'acme', '{hr}', 'Pay on leave is 91000'),
    ('theirs', 'bolt', '{staff}', 'Leave at Bolt is 30 days')`

/** One for the process, which loads this file more than once. */
export function database(): Promise<PGlite> {
  const globals = globalThis as { database?: Promise<PGlite> }
  globals.database ??= PGlite.create().then((db) => db.exec(readFileSync('schema.sql', 'utf8') + SEED).then(() => db))
  return globals.database
}

export const userOf = async (name = ''): Promise<User | null> =>
  GROUPS[name] ? { tenantId: 'acme', principalId: name, groups: GROUPS[name] } : null

export async function queryAs({ tenantId, groups }: User, sql: string, params: unknown[]) {
  return (await database()).transaction(async (tx) => {
    const settings = "select set_config('app.tenant', $1, true), set_config('app.groups', $2::text[]::text, true)"
    await tx.query(settings, [tenantId, groups])
    await tx.exec('set local role app_user')
    return (await tx.query<{ id: string; version: string }>(sql, params)).rows
  })
}

export async function saveChat({ principalId }: User, id: string, messages: UIMessage[]) {
  const upsert = 'insert into chats values ($1, $2, $3) on conflict (id) do update set messages = $3'
  await (await database()).query(upsert, [id, principalId, messages])
}

export async function bookLeave({ principalId }: User, days: number) {
  await (await database()).query('insert into bookings values ($1, $2)', [principalId, days])
  return 'Booked'
}

/** Searches for "leave", also books if it is asked to, and then repeats what its tools gave. */
export const model = new MockLanguageModelV4({
  async doStream({ prompt }) {
    const [last, id] = [prompt.at(-1), crypto.randomUUID()]
    const call = (toolName: string, input: object) => ({
      type: 'tool-call',
      toolCallId: `${toolName}-${id}`,
      toolName,
      input: JSON.stringify(input),
    })
    const books = JSON.stringify(last).includes('Book ') ? [call('bookLeave', { days: 2 })] : []
    const delta = `${JSON.stringify(last).match(/(?<="body":")[^"]+|Booked/g)} ${id}`
    const said =
      last?.role === 'user'
        ? [call('search', { query: 'leave' }), ...books]
        : ['text-start', 'text-delta', 'text-end'].map((type) => ({ type, id: '1', delta }))
    const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
    const finish = { type: 'finish', finishReason: { unified: last?.role === 'user' ? 'tool-calls' : 'stop' }, usage }
    return { stream: simulateReadableStream({ chunks: [...said, finish] as never[], initialDelayInMs: 20 }) }
  },
})
