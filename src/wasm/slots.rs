//! The imports from `slots.js`. A `u32` is a handle, but `same`, `is_name`, `is_clean` and `copy_bytes` give 1 or 0.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "/src/wasm/slots.js", js_namespace = slots)]
extern "C" {
    pub fn attach(memory: &JsValue);
    pub fn mark() -> u32;
    pub fn leave(result: u32, mark: u32) -> JsValue;
    pub fn hold(value: &JsValue) -> u32;

    #[wasm_bindgen(js_name = ofNumber)]
    pub fn of_number(number: f64) -> u32;
    #[wasm_bindgen(js_name = ofText)]
    pub fn of_text(address: *const u8, length: usize) -> u32;
    #[wasm_bindgen(js_name = ofTexts)]
    pub fn of_texts(address: *const u8, length: usize) -> u32;
    #[wasm_bindgen(js_name = ofName)]
    pub fn of_name(address: *const u8, length: usize) -> u32;
    #[wasm_bindgen(js_name = ofBytes)]
    pub fn of_bytes(address: *const u8, length: usize) -> u32;
    #[wasm_bindgen(js_name = newArray)]
    pub fn new_array() -> u32;
    #[wasm_bindgen(js_name = newObject)]
    pub fn new_object() -> u32;
    pub fn push(array: u32, item: u32);
    #[wasm_bindgen(js_name = setField)]
    pub fn set_field(object: u32, address: *const u8, length: usize, value: u32);

    pub fn number(handle: u32) -> f64;
    pub fn same(one: u32, other: u32) -> u32;
    #[wasm_bindgen(js_name = isName)]
    pub fn is_name(text: u32, address: *const u8, length: usize) -> u32;
    pub fn units(text: u32) -> usize;
    #[wasm_bindgen(js_name = isClean)]
    pub fn is_clean(text: u32) -> u32;
    #[wasm_bindgen(js_name = copyText)]
    pub fn copy_text(text: u32, address: *mut u8, room: usize) -> i32;
    pub fn joined(array: u32) -> u32;
    pub fn field(object: u32, address: *const u8, length: usize) -> u32;
    #[wasm_bindgen(js_name = fieldNames)]
    pub fn field_names(object: u32) -> u32;
    pub fn length(handle: u32) -> f64;
    pub fn item(array: u32, index: usize) -> u32;
    #[wasm_bindgen(js_name = toSet)]
    pub fn to_set(array: u32) -> u32;
    #[wasm_bindgen(js_name = isSet)]
    pub fn is_set(object: u32) -> u32;
    pub fn has(set: u32, member: u32) -> u32;
    #[wasm_bindgen(js_name = isMap)]
    pub fn is_map(object: u32) -> u32;
    pub fn get(map: u32, key: u32) -> u32;
    #[wasm_bindgen(js_name = firstKey)]
    pub fn first_key(map: u32) -> u32;
    pub fn set(map: u32, key: u32, value: u32) -> u32;
    #[wasm_bindgen(js_name = copyBytes)]
    pub fn copy_bytes(handle: u32, start: usize, address: *mut u8, length: usize) -> u32;
    pub fn slice(handle: u32, start: usize, end: usize) -> u32;
}
