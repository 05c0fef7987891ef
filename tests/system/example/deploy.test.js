import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { execute, tool } from '../../support/consumer.js'
import { clientOf, SALARY } from '../../support/example.js'
import { createSigner, TRUST } from '../../support/issuer.js'
import { ROOT } from '../../support/root.js'
import { listen } from '../../support/server.js'
import { startWorker } from '../../support/workerd.js'

const folder = mkdtempSync(join(tmpdir(), 'mayread-deploy-'))
const bundle = join(folder, 'index.js')
const signer = await createSigner({ kid: 'one' })

const docs = readFileSync(join(ROOT, 'docs/demo.md'), 'utf8').replaceAll('\r\n', '\n')
const block = (language, start) => docs.match(new RegExp(`^\`\`\`${language}\\n(${start}[^\`]*)`, 'm'))[1]

let keys, settings, listing
beforeAll(async () => {
  // The command as the docs give it.
  const [, ...args] = block('sh', 'npx wrangler deploy').replaceAll('\\\n', '').trim().split(/\s+/).slice(1)
  ;({ stdout: listing } = await execute(tool('wrangler'), [...args, '--dry-run', '--outdir', folder]))
  keys = await listen((_, response) => response.end(JSON.stringify({ keys: [signer.jwk] })))
  settings = { JWKS_URL: keys.url, TOKEN_ISSUER: TRUST.issuer, TOKEN_AUDIENCE: TRUST.audience, TENANT_CLAIM: 'org' }
})
afterAll(async () => {
  await keys?.stop()
  rmSync(folder, { recursive: true })
})

/** Runs what wrangler would upload. */
async function deploy(bindings, entry = bundle) {
  const worker = await startWorker(entry, { bindings, handleStructuredLogs() {} })
  onTestFinished(worker.stop)
  return clientOf(worker.url)
}

const tokenFor = async (org, sub) => ({ authorization: `Bearer ${await signer.sign({ org, sub })}` })

test('the bundle holds no development route and nothing that signs a token', async () => {
  const code = readFileSync(bundle, 'utf8')
  expect(code).toContain('"/ask"')
  expect(code).not.toMatch(/\/dev\/|mayread-development|SignJWT|generateKeyPair/)
  const { post } = await deploy(settings)
  const body = { person: 'ben', document: 'fernwick/salary-bands' }
  for (const path of ['/dev/sign-in', '/dev/grant', '/dev/revoke']) expect((await post(path, body)).status).toBe(404)
})

test("the bundle answers the issuer's tokens, and caches for each person", async () => {
  const { post } = await deploy(settings)
  const ask = (headers) => post('/ask', { question: SALARY }, headers)
  const priya = await tokenFor('fernwick', 'priya')
  expect(await ask(priya)).toMatchObject({ cache: 'fwd=miss', text: expect.stringContaining('£84,000') })
  expect((await ask(priya)).cache).toBe('hit')
  expect((await ask({})).status).toBe(401)
  // The same name in another tenant is another person.
  for (const tenant of ['saltmarsh', 'unknown']) {
    expect((await ask(await tokenFor(tenant, 'priya'))).json.citations).toEqual([])
  }
})

test('the deploy command of the docs gives every setting', () => {
  for (const name of Object.keys(settings)) expect(listing).toContain(`env.${name}`)
})

test('a copy without sample/ and dev/ compiles and answers, once createSample() is replaced as the docs say', async () => {
  // In the package's own folder, `mayread` resolves as it does once installed.
  const copy = mkdtempSync(join(ROOT, '.target/example-'))
  onTestFinished(() => rmSync(copy, { recursive: true }))
  const source = join(ROOT, 'www/worker')
  cpSync(source, copy, {
    recursive: true,
    filter: (path) => !/^\/(sample|dev|\.wrangler)$/.test(path.slice(source.length)),
  })
  const index = join(copy, 'index.ts')
  const code = readFileSync(index, 'utf8').replace('./sample/index.ts', './mine.ts')
  writeFileSync(index, code.replaceAll('createSample', 'createKnowledge'))
  writeFileSync(join(copy, 'mine.ts'), block('ts', '// mine.ts'))
  const config = { extends: join(ROOT, 'www/tsconfig.json'), include: ['.'] }
  writeFileSync(join(copy, 'tsconfig.json'), JSON.stringify(config))
  await execute(tool('tsc'), ['--project', copy])

  const { post } = await deploy(settings, index)
  const ask = async (sub) => post('/ask', { question: 'holiday' }, await tokenFor('acme', sub))
  expect((await ask('ada')).text).toContain('30 days')
  expect((await ask('bob')).json.citations).toEqual([])
})

test('every missing setting is named at once', async () => {
  const { post } = await deploy({ TOKEN_AUDIENCE: 'assistant', TENANT_CLAIM: ' ' })
  expect(await post('/ask', { question: SALARY })).toMatchObject({
    status: 500,
    json: { detail: 'The worker is not set up: JWKS_URL, TOKEN_ISSUER, TENANT_CLAIM must be set.' },
  })
})

test.each([
  ['JWKS_URL', 'hunter2'],
  ['TOKEN_ISSUER', { hunter2: true }],
  ['OPENAI_BASE_URL', 'hunter2'],
  ['OPENAI_API_KEY', 'Bearer hunter2'],
])('a wrong %s is named, and its value is not shown', async (name, value) => {
  const { post } = await deploy({ ...settings, OPENAI_BASE_URL: keys.url, [name]: value })
  const { status, text } = await post('/ask', { question: SALARY })
  expect(status).toBe(500)
  expect(text).toContain(`${name} must be`)
  expect(text).not.toContain('hunter2')
})
