import { type Env, EnvReader, isEmpty, type Kind, tidy } from '../env.ts'
import { expressionKind } from '../expression.ts'
import { fieldNames, flag, fromJson, headerNames, isObject, matching, refine } from '../kinds.ts'
import { hides } from './paths.ts'
import { receiptExpression } from './receipt.ts'

export type Route = ReturnType<typeof readRoute>

export const routes: Kind<Route[]> = {
  expected: 'a JSON list of one or more routes, such as [{"path":"/ask"}]',
  parse(value, complain = () => {}) {
    const list = fromJson(value)
    if (!Array.isArray(list) || list.length === 0 || !list.every(isObject)) return undefined
    const read: Route[] = []
    for (const [n, fields] of list.entries()) {
      const reader = new EnvReader(fields, Object.keys(fields))
      const route = readRoute(reader)
      const problems = [...reader.problems(), ...emptyFields(fields), ...besidePublic(route), ...hidden(route, read)]
      for (const problem of problems) complain(`route ${n + 1}: ${problem}`)
      read.push(route)
    }
    return read
  },
}

function readRoute(fields: EnvReader) {
  return {
    path: fields.required('path', path),
    method: fields.optional('method', method),
    public: fields.optional('public', flag),
    cache: fields.optional('cache', flag),
    cacheIf: fields.optional('cacheIf', expressionKind('!files')),
    receipt: fields.optional('receipt', receiptExpression),
    requireReceipt: fields.optional('requireReceipt', flag),
    set: fields.optional('set', pins),
    question: fields.optional('question', fieldNames),
    tools: fields.optional('tools', fieldNames),
    endsOnClose: fields.optional('endsOnClose', flag),
    keepHeaders: fields.optional('keepHeaders', headerNames),
    purge: fields.optional('purge', flag),
  }
}

/** A `receipt` that a template left empty would switch the route's check off without a word. */
function emptyFields(fields: Env): string[] {
  return ['receipt', 'requireReceipt', 'set', 'cacheIf', 'purge']
    .filter((name) => name in fields && isEmpty(tidy(fields[name])))
    .map((name) => `${name} is empty`)
}

/** A public route is passed on as it is, so a check that it names would not be made. */
function besidePublic({ path, method, cache, public: isPublic, ...others }: Route): string[] {
  const names = Object.entries(others).flatMap(([name, value]) => (value === undefined ? [] : name))
  return isPublic ? [...names, ...(cache ? ['cache'] : [])].map((name) => `${name} cannot go with public`) : []
}

/** Complains of a route that an earlier one hides, because the hidden route might be the one that checks sources. */
function hidden(route: Route, earlier: Route[]): string[] {
  const other = earlier.findIndex((it) => it.path && route.path && hides(it, route))
  return other >= 0 ? [`it is never taken, as route ${other + 1} matches all its requests`] : []
}

/** In the form that a request's URL has, so that the two compare as text. */
const path = refine(
  matching(
    /^(?=\/)(\/(:\w+|(?!:)[^/?#*{}\\]*))*(\/\*)?$/,
    'a path that begins with /, with no query. It may have :name for a whole segment, and end in /*',
  ),
  (it) => new URL(`http://host${it}`).pathname,
)

const method = refine(matching(/^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/i, 'one HTTP method'), (it) =>
  it.toUpperCase(),
)

/** As JSON. */
const pins: Kind<string> = {
  expected: 'an object from the names of fields, or dotted paths, to their values',
  parse: (value) =>
    isObject(value) && Object.keys(value).every((name) => /^[^.\s]+(\.[^.\s]+){0,15}$/.test(name))
      ? JSON.stringify(value)
      : undefined,
}
