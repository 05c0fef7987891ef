import { createSigner, TRUST } from '../support/issuer.js'
import { startWorker } from '../support/workerd.js'
import { BROWSER_HEADERS, QUERY } from './fixture.js'
import { loader } from './load.js'
import { figure, interleave, printRatio } from './measure.js'

const JSON_HEADERS = { accept: '*/*', 'content-type': 'application/json' }

/** Each kind of worker runs in a workerd of its own. */
async function time(kinds, question, tokens = 0, headers = JSON_HEADERS) {
  const { jwk, sign } = await createSigner({ alg: 'RS256', kid: 'k' })
  const body = JSON.stringify({ question })
  const signed = async (_, jti) => ({ ...JSON_HEADERS, authorization: `Bearer ${await sign({ jti: `${jti}` })}` })
  const headerSets = tokens ? await Promise.all(Array.from({ length: tokens }, signed)) : [headers]
  const [workers, contenders] = [[], {}]
  try {
    for (const kind of kinds) {
      const bindings = { kind, jwks: { keys: [jwk] }, trust: TRUST }
      const worker = await startWorker(new URL('http-worker.js', import.meta.url), { bindings })
      workers.push(worker)
      await (await fetch(`${worker.url}/ask`, { method: 'POST', headers: headerSets[0], body })).text()
      contenders[kind] = loader(worker.url, headerSets, body)
    }
    const before = performance.eventLoopUtilization()
    const times = await interleave(contenders)
    // A sender that is always busy would make every worker look alike.
    console.log(
      `  (the sender was busy for ${figure(100 * performance.eventLoopUtilization(before).utilization)}% of the time)`,
    )
    return times
  } finally {
    await Promise.all(workers.map(({ stop }) => stop()))
  }
}

export async function http() {
  const rate = 'the requests a second'
  const small = await time(['unchecked', 'gate', 'wording', 'observed'], QUERY)
  printRatio('a hit over HTTP', small.unchecked, small.gate, rate)
  printRatio("the same with match: 'wording'", small.unchecked, small.wording, rate)
  printRatio('the same with onDecision', small.unchecked, small.observed, rate)
  const browser = await time(['unchecked', 'gate'], QUERY, 0, BROWSER_HEADERS)
  printRatio("the same with a browser's headers and cookies", browser.unchecked, browser.gate, rate)
  const known = await time(['jose', 'bearer'], QUERY, 1)
  printRatio('the same with an RS256 token', known.jose, known.bearer, rate)
  // More than `bearer` remembers.
  const unknown = await time(['jose', 'bearer'], QUERY, 6000)
  printRatio('the same with a new token each time', unknown.jose, unknown.bearer, rate)
  const large = await time(['unchecked', 'gate'], 'q'.repeat(65_536 - '{"question":""}'.length))
  printRatio('a 64 KB request body', large.gate, large.unchecked, 'the time')
}
