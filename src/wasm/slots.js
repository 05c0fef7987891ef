// The JavaScript half of `js.rs`. Rust names a value by a handle: its slot here, times 16, plus its kind.
// So a call across the boundary carries integers alone, and the kind of a value costs no call at all.
//
// What a caller's getter or proxy throws is caught here: an exception that passed through
// the module would skip its clean-up and leak its stack.

// As in `js.rs`. The first six kinds have one handle each, to a slot that never changes.
const UNDEFINED = 0x00
const NULL = 0x11
const FALSE = 0x22
const TRUE = 0x33
const BROKEN = 0x44
const BIGINT = 0x49
const NUMBER = 5
const TEXT = 6
const ARRAY = 7
const OBJECT = 8

/** Up to this length, a loop copies faster than the runtime's own call does. */
const SHORT = 80
const KEPT_SLOTS = 4096

/** @type {unknown[]} */
const held = [undefined, null, false, true, undefined]
const FIXED_SLOTS = held.length
let top = FIXED_SLOTS
/** @type {Map<number, string>} */
const names = new Map()
const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
/** @type {WebAssembly.Memory} */
let memory
let heap = new Uint8Array()

/**
 * For each new instance of the module. The one before it may have stopped in the middle of a call.
 * @param {WebAssembly.Memory} given
 */
function attach(given) {
  memory = given
  heap = new Uint8Array()
  held.length = top = FIXED_SLOTS
}

/** @returns {number} */
const mark = () => top

/**
 * Gives a call's result, and lets go of all that it held since `mark`.
 * @type {(result: number, mark: number) => unknown}
 */
function leave(result, mark) {
  const value = take(result)
  while (top > mark) held[--top] = undefined
  if (held.length > KEPT_SLOTS) held.length = top
  return value
}

/** @type {(value: unknown) => number} */
function hold(value) {
  if (typeof value === 'string') return put(value, TEXT)
  if (value === undefined) return UNDEFINED
  if (value === null) return NULL
  if (typeof value === 'number') return put(value, NUMBER)
  if (typeof value === 'boolean') return value ? TRUE : FALSE
  if (typeof value === 'bigint') return BIGINT
  try {
    if (typeof value === 'object') return put(value, Array.isArray(value) ? ARRAY : OBJECT)
  } catch {
    // A revoked proxy.
  }
  return BROKEN
}

/** @type {(number: number) => number} */
const ofNumber = (number) => put(number, NUMBER)
/** @type {(address: number, length: number) => number} */
const ofText = (address, length) => put(decoder.decode(span(address, length)), TEXT)
/** @type {(address: number, length: number) => number} */
const ofTexts = (address, length) => put(decoder.decode(span(address, length)).split('\0'), ARRAY)
/** @type {(address: number, length: number) => number} */
const ofName = (address, length) => put(name(address, length), TEXT)
/** @type {(address: number, length: number) => number} */
const ofBytes = (address, length) => put(span(address, length).slice(), OBJECT)
/** @returns {number} */
const newArray = () => put([], ARRAY)
/** @returns {number} */
const newObject = () => put({}, OBJECT)

/** @type {(array: number, item: number) => void} */
function push(array, item) {
  asList(array).push(take(item))
}

/** @type {(object: number, address: number, length: number, value: number) => void} */
function setField(object, address, length, value) {
  asRecord(object)[name(address, length)] = take(value)
}

/** @type {(handle: number) => number} */
const number = (handle) => /** @type {number} */ (take(handle))
// A yes or no is 1 or 0: a boolean takes the engine's slow way into the module.
/** @type {(one: number, other: number) => number} */
const same = (one, other) => +(take(one) === take(other))
/** @type {(text: number, address: number, length: number) => number} */
const isName = (text, address, length) => +(asText(text).length === length && take(text) === name(address, length))
/** @type {(text: number) => number} */
const isClean = (text) => +(asText(text).isWellFormed() && !asText(text).includes('\0'))
/** @type {(text: number) => number} */
const units = (text) => asText(text).length

/**
 * Writes UTF-8, and gives its length. -1 is an unpaired surrogate, and -2 too little room for three bytes a unit.
 * @type {(handle: number, address: number, room: number) => number}
 */
function copyText(handle, address, room) {
  const text = asText(handle)
  const { length } = text
  if (3 * length > room) return -2
  if (length <= SHORT) {
    const target = bytes()
    let bits = 0
    for (let at = 0; at < length; at++) {
      const unit = text.charCodeAt(at)
      target[address + at] = unit
      bits |= unit
    }
    if (bits < 128) return length
  }
  return text.isWellFormed() ? encoder.encodeInto(text, span(address, 3 * length)).written : -1
}

/** @type {(object: number, address: number, length: number) => number} */
function field(object, address, length) {
  try {
    return hold(asRecord(object)[name(address, length)])
  } catch {
    return BROKEN
  }
}

