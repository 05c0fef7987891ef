import { database } from '../../../lib/yours'

/** How the tests change and read the database. */
export const POST = async (request: Request) =>
  Response.json((await (await database()).query(await request.text())).rows)
