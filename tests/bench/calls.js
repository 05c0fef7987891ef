import { startWorker } from '../support/workerd.js'
import { interleave, printRatio } from './measure.js'

/** Each call runs in a workerd of its own. A worker's clock need not move while it computes, so the time is taken outside. */
async function time(...paths) {
  const [workers, contenders] = [[], {}]
  try {
    for (const path of paths) {
      const worker = await startWorker(new URL('calls-worker.js', import.meta.url))
      workers.push(worker)
      contenders[path] = async (count) => (await fetch(`${worker.url}/${path}?count=${count}`)).json()
    }
    return Object.values(await interleave(contenders))
  } finally {
    await Promise.all(workers.map(({ stop }) => stop()))
  }
}

export async function core() {
  printRatio('cacheKey, 60-byte query', ...(await time('plainKey', 'cacheKey')), 'as fast')
  const [plain, few, many] = await time('plainGet/100', 'getAuthorized/100', 'getAuthorized/10000')
  printRatio('getAuthorized, 8 sources', plain, few, 'as fast')
  printRatio('10,000 grants over 100', many, few, 'the time')
  printRatio('queryDigest, 16 KB', ...(await time('plainDigest/16384', 'digest/16384')), 'as fast')
}

export async function scale() {
  printRatio('a hit among 100,000 entries over 1,000', ...(await time('hit/100000/8', 'hit/1000/8')), 'the time')
  const [ten, hundred, thousand] = await time('hit/1/10', 'hit/1/100', 'hit/1/1000')
  printRatio('a hit with 1,000 sources over 10', thousand, ten, 'the time')
  printRatio('a hit with 1,000 sources over 100', thousand, hundred, 'the time')
}
