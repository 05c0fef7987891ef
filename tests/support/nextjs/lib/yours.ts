// The part of the Next.js recipe that its reader writes.
import { readFileSync } from 'node:fs'
import { PGlite } from '@electric-sql/pglite'
import type { UIMessage } from 'ai'
import { cookies } from 'next/headers'

export { modelWith } from '../models.js'

export type User = { tenantId: string; principalId: string; groups?: readonly string[] }

const GROUPS: Record<string, string[]> = { ann: ['staff', 'hr'], cat: ['hr', 'staff'], bob: ['staff'] }
const TABLES = `
  create table chats (saved serial, id text primary key, person text, messages json);
  create table quotas (person text primary key, remaining int);
  create table bookings (person text, days int)`

/** One for the process, which loads this file more than once. */
export function database(): Promise<PGlite> {
  const globals = globalThis as { database?: Promise<PGlite> }
  globals.database ??= PGlite.create().then((db) => db.exec(readFileSync('schema.sql', 'utf8') + TABLES).then(() => db))
  return globals.database
}

const query = async (sql: string, ...params: unknown[]) => (await (await database()).query(sql, params)).rows

export async function currentUser(): Promise<User | null> {
  const name = (await cookies()).get('session')?.value ?? ''
  return GROUPS[name] ? { tenantId: 'acme', principalId: name, groups: GROUPS[name] } : null
}

export async function queryAs({ tenantId, groups }: User, sql: string, params: unknown[]) {
  return (await database()).transaction(async (tx) => {
    const settings = "select set_config('app.tenant', $1, true), set_config('app.groups', $2::text[]::text, true)"
    await tx.query(settings, [tenantId, groups])
    await tx.exec('set local role app_user')
    return (await tx.query<{ id: string; version: string }>(sql, params)).rows
  })
}

export async function spendQuota({ principalId }: User) {
  const sql = 'update quotas set remaining = remaining - 1 where person = $1 and remaining > 0 returning 1'
  return (await query(sql, principalId)).length > 0
}

export async function saveChat({ principalId }: User, id: string, messages: UIMessage[]) {
  const sql =
    'insert into chats (id, person, messages) values ($1, $2, $3) on conflict (id) do update set messages = $3'
  await query(sql, id, principalId, messages)
}

export const addDocument = ({ tenantId }: User, workspace: string, text: string) =>
  query("insert into documents values ('new', $1, $2, '{staff}', $3)", tenantId, workspace, text)

export const bookLeave = ({ principalId }: User, days: number) =>
  query('insert into bookings values ($1, $2) returning days', principalId, days)
