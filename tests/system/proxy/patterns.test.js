// Patterns, `public` and `cacheIf`, through both entries of the proxy.
import { describe, expect, test } from 'vitest'
import { ASK, ENTRIES, startBehind } from '../../support/proxy-entries.js'

const ANONYMOUS = { method: 'GET', headers: { authorization: '' } }

describe.each(Object.entries(ENTRIES))('%s', (_, startEntry) => {
  const start = (settings) => startBehind(startEntry, () => settings)

  test('takes the first route that matches, and keeps the answers of two ids apart', async () => {
    const ROUTES = [
      { path: '/spaces/drafts/ask', cache: false },
      { ...ASK, path: '/spaces/:id/ask' },
      { path: '/files/*', cache: false },
    ]
    const { send } = await start({ ROUTES })
    const caches = []
    for (const id of ['one', 'two', 'one', 'drafts', encodeURI('ราคา')])
      caches.push((await send(`/spaces/${id}/ask`)).cache)
    expect(caches).toEqual(['miss', 'miss', 'hit', 'bypass', 'miss'])
    for (const path of ['/files/', '/files/a', '/files/a%20b/c.pdf/']) expect((await send(path)).status, path).toBe(200)
    for (const path of ['/spaces//ask', '/spaces/a/b/ask', '/spaces/a/ask/', '/files', '/filesystem']) {
      expect((await send(path)).status, path).toBe(404)
    }
  })

  test("takes a file's name with a percent sign, a hash or a question mark", async () => {
    const { send, seen } = await start({ ROUTES: [{ path: '/files/:id/text', public: true }] })
    const pathOf = (name) => `/files/${encodeURIComponent(name)}/text`
    const paths = ['100% plan.pdf', 'C# notes.md', 'why?.txt', '#1', '50%'].map(pathOf)
    for (const path of [...paths, ...['..?', '.#', '%2e', '%%32e', '%u002e'].map(pathOf)]) await send(path, ANONYMOUS)
    expect(seen('/').map(({ url }) => url)).toEqual(paths.map((path) => `/origin${path}`))
  })

  test('lets no spelling of a checked route fall through to a public one', async () => {
    const ROUTES = [
      { path: '/api/list', method: 'GET' },
      { path: '/api/admin/*' },
      { path: '/api/*', public: true },
      { path: '/static/:file', public: true },
    ]
    const { send, seen } = await start({ ROUTES })
    const spellings = [
      ...[
        'List',
        'list/',
        '/list',
        '%6cist',
        '%256cist',
        'list;x',
        'list.json',
        'list.',
        'list%20',
        'list%00',
        'list%0a',
      ],
      ...['list%3f', 'list%23', 'x/..%2flist', 'x/..;/list', 'x/%2e%2e%5clist', 'x/%c0%ae%c0%ae/list', 'x/..%20/list'],
      ...['lıst', 'lİst', 'liſt', 'ｌｉｓｔ', 'x/．．/list', 'x／..／list'].map(encodeURI),
      ...[
        'admin',
        'ADMIN/users',
        'admin%2fusers',
        '%61dmin/users',
        'admin./users',
        'health?_method=DELETE',
        'health?a=1;.method=PUT',
      ],
    ].map((it) => `/api/${it}`)
    for (const path of [...spellings, '/static/..%2fprivate', '/static/%252e%252e', '/static/../private']) {
      expect((await send(path, ANONYMOUS)).status, path).toBe(404)
    }
    expect((await send('/api/list', { ...ANONYMOUS, method: 'HEAD', body: '' })).status).toBe(404)
    for (const path of ['/api/list', '/api/x/../list', '/api/admin/users']) {
      expect((await send(path, ANONYMOUS)).status, path).toBe(401)
    }
    expect(seen('/')).toEqual([])
    for (const path of ['/api/health', '/api/listing', '/static/app.js']) {
      expect((await send(path, ANONYMOUS)).status, path).toBe(200)
    }
  })

  test("passes a public route on each time, with none of the proxy's credentials, and no answer that has sources", async () => {
    const ROUTES = [ASK, { path: '/health', public: true }]
    const { mocks, send, seen } = await start({ ROUTES, ORIGIN_HEADERS: { 'X-Key': 'secret' } })
    const forged = { authorization: '', 'x-key': 'guess', 'mayread-principal': 'x', 'x-original-url': '/ask' }
    for (const _ of [1, 2]) expect((await send('/health', { method: 'GET', headers: forged })).status).toBe(200)
    expect(seen('/').map(({ headers }) => Object.keys(headers).filter((it) => it in forged))).toEqual([[], []])

    mocks.headers = { 'mayread-receipt': '{"used":["a"]}' }
    const { status, text, headers } = await send('/health', ANONYMOUS)
    expect([status, text.includes('"answer"'), headers['mayread-receipt']]).toEqual([502, false, undefined])
  })

  test('checks a request that fails cacheIf, and neither stores nor serves an entry for it', async () => {
    const { mocks, send } = await start({ ROUTES: [{ ...ASK, cacheIf: '!files' }], MATCH: 'wording', IGNORE: 'files' })
    const twice = async (body) => [(await send('/ask', { body })).cache, (await send('/ask', { body })).cache]
    expect(await twice('{"files":[]}')).toEqual(['miss', 'hit'])
    for (const body of ['{"files":[1]}', '{"files":[1],"files":[]}', 'files']) {
      expect(await twice(body), body).toEqual(['bypass', 'bypass'])
    }
    mocks.reply.sources = [{ id: 'b' }]
    expect((await send('/ask', { body: '{"files":[1]}' })).status).toBe(403)
  })
})
