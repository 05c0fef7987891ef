import { readFileSync, writeFileSync } from 'node:fs'

/**
 * These write a message that nobody ever reads: of a panic, which traps, or of an argument of the wrong type, which only a
 * fault in the harness could pass. With them come the formatting of floats and of Unicode, a tenth of the module.
 */
const WRITE_MESSAGES = [
  /^(core|std)::(panicking::|str::slice_error_fail|slice::index::slice_\w*fail|option::\w+_failed|result::unwrap_failed)/,
  /^<(f64|serde_core::de::.*) as core::fmt::Display>| as (core::fmt::Debug|serde_core::de::Expected)>::fmt/,
  /^serde_wasm_bindgen::(error::Error::new|de::Deserializer::invalid_type)|serde_core::de::Error(>?::)(custom|invalid|unknown|missing|duplicate)/,
]

/**
 * Has each of those functions trap at once. The harness turns a trap into `rules_failed`, as it would have the message.
 * @param {string} path
 * @returns {Promise<void>}
 */
export async function dropDiagnostics(path) {
  const { default: binaryen } = await import('binaryen')
  // Its types leave this class out.
  const { setBody } = Reflect.get(binaryen, 'Function')
  const module = binaryen.readBinary(readFileSync(path))
  for (let index = 0; index < module.getNumFunctions(); index++) {
    const found = module.getFunctionByIndex(index)
    const { name, body } = binaryen.getFunctionInfo(found)
    // A name may have its crate's hash in brackets.
    const path = name.replace(/\[\w+\]/g, '')
    if (body && WRITE_MESSAGES.some((pattern) => pattern.test(path))) setBody(found, module.unreachable())
  }
  binaryen.setDebugInfo(true)
  writeFileSync(path, module.emitBinary())
}
