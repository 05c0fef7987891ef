/** One line for a request, to standard output. */
export const log = (event: string, fields: object): void => console.log(logLine({ event, ...fields }))

/** The most of a path that is logged. */
const PATH_LENGTH = 200

/** For a request that the gate has no decision on. Its query is left out, as that may hold a question or a key. */
export function logRequest(event: string, { method, url }: Request, response: Response, fields?: object): Response {
  log(event, { method, route: new URL(url).pathname.slice(0, PATH_LENGTH), status: response.status, ...fields })
  return response
}

/** What an operator should know. It goes to standard error, so that standard output is requests and nothing else. */
export const announce = (event: string, fields: object = {}): void => console.error(logLine({ event, ...fields }))

/** JSON in ASCII. Some readers of logs, Python's `splitlines` among them, also end a line at U+0085 and U+2028. */
export function logLine(fields: object): string {
  return JSON.stringify(fields).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
}
