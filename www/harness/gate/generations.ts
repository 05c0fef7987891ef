import { type Bytes, randomBytes } from '../bytes.ts'
import { MayreadError } from '../error.ts'
import { rules } from '../wasm/rules.ts'
import type { Call, GateState } from './call.ts'
import type { Reading } from './lookup.ts'
import { timed } from './timed.ts'

// An entry is bound to a random generation of its tenant and, if private, of its principal.
// No generation is ever written twice, not even to extend its life: that could undo a purge.

const GENERATION_BYTES = 16
const GENERATION_SECONDS = 30 * 86_400

export async function purge(gate: GateState, target: unknown): Promise<void> {
  const key = rules.purgeKey(target)
  const write = () => gate.records.purge(key, randomBytes(GENERATION_BYTES), lifetime(gate))
  await timed({ gate, env: undefined, client: {} }, 'store_failed', write)
}

/** Puts both generations in place before the origin is called, so that a purge from then on ends the answer. */
export async function ensureGenerations(call: Call, { keys, held: [newest], mintsTick }: Reading): Promise<void> {
  const ensure = async (name: 'tenantGeneration' | 'principalGeneration'): Promise<void> => {
    if (newest && !rules.isGeneration(newest[name])) newest[name] = await mint(call, keys[name], mintsTick)
  }
  await Promise.all([ensure('tenantGeneration'), ensure('principalGeneration')])
}

/** Requests that miss the same generation at once share one, or each would end the others' entries. */
async function mint(call: Call, key: string, since: number): Promise<Bytes> {
  const { gate } = call
  const other = gate.mints.find(key, since)
  if (other) {
    const generation = await other.wait()
    if (generation) return generation
    throw new MayreadError('store_failed', 'the store failed to write a generation')
  }
  const flight = gate.mints.start(key)
  try {
    const generation = randomBytes(GENERATION_BYTES)
    await timed(call, 'store_failed', () => gate.records.write(key, generation, lifetime(gate)))
    flight.end(generation)
    return generation
  } catch (error) {
    flight.end()
    throw error
  }
}

const lifetime = (gate: GateState): number => GENERATION_SECONDS + Math.ceil(gate.ttlSeconds)
