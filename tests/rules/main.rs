//! The rules, tested natively. What a caller's own JavaScript objects can do is tested in `tests/harness`.

#![cfg(not(target_arch = "wasm32"))]

mod admit;
mod answer;
mod core_api;
mod directory;
mod endings;
mod filter;
mod headers;
mod history;
mod json;
mod keys;
mod lookup;
mod modules;
mod pins;
mod records;
mod requests;
mod similar;
mod store;
mod vectors;
mod views;

use mayread::matching::words::Unicode;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// An argument of a rule, written as the harness would pass it.
fn from<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// `base`, with each member of `change` in place of its own.
fn with(base: &Value, change: &Value) -> Value {
    let mut changed = base.clone();
    changed.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
    changed
}

fn route(options: Value) -> mayread::route::Route {
    from::<mayread::route::Route>(options).prepared().unwrap()
}

const UNICODE: Unicode = Unicode { compose: str::to_owned, lower_case: |letter| letter.to_lowercase().collect() };

/// Headers as the harness passes them.
fn lines(given: &[(&str, &str)]) -> String {
    given.iter().map(|(name, value)| format!("{name}:{value}\n")).collect()
}

/// The verdict on a POST with this body, with no keys.
fn judge_body(body: &str, key: Option<&str>, options: Value) -> Value {
    let request =
        serde_json::json!({"method": "POST", "url": "https://a.test/", "hasBody": true, "headers": "", "query": ""});
    let asked = from(serde_json::json!({"request": request, "key": key}));
    serde_json::json!(mayread::question::judge(&asked, Some(body.as_bytes()), &route(options), None, UNICODE).unwrap())
}

fn headers(given: &[(&str, &str)]) -> Vec<(String, String)> {
    given.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}
