// `mayread serve` from the packed tarball, with real Redis and a FastAPI service.
import { hash, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { cpSync, rmSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { MANIFEST, ROOT } from '../../support/consumer.js'
import { inVenv, part } from '../../support/parts.js'
import { ORIGIN_SECRET, STORE_SECRET } from '../../support/proxy.js'
import { signedIn, startMocks } from '../../support/proxy-mocks.js'
import { adviceIn, serve } from '../../support/recipes/project.js'
import { startRedis } from '../../support/redis.js'
import { createSite } from '../../support/serve.js'
import { listen } from '../../support/server.js'
import { POLL } from '../../support/traffic/site.js'

const SECRETS = { ORIGIN_SECRET, ENGINE_TOKEN: 'the token of the engine', TIMEOUT_MS: '30000' }
const SERVICE = { ROUTES: '[{"path": "/ask", "method": "POST"}]', MATCH: 'exact', SHARE: 'tenant' }
const [HOLIDAY, PAY] = ['holiday', 'เงินเดือน']

let site, origin, redis, db

beforeAll(async () => {
  site = await createSite()
  redis = await startRedis()
  db = new DatabaseSync(join(site.folder, 'documents.db'))
  db.exec(`create table documents (tenant text, id text, body text, hash text, primary key (tenant, id));
    create table grants (tenant text, id text, person text, primary key (tenant, id, person))`)
  for (const name of ['service.py', 'pipeline.py'])
    cpSync(join(ROOT, 'tests/support/recipes', name), join(site.folder, name))
  origin = await serve(
    'sh',
    ['-c', `exec "$0" service:app --port $PORT`, inVenv('fastapi', 'uvicorn')],
    SECRETS,
    site.folder,
  )
  await site.writeRecipe('fastapi.env', { 8001: origin.url })
})

afterAll(async () => {
  await Promise.all([origin?.stop(), redis?.stop()])
  await site?.stop()
})

const save = (id, body) =>
  db.prepare('replace into documents values (?, ?, ?, ?)').run('acme', id, body, hash('sha256', body))

beforeEach(async () => {
  save(HOLIDAY, '25 days')
  save(PAY, '91000 baht')
  for (const person of ['ann', 'bob']) {
    for (const id of [HOLIDAY, PAY]) db.prepare('replace into grants values (?, ?, ?)').run('acme', id, person)
  }
  await redis.command('FLUSHALL')
})

async function running(...args) {
  const proxy = await site.serve(...args)
  onTestFinished(proxy.stop)
  return proxy
}

async function replica(node) {
  const env = { ...SECRETS, ...SERVICE, STORE_SECRET, REDIS_URL: `redis://127.0.0.1:${redis.port}`, ADMIN_PORT: '0' }
  const proxy = await running(['fastapi.env'], env, node)
  const ask = async (who, question = 'pay?', claims = {}) =>
    proxy.post('/ask', await site.token(who, claims), { question })
  return Object.assign(proxy, { ask })
}

const manyGroups = () => Array.from({ length: 200 }, () => randomUUID())

describe('two replicas, on Node 20 and 24,', () => {
  test('share a hit, and both obey a revocation and an edit', async () => {
    const [one, other] = await Promise.all([replica(part('node20')), replica()])
    const first = await one.ask('ann')
    expect(first).toMatchObject({
      cache: 'miss',
      text: expect.stringMatching(/25 days[^:]+: [^:]+: "91000 baht"}\n\ndata: \[DONE]\n\n$/),
    })
    expect(await other.ask('bob')).toMatchObject({ cache: 'hit', text: first.text })

    db.prepare("delete from grants where person = 'bob' and id = ?").run(PAY)
    const revoked = await other.ask('bob')
    expect([revoked.cache, revoked.text.includes('91000'), revoked.log.withheldIds]).toEqual(['miss', false, [PAY]])
    expect(revoked.text).not.toMatch(/receipt|\\u0e40|เงิน/i)
    expect([(await one.ask('bob')).text, (await one.ask('ann')).text]).toEqual([revoked.text, first.text])

    save(HOLIDAY, '30 days')
    const edited = await one.ask('ann')
    expect([edited.log.reason, edited.text.includes('30 days')]).toEqual(['source_changed', true])
    expect([one.lines.length, other.lines.length]).toEqual([4, 2])
  })

  test('start and serve while Redis is down, and use it once it is back', async () => {
    await redis.kill()
    const both = await Promise.all([replica(part('node20')), replica()])
    for (const it of both) {
      expect(await it.ask('ann')).toMatchObject({ status: 200, log: { reason: 'store_failed' } })
      expect((await fetch(`${it.adminUrl}/healthz`)).status).toBe(200)
    }
    await redis.start()
    for (const { events } of both)
      await expect.poll(() => events.join(), POLL).toMatch(/redis_down.*ECONNREFUSED.*redis_up/)
    expect([(await both[0].ask('ann')).cache, (await both[1].ask('ann')).cache]).toEqual(['miss', 'hit'])

    await redis.kill()
    await redis.start()
    for (const it of both) await expect.poll(async () => (await it.ask('ann')).cache, POLL).toBe('hit')
  })

  test.each([20, 24])('lose nothing to a SIGTERM in mid-stream on Node %i', async (version) => {
    const [one, other] = await Promise.all([replica(version === 20 ? part('node20') : undefined), replica()])
    const silent = connect(new URL(one.url).port, '127.0.0.1').resume()
    await site.write('paused', '')
    const response = await fetch(`${one.url}/ask`, {
      method: 'POST',
      headers: { authorization: `Bearer ${await site.token('ann')}`, 'content-type': 'application/json' },
      body: '{"question":"pay?"}',
    })
    one.child.kill('SIGTERM')
    await once(silent, 'close')
    expect((await fetch(`${one.adminUrl}/healthz`)).status).toBe(503)
    await expect(fetch(one.url)).rejects.toThrow()

    rmSync(join(site.folder, 'paused'))
    const text = await response.text()
    expect([text.includes('91000'), await one.closed]).toEqual([true, [0, null]])
    expect(one.lines.map((line) => JSON.parse(line).stored)).toEqual([true])
    expect(await other.ask('bob')).toMatchObject({ cache: 'hit', text })
  })
})

describe('a FastAPI service', () => {
  test('gets no advice while it waits for its first hit', async () => {
    const proxy = await replica()
    for (const question of ['pay?', 'leave?', 'travel?', 'parking?']) await proxy.ask('ann', question)
    expect((await proxy.ask('bob')).cache).toBe('hit')
    await proxy.stop()
    expect(adviceIn(proxy.events.join('\n'))).toEqual([])
  })

  test('stores no stream that broke, and lets nobody past the proxy or to its engine', async () => {
    const proxy = await replica()
    expect(await proxy.ask('ann', 'crash')).toMatchObject({ broke: true, log: { stored: false } })
    expect((await proxy.ask('ann', 'pay?', { org_id: 'other' })).text).not.toMatch(/days|baht/)
    const body = { question: 'q', principal: { tenantId: 'acme', principalId: 'ann' }, ids: [PAY] }
    expect(await proxy.post('/readable', await site.token('ann'), body)).toMatchObject({ status: 404 })
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
    for (const path of ['/ask', '/readable']) expect((await fetch(origin.url + path, init)).status).toBe(401)
  })

  test('has its metrics on the admin port alone, with no person or document in them', async () => {
    const proxy = await replica()
    for (const question of ['pay?', 'pay?', 'crash']) await proxy.ask('ann', question)
    const text = await (await fetch(`${proxy.adminUrl}/metrics`)).text()
    expect(text).toContain('mayread_requests_total{outcome="hit",reason="released",shadow="false",level="answer"} 1')
    expect(text).toContain('mayread_answers_not_stored_total{reason="unfinished",level="answer"} 1')
    expect(text).toContain('mayread_part_duration_seconds_count{part="origin"} 2')
    expect(text).toContain('mayread_part_errors_total{part="store"} 0')
    expect(text).not.toMatch(/ann|acme|holiday|pay|ask/)
    expect((await proxy.post('/metrics')).status).toBe(404)
  })
})

test('someone in 200 groups gets through to uvicorn, and to a stock Node server with their groups', async () => {
  const groups = manyGroups()
  expect((await (await replica()).ask('ann', 'pay?', { groups })).text).toContain('91000')
  const mocks = await startMocks()
  onTestFinished(mocks.stop)
  const proxy = await running([], mocks.settings)
  expect((await proxy.post('/ask', undefined, {}, await signedIn({ groups }))).status).toBe(200)
  expect(
    JSON.parse(Buffer.from(mocks.received[0].headers['mayread-principal'].split('.')[1], 'base64url')).groups,
  ).toEqual(groups)
})

describe('the command', () => {
  const failing = (...args) =>
    site.serve(...args).then(
      (proxy) => proxy.stop().then(() => 'it started'),
      ({ message, exitCode }) => ({ lines: message.split('\n'), exitCode }),
    )

  test('has --help, with every setting, and --version', async () => {
    expect((await site.run(site.command, ['--version'])).stdout).toBe(`${MANIFEST.version}\n`)
    for (const args of [['--help'], ['serve', '-h']]) {
      expect((await site.run(site.command, args)).stdout).toMatch(
        /mayread serve \[file\][\s\S]*ORIGIN_URL[\s\S]*ADMIN_PORT\n$/,
      )
    }
    for (const args of [[], ['start'], ['serve', '--port=1']])
      await expect(site.run(site.command, args)).rejects.toThrow('--help')
  })

  test('names every wrong setting, with no value, and leaves other variables alone', async () => {
    await site.write(
      'wrong.env',
      `${(await site.read('fastapi.env')).replace(/ROUTES.*/, '')}\nVARY_HEADER=\nPORT=http\nROUTES=[{"path":"ask","reciept":"a"}]`,
    )
    const { lines, exitCode } = await failing(['wrong.env'], {
      PORT: '',
      REDIS_URL: 'hunter2',
      STORE: 'x',
      EDITOR: 'vi',
    })
    expect([exitCode, ...lines.map((line) => line.split(' ').slice(1, 3).join(' '))]).toEqual([
      1,
      'ROUTES, route',
      'ROUTES, route',
      'STORE_SECRET is',
      'REDIS_URL must',
      'PORT must',
      '"VARY_HEADER" is',
    ])
    expect(lines.join()).not.toContain('hunter2')
  })

  test('names a file that is not there, and a port that is taken', async () => {
    expect((await failing(['none.env'])).lines).toEqual([expect.stringMatching(/none\.env.*ENOENT/)])
    const taken = await listen(() => {})
    onTestFinished(taken.stop)
    const env = { ...SECRETS, ADMIN_PORT: '0', PORT: new URL(taken.url).port }
    expect(await failing(['fastapi.env'], env)).toEqual({
      exitCode: 1,
      lines: [expect.stringMatching(/EADDRINUSE.* PORT$/)],
    })
  })
})
