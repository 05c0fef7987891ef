// `npm run bench` runs every part but the soaks, `report`, and `prompt` and `litellm`, which download much.
// `npm run bench -- http soak` runs those that it names.
import './memories.js'
import { cpus } from 'node:os'
import { shapes, stream } from './answers.js'
import { core, scale } from './calls.js'
import { filter } from './filter.js'
import { http } from './http.js'
import { litellm } from './litellm.js'
import { model } from './model.js'
import { notes } from './notes.js'
import { prompt } from './prompt.js'
import { report } from './report.js'
import { serve } from './serve.js'
import { services } from './services.js'
import { soak } from './soak.js'
import { start } from './start/index.js'
import { stress } from './stress.js'
import { vectors } from './vectors.js'
import { ways } from './ways.js'

const PARTS = {
  http,
  ways,
  stream,
  shapes,
  model,
  serve,
  core,
  filter,
  scale,
  notes,
  vectors,
  start,
  services,
  prompt,
  litellm,
  report,
  soak,
  stress,
}

const names =
  process.argv.length > 2
    ? process.argv.slice(2)
    : Object.keys(PARTS).filter((name) => !['prompt', 'litellm', 'report', 'soak', 'stress'].includes(name))
const unknown = names.find((name) => !Object.hasOwn(PARTS, name))
if (unknown) {
  console.error(`no part "${unknown}". There are: ${Object.keys(PARTS).join(', ')}`)
  process.exit(1)
}
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}`)
for (const name of names) {
  console.log(`\n${name}`)
  await PARTS[name]()
}
