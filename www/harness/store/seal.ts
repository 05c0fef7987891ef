import { areEqual, type Bytes, concat, encode, randomBytes } from '../bytes.ts'

// `docs/formats.md` describes what this file writes. A change to it needs a new format number.
const FORMAT = 1
const NONCE_BYTES = 12
/** A slot remembers its last decryption only for values up to this long, which covers a generation but no entry. */
const REMEMBER_BYTES = 64

export async function rootKey(secret: string): Promise<CryptoKey> {
  const material = await crypto.subtle.importKey('raw', encode(secret), 'HKDF', false, ['deriveKey'])
  const derivation = { name: 'HKDF', hash: 'SHA-256', salt: encode('mayread'), info: encode(`seal ${FORMAT}`) }
  return crypto.subtle.deriveKey(derivation, material, { name: 'HMAC', hash: 'SHA-512', length: 512 }, false, ['sign'])
}

/**
 * Derives a record's name in the store, and its AES key. With a key for each record, no key comes near the number of
 * random nonces that AES-GCM allows.
 */
export async function slotOf(root: CryptoKey, key: string): Promise<Slot> {
  const mac = new Uint8Array(await crypto.subtle.sign('HMAC', root, encode(key)))
  const digits = Array.from(mac.subarray(0, 32), (byte) => byte.toString(16).padStart(2, '0'))
  const aesKey = await crypto.subtle.importKey('raw', mac.subarray(32), 'AES-GCM', false, ['encrypt', 'decrypt'])
  return new Slot(`mayread:${digits.join('')}`, aesKey)
}

/** Where one record lies in a store, and the key that seals it there and nowhere else. */
export class Slot {
  readonly name: string
  readonly #key: CryptoKey
  readonly #additionalData: Bytes
  /** A generation is read on every request and seldom changes, and equal bytes open to the same record. */
  #opened: { value: Bytes; record: Bytes } | undefined

  constructor(name: string, key: CryptoKey) {
    this.name = name
    this.#key = key
    this.#additionalData = encode(`${FORMAT} ${name}`)
  }

  async seal(record: Bytes): Promise<Bytes> {
    const nonce = randomBytes(NONCE_BYTES)
    const sealed = await crypto.subtle.encrypt(this.#cipher(nonce), this.#key, record)
    return concat([Uint8Array.of(FORMAT), nonce, new Uint8Array(sealed)])
  }

  /** `undefined` for anything but what `seal` made for this slot. */
  async unseal(given: Bytes): Promise<Bytes | undefined> {
    if (given.length > REMEMBER_BYTES) return this.#decrypt(given)
    if (this.#opened && areEqual(this.#opened.value, given)) return this.#opened.record
    // A store may reuse its buffer.
    const value = new Uint8Array(given)
    const record = await this.#decrypt(value)
    this.#opened = record && { value, record }
    return record
  }

  async #decrypt(value: Bytes): Promise<Bytes | undefined> {
    if (value[0] !== FORMAT) return undefined
    try {
      const cipher = this.#cipher(value.subarray(1, 1 + NONCE_BYTES))
      return new Uint8Array(await crypto.subtle.decrypt(cipher, this.#key, value.subarray(1 + NONCE_BYTES)))
    } catch {
      return undefined
    }
  }

  #cipher(nonce: Bytes): AesGcmParams {
    return { name: 'AES-GCM', iv: nonce, additionalData: this.#additionalData }
  }
}