/** @type {(array: number, index: number) => number} */
function item(array, index) {
  try {
    return hold(asList(array)[index])
  } catch {
    return BROKEN
  }
}

/**
 * A `Map`, a promise or a response has no fields to list, and must not pass for an empty object.
 * @type {(object: number) => number}
 */
const fieldNames = (object) =>
  attempt(() => Object.prototype.toString.call(take(object)) === '[object Object]' && Object.keys(asRecord(object)))
/**
 * A list of texts as one, with NUL between them. False if an item is no text, or holds a NUL.
 * @type {(array: number) => number}
 */
const joined = (array) =>
  attempt(() => asList(array).every((it) => typeof it === 'string' && !it.includes('\0')) && asList(array).join('\0'))
/** @type {(map: number) => number} */
const firstKey = (map) => attempt(() => asMap(map).keys().next().value)
/** @type {(array: number) => number} */
const toSet = (array) => attempt(() => new Set(asList(array)))
/** @type {(object: number) => number} */
const isSet = (object) => attempt(() => take(object) instanceof Set)
/** @type {(object: number) => number} */
const isMap = (object) => attempt(() => take(object) instanceof Map)
/** @type {(map: number, key: number, value: number) => number} */
const set = (map, key, value) => attempt(() => void asMap(map).set(take(key), take(value)))

/** @type {(set: number, member: number) => number} */
function has(set, member) {
  try {
    return hold(/** @type {Set<unknown>} */ (take(set)).has(take(member)))
  } catch {
    return BROKEN
  }
}

/** @type {(map: number, key: number) => number} */
function get(map, key) {
  try {
    return hold(asMap(map).get(take(key)))
  } catch {
    return BROKEN
  }
}

/**
 * The length of an array, or of a `Uint8Array` if it is an object. Negative if it has none.
 * @type {(handle: number) => number}
 */
function length(handle) {
  try {
    const list = asList(handle)
    const length =
      (handle & 15) === ARRAY || (ArrayBuffer.isView(list) && list instanceof Uint8Array) ? list.length : -1
    return typeof length === 'number' ? length : -1
  } catch {
    return -1
  }
}

/** @type {(handle: number, start: number, address: number, length: number) => number} */
function copyBytes(handle, start, address, length) {
  const source = /** @type {Uint8Array} */ (take(handle))
  try {
    if (length > SHORT) span(address, length).set(source.subarray(start, start + length))
    else for (let at = 0, target = bytes(); at < length; at++) target[address + at] = source[start + at] ?? 0
    return 1
  } catch {
    return 0
  }
}

/** @type {(handle: number, start: number, end: number) => number} */
const slice = (handle, start, end) => attempt(() => /** @type {Uint8Array} */ (take(handle)).subarray(start, end))

/** @type {(value: unknown, kind: number) => number} */
function put(value, kind) {
  held[top] = value
  return 16 * top++ + kind
}

/** @type {(read: () => unknown) => number} */
function attempt(read) {
  try {
    return hold(read())
  } catch {
    return BROKEN
  }
}

/** @type {(handle: number) => unknown} */
const take = (handle) => held[handle >>> 4]
const asText = /** @type {(handle: number) => string} */ (take)
const asList = /** @type {(handle: number) => unknown[]} */ (take)
const asRecord = /** @type {(handle: number) => Record<string, unknown>} */ (take)
const asMap = /** @type {(handle: number) => Map<unknown, unknown>} */ (take)

/**
 * A constant of the module. Making a string costs more than all else in reading a property, so each is made once.
 * @type {(address: number, length: number) => string}
 */
function name(address, length) {
  const key = 128 * address + length
  let text = names.get(key)
  if (text === undefined) {
    // As a property's name, it is the engine's one copy of that text, and compares by address.
    text = Object.keys({ [decoder.decode(span(address, length))]: 0 })[0] ?? ''
    names.set(key, text)
  }
  return text
}

/** @returns {Uint8Array} */
function bytes() {
  // Growing the memory empties every array over it.
  if (heap.length === 0) heap = new Uint8Array(memory.buffer)
  return heap
}

/** @type {(address: number, length: number) => Uint8Array} */
const span = (address, length) => bytes().subarray(address, address + length)

// One object: wasm-bindgen writes a duplicate key for each function that it imports by itself.
export const slots = {
  attach,
  mark,
  leave,
  hold,
  ofNumber,
  ofText,
  ofTexts,
  ofName,
  ofBytes,
  newArray,
  newObject,
  push,
  setField,
  number,
  same,
  isName,
  units,
  isClean,
  copyText,
  field,
  item,
  fieldNames,
  joined,
  firstKey,
  toSet,
  isSet,
  isMap,
  set,
  has,
  get,
  length,
  copyBytes,
  slice,
}
