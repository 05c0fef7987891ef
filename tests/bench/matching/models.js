import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { run } from '../../../www/scripts/run.js'
import { ensureVenv } from '../../../www/scripts/setup.js'
import { filesOf } from '../../support/recipes/files.js'
import { ROOT } from '../../support/root.js'

const JUDGE = 'cross-encoder/nli-deberta-v3-xsmall'
const CONVERTED = join(ROOT, '.target/models/judge')

/** `embed` and `confirm` from the recipe in docs/matching.md. If the hub has no ONNX weights of its judge, they are made here. */
export async function loadModels() {
  if (!process.env.JUDGE && (existsSync(join(CONVERTED, 'onnx/model.onnx')) || !(await hubHasOnnx()))) {
    if (!existsSync(join(CONVERTED, 'onnx/model.onnx'))) {
      await ensureVenv('export')
      run('.target/venv/export/bin/python', ['tests/bench/matching/export.py', JUDGE, CONVERTED])
    }
    process.env.JUDGE = CONVERTED
  }
  // Beside the package that it imports.
  const recipe = join(import.meta.dirname, 'packages/node_modules/recipe.mjs')
  writeFileSync(recipe, Object.fromEntries(filesOf('docs/matching.md'))['local.js'])
  const { embed, confirm } = await import(pathToFileURL(recipe))
  return { embed, confirm }
}

const hubHasOnnx = async () =>
  (await fetch(`https://huggingface.co/${JUDGE}/resolve/main/onnx/model.onnx`, { method: 'HEAD' })).ok
