// npm run bench:matching -- FILE...   Each line of a file is {"question", "intent"} or {"question", "answers"}.
import { readFileSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { lookAlikes } from './look-alikes.js'
import { loadModels } from './models.js'
import { byCosine, throughGate } from './replay.js'

function readQuestions(path) {
  // npm runs a script in the project's folder, and says where the command was typed.
  const lines = new TextDecoder().decode(readFileSync(resolve(process.env.INIT_CWD ?? '', path))).split(/\r\n?|\n/)
  return lines.flatMap((line, position) => {
    try {
      const item = line.trim() ? JSON.parse(line) : []
      if (!line.trim() || (typeof item.question === 'string' && ('intent' in item || Array.isArray(item.answers))))
        return item
    } catch {}
    throw new Error(`${path}, line ${position + 1}: expected JSON with "question", and "intent" or "answers"`)
  })
}

const overlap = (one, other) => one.toLowerCase().includes(other.toLowerCase())

const isRight = ([asked, earlier]) =>
  asked.answers
    ? asked.answers.some((one) => earlier.answers?.some((other) => overlap(one, other) || overlap(other, one)))
    : asked.intent === earlier.intent

const shown = (hits) => `${hits.filter(isRight).length} / ${hits.filter((hit) => !isRight(hit)).length}`

try {
  const files = process.argv.slice(2).map((path) => [basename(path), readQuestions(path)])
  if (files.length === 0) throw new Error('give one or more files of labelled questions')
  const models = await loadModels()
  const [hits, costs] = [{}, {}]
  for (const [name, items] of files) {
    const { cost, vectors, ...gated } = await throughGate(items, models)
    const plain = [0.8, 0.9, 0.95].map((threshold) => [`cosine ${threshold}`, byCosine(items, vectors, threshold)])
    for (const [cache, pairs] of [...plain, ...Object.entries(gated)]) hits[cache] = { ...hits[cache], [name]: pairs }
    costs[name] = cost
  }
  const all = (cache) => Object.values(hits[cache]).flat()
  console.log('right / wrong hits')
  const row = (cache) =>
    Object.fromEntries([...Object.entries(hits[cache]), ['all', all(cache)]].map(([name, it]) => [name, shown(it)]))
  console.table(Object.fromEntries(Object.keys(hits).map((cache) => [cache, row(cache)])))
  const right = (cache) => all(cache).filter(isRight).length
  const wrong = (100 * (1 - right('similar') / all('similar').length)).toFixed(1)
  console.log(
    `similar: ${(right('similar') / right('cosine 0.95')).toFixed(2)} times the right hits of 0.95, and ${wrong}% wrong`,
  )
  console.log('the average cost of a request under similar')
  console.table(costs)
  if (!(await lookAlikes(models))) process.exitCode = 1
} catch (error) {
  console.error(error.message)
  process.exitCode = 1
}
