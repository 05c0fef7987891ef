// `mayread serve` in front of a model, beside LiteLLM's proxy with its cache on. Each has one process, and caches in memory.
import { strictEqual } from 'node:assert'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { inVenv } from '../support/parts.js'
import { chat } from '../support/provider/chat.js'
import { freePort, listen } from '../support/server.js'
import { loader } from './load.js'
import { figure, quantile } from './measure.js'

const PATH = '/v1/chat/completions'
const SENTENCE = 'Staff in the Leeds office get 25 days of leave a year. '
const HEADERS = {
  authorization: 'Bearer sk-for-the-benchmark',
  'content-type': 'application/json',
  'mayread-asker': '{"tenantId":"acme","principalId":"ann"}',
}
const [ROUNDS, BATCH, SAMPLES] = [7, 400, 101]

const configOf = (url) => ({
  model_list: [{ model_name: 'm', litellm_params: { model: 'openai/m', api_base: `${url}/v1`, api_key: 'k' } }],
  litellm_settings: { cache: true, cache_params: { type: 'local', ttl: 86_400 }, telemetry: false },
  general_settings: { master_key: HEADERS.authorization.slice(7) },
})

/** A reply of 240 words, at once. */
async function startProvider() {
  const { whole, events } = chat({ text: SENTENCE.repeat(20), calls: [] }, (prefix) => `${prefix}B7xK2mQ9`, {
    model: 'm',
  })
  const stream = events.map((it) => `data: ${it === '[DONE]' ? it : JSON.stringify(it)}\n\n`)
  const provider = await listen(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end()
    provider.calls++
    const isStreamed = JSON.parse(await text(request)).stream
    response.writeHead(200, { 'content-type': isStreamed ? 'text/event-stream' : 'application/json' })
    for (const event of isStreamed ? stream : [JSON.stringify(whole)]) response.write(event)
    response.end()
  })
  return Object.assign(provider, { calls: 0 })
}

const bodyOf = (kilobytes, question, stream) =>
  JSON.stringify({
    model: 'm',
    stream,
    messages: [
      { role: 'system', content: SENTENCE.repeat((kilobytes * 1000) / SENTENCE.length) },
      { role: 'user', content: question },
    ],
  })

/** Milliseconds to the first and to the last byte of a reply's body. */
async function time(url, body) {
  const start = performance.now()
  const [response] = await once(request(url + PATH, { method: 'POST', headers: HEADERS }).end(body), 'response')
  strictEqual(response.statusCode, 200)
  let first
  for await (const _ of response) first ??= performance.now() - start
  return { first, last: performance.now() - start }
}

/** The contenders take turns, and each gets the median of what `measure` gives. */
async function medians(urls, rounds, measure) {
  const all = Object.fromEntries(Object.keys(urls).map((name) => [name, []]))
  for (let round = 0; round < rounds; round++) {
    for (const [name, url] of Object.entries(urls)) all[name].push(await measure(url, round))
  }
  return Object.entries(all)
    .map(([name, values]) => `${name} ${figure(quantile(values, 0.5))}`)
    .join(', ')
}

export async function litellm() {
  const [folder, provider, children, urls] = [
    mkdtempSync(join(tmpdir(), 'mayread-bench-')),
    await startProvider(),
    {},
    {},
  ]
  async function start(name, command, argsFor, env) {
    const PORT = await freePort()
    const log = openSync(join(folder, `${name}.log`), 'w')
    children[name] = spawn(command, argsFor(PORT), { cwd: folder, env: { PORT, ...env }, stdio: ['ignore', log, log] })
    urls[name] = `http://127.0.0.1:${PORT}`
    while (children[name].exitCode === null && !(await time(urls[name], bodyOf(1, 'Ready?')).catch(() => {})))
      await sleep(200)
  }

  try {
    writeFileSync(join(folder, 'config.yaml'), JSON.stringify(configOf(provider.url)))
    await start('mayread', process.execPath, () => [resolve('www/harness/dist/serve/main.js'), 'serve'], {
      MODEL_URL: provider.url,
    })
    await start(
      'LiteLLM',
      inVenv('litellm', 'litellm'),
      (port) => `--config config.yaml --host 127.0.0.1 --port ${port}`.split(' '),
      {
        LITELLM_LOCAL_MODEL_COST_MAP: 'True',
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
        LITELLM_LOCAL_BLOG_POSTS: 'True',
        LITELLM_LOCAL_AUTOROUTER_PRESETS: 'True',
        LITELLM_LOCAL_POLICY_TEMPLATES: 'True',
        LITELLM_LOG: 'ERROR',
        LITELLM_MODE: 'PRODUCTION',
      },
    )
    for (const kilobytes of [2, 50]) {
      const body = bodyOf(kilobytes, 'How much leave?')
      const loaders = new Map(Object.values(urls).map((url) => [url, loader(url + PATH, [HEADERS], body)]))
      for (const load of loaders.values())
        await load(1)
          .then(() => sleep(500))
          .then(() => load(5 * BATCH))
      const { calls } = provider
      const rates = await medians(urls, ROUNDS, async (url) => {
        const start = performance.now()
        await loaders.get(url)(BATCH)
        return (1000 * BATCH) / (performance.now() - start)
      })
      const firstBytes = await medians(urls, SAMPLES, async (url) => (await time(url, body)).first)
      strictEqual(provider.calls, calls, 'a repeat reached the provider')
      const added = await medians(urls, SAMPLES, async (url, round) => {
        const asked = bodyOf(kilobytes, `Question ${round}`, true)
        return (await time(url, asked)).last - (await time(provider.url, asked)).last
      })
      const memory = Object.entries(children).map(
        ([name, { pid }]) => `${name} ${figure(execFileSync('ps', ['-o', 'rss=', '-p', pid]) / 1024)}`,
      )
      console.log(`${kilobytes} KB, hits a second: ${rates}\n  ms to a hit's first byte: ${firstBytes}`)
      console.log(`  ms that a streamed miss adds: ${added}\n  resident MB by then: ${memory.join(', ')}`)
    }
  } finally {
    await Promise.all(Object.values(children).map((child) => child.kill('SIGKILL') && once(child, 'exit')))
    await provider.stop()
    rmSync(folder, { recursive: true })
  }
}
