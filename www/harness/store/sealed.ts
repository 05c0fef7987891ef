import { LRUCache } from 'lru-cache'
import type { Bytes } from '../bytes.ts'
import { MayreadError } from '../error.ts'
import type { Store } from '../types.ts'
import type { Named, Records } from './records.ts'
import { rootKey, type Slot, slotOf } from './seal.ts'

/** Stands for a value that could not be decrypted. The rules report it as a corrupt entry, and not as a missing one. */
const DAMAGED = new Uint8Array()
/** Deriving a slot takes two calls to WebCrypto, and opening its record one. */
const REMEMBERED_KEYS = 2048

/** Each secret has records of its own. A read covers them all in one call to the store. */
export function sealedRecords(store: Store, secrets: readonly string[]): Records {
  // Derived on first use, as a worker may start no asynchronous work at module scope.
  let roots: CryptoKey[] | undefined
  // It holds results and never a promise: in workerd, one request cannot wait for another's work.
  const remembered = new LRUCache<string, Slot[]>({ max: REMEMBERED_KEYS })

  /** One for each secret, newest first. */
  async function slotsOf(key: string): Promise<Slot[]> {
    let slots = remembered.get(key)
    if (!slots) {
      roots ??= await Promise.all(secrets.map(rootKey))
      slots = await Promise.all(roots.map((root) => slotOf(root, key)))
      remembered.set(key, slots)
    }
    return slots
  }

  const writer =
    (secretCount: number): Records['write'] =>
    async (key, value, ttlSeconds) => {
      const write = async (slot: Slot): Promise<void> => store.set(slot.name, await slot.seal(value), ttlSeconds)
      await Promise.all((await slotsOf(key)).slice(0, secretCount).map(write))
    }

  return {
    async read<Name extends string>(keys: Named<Name, string>) {
      const given = Object.entries(keys).filter((entry): entry is [Name, string] => entry[1] !== undefined)
      const named = await Promise.all(given.map(async ([name, key]) => ({ name, slots: await slotsOf(key) })))
      const bySecret = secrets.map((): Named<Name, Bytes> => ({}))
      const wanted = bySecret.flatMap((held, age) =>
        named.map(({ name, slots }) => ({ held, name, slot: slots[age] as Slot })),
      )
      const values = await store.get(wanted.map(({ slot }) => slot.name))
      // A value of the wrong type is a failure of the store. If it counted as a damaged record, every request would
      // replace its tenant's generation.
      if (!Array.isArray(values) || values.length !== wanted.length || !values.every(isValue)) {
        throw new MayreadError('store_failed', 'get must give an array with a Uint8Array or undefined for each key')
      }
      await Promise.all(
        wanted.map(async ({ held, name, slot }, position) => {
          const value = values[position] as Bytes | null | undefined
          if (value) held[name] = (await slot.unseal(value)) ?? DAMAGED
        }),
      )
      return bySecret as [Named<Name, Bytes>]
    },
    async mint(key, value, ttlSeconds) {
      const [slot] = (await slotsOf(key)) as [Slot]
      const sealed = await slot.seal(value)
      if (store.setIfAbsent) {
        if ((await store.setIfAbsent(slot.name, sealed, ttlSeconds)) === true) return value
        const [found] = await store.get([slot.name])
        const other = found && (await slot.unseal(found as Bytes))
        if (other) return other
      }
      // What is there is damaged, or the store cannot say whether anything is.
      await store.set(slot.name, sealed, ttlSeconds)
      return value
    },
    write: writer(1),
    purge: writer(secrets.length),
    idSecrets: () => secrets as [string],
  }
}

/** By its tag, as a store's bytes may come from another realm. */
function isValue(value: unknown): boolean {
  return value === undefined || value === null || (value as Uint8Array)[Symbol.toStringTag] === 'Uint8Array'
}
