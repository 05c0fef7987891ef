//! Every export of the module, on real JavaScript values. Runs in a browser.

#![cfg(target_arch = "wasm32")]

mod core_api;
mod gate;
mod http;
mod matching;

use js_sys::{Function, JSON, Reflect, eval};
use wasm_bindgen::JsValue;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

fn js(source: &str) -> JsValue {
    eval(&format!("({source})")).unwrap()
}

/// The value of `source`, in which `it` is the given value.
fn with(it: &JsValue, source: &str) -> JsValue {
    Function::from(js(&format!("it => ({source})"))).call1(&JsValue::NULL, it).unwrap()
}

/// A result as JSON, with single quotes.
fn json(result: Result<JsValue, JsValue>) -> String {
    JSON::stringify(&result.unwrap()).unwrap().as_string().unwrap_or("undefined".into()).replace('"', "'")
}

fn code<T>(result: Result<T, JsValue>) -> Option<String> {
    Reflect::get(&result.err()?, &"code".into()).ok()?.as_string()
}
