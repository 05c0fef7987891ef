//! Every export of the module, on JavaScript values such as the harness makes. Runs in a browser.

#![cfg(target_arch = "wasm32")]

mod core_api;
mod gate;
mod judge;
mod similar;

use js_sys::{Function, JSON, eval};
use tsify::{Ts, Tsify};
use wasm_bindgen::JsValue;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

fn js(source: &str) -> JsValue {
    eval(&format!("({source})")).unwrap()
}

/// The value of `source`, in which `it` is the given value.
fn with(it: impl Into<JsValue>, source: &str) -> JsValue {
    Function::from(js(&format!("it => ({source})"))).call1(&JsValue::NULL, &it.into()).unwrap()
}

/// Passes a value as an argument of any type.
fn pass<T: Tsify>(value: JsValue) -> Ts<T> {
    Ts::new_unchecked(value)
}

fn argument<T: Tsify>(source: &str) -> Ts<T> {
    pass(js(source))
}

/// A value as JSON, with single quotes.
fn json(value: impl Into<JsValue>) -> String {
    JSON::stringify(&value.into()).unwrap().as_string().unwrap_or("undefined".into()).replace('"', "'")
}
