import { hash } from 'node:crypto'
import { cpSync, existsSync, globSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { CHECKS } from '../../consumer/behaviour.js'
import { launchChromium } from '../../support/browser.js'
import { createConsumer, execute, MANIFEST, ROOT, SUBPATHS, tool } from '../../support/consumer.js'
import { createSigner } from '../../support/issuer.js'
import { part } from '../../support/parts.js'
import { startProxy } from '../../support/proxy.js'
import { signedIn, startMocks } from '../../support/proxy-mocks.js'
import { listen } from '../../support/server.js'
import { COMPATIBILITY_DATE, startWorker } from '../../support/workerd.js'

/** What runs on every runtime, with no peer installed. */
const PORTABLE = SUBPATHS.filter((subpath) => !['mayread/node', 'mayread/otel', 'mayread/langchain'].includes(subpath))

let consumer
let server

beforeAll(async () => {
  consumer = await createConsumer()
  cpSync(join(ROOT, 'tests/consumer'), consumer.folder, { recursive: true })
  server = await listen(serve)
  const [signer, forger] = [await createSigner(), await createSigner()]
  const tokens = { valid: await signer.sign(), expired: await signer.sign({ exp: 1 }), forged: await forger.sign() }
  const given = { server: server.url, jwks: { keys: [signer.jwk] }, tokens }
  await consumer.write('suite.js', suite(given))
  await consumer.write('print.js', `import { run } from './suite.js'\nconsole.log(JSON.stringify(await run()))`)
  await consumer.write(
    'worker.js',
    `import { run } from './suite.js'\nexport default { fetch: async () => Response.json(await run()) }`,
  )
  await consumer.write('wrangler.json', { name: 'suite', main: 'worker.js', compatibility_date: COMPATIBILITY_DATE })
})

afterAll(() => Promise.all([consumer?.remove(), server?.stop()]))

describe('the tarball', () => {
  test('passes publint', async () => {
    expect((await execute(tool('publint'), ['run', consumer.tarball, '--strict'])).stdout).toContain('All good!')
  })

  test('has types that resolve for every subpath, as ESM and in a bundler', async () => {
    const { stdout } = await execute(tool('attw'), [consumer.tarball, '--profile', 'esm-only', '--format', 'ascii'])
    for (const subpath of SUBPATHS) expect(stdout).toContain(`"${subpath}"`)
  })

  test('installs its dependencies alone, and neither it nor they have an install script', async () => {
    const { '': _, ...packages } = JSON.parse(await consumer.read('package-lock.json')).packages
    const names = [MANIFEST.name, ...Object.keys(MANIFEST.dependencies)]
    expect(Object.keys(packages).sort()).toEqual(names.map((name) => `node_modules/${name}`).sort())
    expect(Object.values(packages).filter(({ hasInstallScript }) => hasInstallScript)).toEqual([])
    expect(JSON.parse(await consumer.read('node_modules/mayread/package.json')).scripts.prepare).toBeUndefined()
  })

  test('holds no Rust and no tests', () => {
    const files = globSync(['**/*.*', '**/.*'], { cwd: join(consumer.folder, 'node_modules/mayread') })
    expect(files).toContain('www/harness/dist/workerd/mayread_bg.wasm')
    expect(
      files.filter((file) => !/^(README\.md|package\.json|(docs|www\/harness\/dist|www\/proxy)\/\w.*)$/.test(file)),
    ).toEqual([])
  })

  test('holds the pages that the README and --help point to', async () => {
    const { stdout } = await execute(process.execPath, [join(consumer.folder, 'node_modules/.bin/mayread'), '--help'])
    const readme = await consumer.read('node_modules/mayread/README.md')
    for (const text of [stdout, readme]) {
      for (const page of text.match(/docs\/[\w-]+\.md/g))
        expect(await consumer.read(`node_modules/mayread/${page}`)).toMatch(/^# /)
    }
  })

  test('leaves out the secrets and the local KV of a proxy that was tried in the checkout', async () => {
    const cwd = join(consumer.folder, 'checkout')
    for (const path of ['package.json', 'www/proxy']) cpSync(join(ROOT, path), join(cwd, path), { recursive: true })
    mkdirSync(join(cwd, 'www/proxy/.wrangler'), { recursive: true })
    for (const name of ['.dev.vars', '.env', '.wrangler/state']) writeFileSync(join(cwd, 'www/proxy', name), 'secret')
    const { stdout } = await execute('npm', ['pack', '--dry-run', '--json', '--script-shell=true'], { cwd })
    expect(stdout).toContain('www/proxy/index.ts')
    expect(stdout).not.toContain('www/proxy/.')
  })

  test('holds the proxy, which wrangler bundles with a copy of its configuration', async () => {
    const config = await consumer.read('node_modules/mayread/www/proxy/wrangler.jsonc')
    await consumer.write('proxy.jsonc', config.replace('"index.ts"', '"node_modules/mayread/www/proxy/index.ts"'))
    await consumer.run(tool('wrangler'), ['deploy', '--dry-run', '--config', 'proxy.jsonc', '--outdir', 'proxy'])
    const mocks = await startMocks()
    onTestFinished(mocks.stop)
    const proxy = await startProxy(mocks.settings, { entry: join(consumer.folder, 'proxy/index.js') })
    onTestFinished(proxy.stop)
    const ask = async () => (await proxy.send('/ask', { headers: await signedIn() })).cache
    expect([await ask(), await ask()]).toEqual(['miss', 'hit'])
  })
})

describe('bundled alone,', () => {
  const bundle = (contents, resolveDir, options) =>
    build({
      stdin: { contents, resolveDir },
      outfile: join(consumer.folder, 'alone.js'),
      bundle: true,
      format: 'esm',
      metafile: true,
      loader: { '.wasm': 'copy' },
      logLevel: 'silent',
      ...options,
    })

  test.each(SUBPATHS)('%s gives no warning, and brings the wasm module only if it runs the rules', async (subpath) => {
    // From the checkout, as esbuild keeps quiet about what is in node_modules.
    const { warnings, metafile } = await bundle(`export * from '${subpath}'`, ROOT, {
      conditions: ['workerd'],
      external: ['node:*'],
    })
    expect(warnings.map(({ text }) => text)).toEqual([])
    const hasWasm = Object.keys(metafile.outputs).some((file) => file.endsWith('.wasm'))
    expect(hasWasm).toBe(['mayread', 'mayread/core', 'mayread/similar'].includes(subpath))
    const has = (pattern) => Object.keys(metafile.inputs).some((file) => pattern.test(file))
    expect(has(/@langchain/)).toBe(subpath === 'mayread/langchain')
    expect(has(/srvx/)).toBe(subpath === 'mayread/node')
    expect(has(/@opentelemetry\/api/)).toBe(subpath === 'mayread/otel')
    expect(has(/jmespath|@redis|@opentelemetry\/(?!api)|dist\/serve/)).toBe(false)
  })

  test('one function still finds the wasm module started', async () => {
    await bundle(`import { queryDigest } from 'mayread/core'\nconsole.log(queryDigest('q'))`, consumer.folder, {
      minify: true,
    })
    expect((await consumer.run(tool('node'), ['alone.js'])).stdout).toBe(`${hash('sha256', 'q')}\n`)
  })
})

describe('a strict TypeScript project compiles, with its libraries checked too,', () => {
  const withoutHono = PORTABLE.filter((subpath) => subpath !== 'mayread/hono')
  const dom = { lib: ['es2022', 'dom'] }

  async function compile(subpaths, files, options) {
    await consumer.write('subpaths.ts', subpaths.map((it, n) => `export * as subpath${n} from '${it}'\n`).join(''))
    const strict = { strict: true, exactOptionalPropertyTypes: true, noUncheckedIndexedAccess: true }
    await consumer.write('tsconfig.json', {
      compilerOptions: { target: 'es2022', module: 'nodenext', types: [], skipLibCheck: false, ...strict, ...options },
      files: ['subpaths.ts', 'typed.ts', ...files],
    })
    expect((await consumer.run(tool('tsc'), ['--noEmit'])).stdout).toBe('')
  }

  test('with the DOM and without hono', async () => {
    expect(existsSync(join(consumer.folder, 'node_modules/hono'))).toBe(false)
    await compile(withoutHono, [], dom)
  })

  test("with Node's types alone", () =>
    compile(withoutHono, [], { lib: ['es2022'], types: ['node'], typeRoots: [join(ROOT, 'node_modules/@types')] }))

  test('with Fastify', () =>
    compile(['mayread/node'], ['typed-node.ts'], {
      module: 'preserve',
      skipLibCheck: true,
      types: ['node'],
      typeRoots: [join(ROOT, 'node_modules/@types')],
      paths: { fastify: [join(ROOT, 'node_modules/fastify')] },
    }))

  test('with the types of Workers alone', async () => {
    await consumer.run(tool('wrangler'), ['types', 'workers.d.ts', '--include-env=false'])
    await compile(withoutHono, ['workers.d.ts', 'typed-worker.ts'], { lib: ['es2022'], module: 'preserve' })
  })

  test('with hono', () =>
    compile(PORTABLE, ['typed-hono.ts'], {
      lib: ['esnext', 'dom'],
      module: 'preserve',
      paths: { hono: [join(ROOT, 'node_modules/hono')] },
    }))
})

async function printed(command, ...args) {
  return JSON.parse((await consumer.run(command, [...args, 'print.js'], { DENO_DIR: '.deno' })).stdout)
}

const inWorkerd = (options) => [
  /^Cloudflare-Workers$/,
  async () => {
    await consumer.run(tool('wrangler'), ['deploy', '--dry-run', '--outdir', 'bundled'])
    const worker = await startWorker(join(consumer.folder, 'bundled/worker.js'), options)
    return fetch(worker.url)
      .then((response) => response.json())
      .finally(worker.stop)
  },
]

/** What each runtime calls itself, and how the suite is run in it. */
const RUNTIMES = {
  'Node 20': [/^Node\.js\/20$/, () => printed(part('node20'))],
  'Node 24': [/^Node\.js\/24$/, () => printed(tool('node'))],
  Deno: [/^Deno\//, () => printed(part('deno'), 'run', '--cached-only', '--allow-net=127.0.0.1')],
  Bun: [/^Bun\//, () => printed(part('bun'), 'run', '--no-install')],
  workerd: inWorkerd({}),
  'workerd with nodejs_als': inWorkerd({ compatibilityDate: '2025-09-01', compatibilityFlags: ['nodejs_als'] }),
  'workerd with no flag': inWorkerd({ compatibilityDate: '2025-09-01' }),
  Chromium: [
    /Chrome\//,
    async () => {
      const options = { absWorkingDir: consumer.folder, bundle: true, format: 'esm' }
      await build({ ...options, entryPoints: ['suite.js'], outfile: 'browser.js' })
      const browser = await launchChromium()
      try {
        const page = await browser.newPage()
        await page.goto(server.url)
        // As text, or vitest would rewrite the import.
        return await page.evaluate(`import('/browser.js').then(({ run }) => run({ browser: true }))`)
      } finally {
        await browser.close()
      }
    },
  ],
}

describe.each(Object.entries(RUNTIMES))('installed from the tarball, on %s', (runtime, [agent, start]) => {
  let result
  beforeAll(async () => {
    result = await start()
    expect(result.agent).toMatch(agent)
  })

  test.each(PORTABLE)('%s exports what it does in the checkout', async (subpath) => {
    const file = MANIFEST.exports[subpath.replace(MANIFEST.name, '.')].default
    const names = Object.keys(await import(join(ROOT, file))).sort()
    expect(names).not.toEqual([])
    expect(result.exported[subpath]).toEqual(names)
  })

  const checks = Object.entries(CHECKS).filter(([, { serverOnly }]) => !(serverOnly && runtime === 'Chromium'))
  test.each(checks)('%s', (name, { expected }) => {
    expect(result.seen[name]).toEqual(expected)
  })
})

/** A module that imports every subpath as a user would, and runs the checks. */
function suite(given) {
  return `
    ${PORTABLE.map((subpath, n) => `import * as subpath${n} from '${subpath}'`).join('\n')}
    import { observe } from './behaviour.js'

    export const run = async (options) => ({
      agent: globalThis.navigator?.userAgent ?? 'Node.js/' + parseInt(process.versions.node),
      exported: { ${PORTABLE.map((subpath, n) => `'${subpath}': Object.keys(subpath${n}).sort()`)} },
      seen: await observe({ ...${JSON.stringify(given)}, ...options }),
    })`
}

/** The page, a policy engine that allows `a` alone, and a remote origin. */
async function serve(request, response) {
  const body = Buffer.concat(await request.toArray()).toString()
  switch (request.url) {
    case '/':
      return response.setHeader('content-type', 'text/html').end('<title>Suite</title>')
    case '/browser.js':
      return response.setHeader('content-type', 'text/javascript').end(await consumer.read('browser.js'))
    case '/access/v1/evaluations': {
      const evaluations = JSON.parse(body).evaluations.map(({ resource }) => ({ decision: resource.id === 'acme/a' }))
      return response.end(JSON.stringify({ evaluations }))
    }
    case '/ask':
      response.setHeader('content-encoding', 'gzip').setHeader('mayread-receipt', '{"used":["a"]}')
      return response.end(gzipSync(`asked ${body}`))
    default:
      return response.writeHead(500).end()
  }
}
